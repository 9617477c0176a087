import type { Transaction, TreeView } from '#tree';

const FORMAT = 1;

export function decodeStored<Value>(data: Buffer): Value {
  const { format, value } = JSON.parse(data.toString()) as { format: number; value: Value };
  if (format !== FORMAT) throw new Error(`a record is stored in format ${format}, which needs a later Zabra`);
  return value;
}

export function readStored<Value>(tree: TreeView, path: string): Value | undefined {
  const data = tree.get(path)?.data;
  return data?.length ? decodeStored(data) : undefined;
}

export function writeStored<Value>(transaction: Transaction, path: string, value: Value): void {
  transaction.put(path, Buffer.from(JSON.stringify({ format: FORMAT, value })));
}

export function removeSubtree(transaction: Transaction, path: string): void {
  // Listing children in a transaction takes time for each of its changes, so leaves are not asked.
  const names = transaction.get(path)?.childCount ? transaction.children(path) : [];
  for (const name of names) removeSubtree(transaction, `${path}/${name}`);
  transaction.remove(path);
}
