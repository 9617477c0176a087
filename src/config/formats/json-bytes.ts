// Answers are put together as bytes, because parsing a worker's JSON here would round its numbers and stall the thread.

const CLOSING_BRACE = Buffer.from('}');

const opened = (object: object): string => `${JSON.stringify(object).slice(0, -1)},`;

/** `object` has at least one member. */
export const withJsonMember = (object: object, name: string, json: Buffer): Buffer =>
  Buffer.concat([Buffer.from(`${opened(object)}${JSON.stringify(name)}:`), json, CLOSING_BRACE]);

/** Both objects have at least one member. */
export const withJsonMembers = (object: object, json: Buffer): Buffer =>
  Buffer.concat([Buffer.from(opened(object)), json.subarray(1)]);
