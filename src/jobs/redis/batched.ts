/** Turns a call for many into a call for one. What is asked while a batch is under way goes in the next. */
export function batched<Item, Result>(
  sizeMax: number,
  call: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  let filling: { items: Item[]; results: Promise<Result[]> } | null = null;
  let previous: Promise<unknown> = Promise.resolve();

  return async (item) => {
    if (!filling || filling.items.length === sizeMax) {
      const items: Item[] = [];
      const results = previous.then(() => {
        if (filling?.items === items) filling = null;
        return call(items);
      });
      filling = { items, results };
      previous = results.catch(() => {});
    }
    const index = filling.items.push(item) - 1;
    return (await filling.results)[index]!;
  };
}
