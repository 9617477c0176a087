import type { Zxid } from '#base';
import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import type { KeyRef } from '../key-names.js';

/** Apart from the keys' records: a schema can come before its key, and outlives a deletion. */
const SCHEMAS = `${PRIVATE_ROOT}/config-schemas`;

interface SchemaRecord {
  readonly layout: 1;
  readonly text: string;
}

const pathOf = ({ namespace, key }: KeyRef): string => `${SCHEMAS}/${namespace}/${encodeURIComponent(key)}`;

/** The revision that set it, which removing and setting again cannot repeat. */
export const schemaVersion = (tree: TreeView, ref: KeyRef): Zxid | undefined => tree.get(pathOf(ref))?.modified;

export function readSchema(tree: TreeView, ref: KeyRef): Buffer | undefined {
  const data = tree.get(pathOf(ref))?.data;
  return data && Buffer.from((JSON.parse(data.toString()) as SchemaRecord).text);
}

export function writeSchema(transaction: Transaction, ref: KeyRef, text: string | null): void {
  if (text === null) transaction.remove(pathOf(ref), SCHEMAS);
  else transaction.put(pathOf(ref), Buffer.from(JSON.stringify({ layout: 1, text } satisfies SchemaRecord)));
}

export function keysWithSchemas(tree: TreeView, namespace: string): string[] {
  return tree.children(`${SCHEMAS}/${namespace}`).map(decodeURIComponent);
}
