import type { Transaction, TreeView } from '#tree';
import { readStored, writeStored } from '../../jobs/stored.js';
import { REGISTRY_RECORDS } from '../instance-paths.js';
import type { Endpoint } from '../registry.schemas.js';

/** A marked znode has a record at its own path beneath this one, for as long as it exists. */
export const MARK_RECORDS = `${REGISTRY_RECORDS}/marks`;

/** What the cluster says of an instance, over what the instance says itself. */
export interface Marks {
  readonly drained?: boolean | undefined;
  readonly weight?: number | undefined;
  /** It fails its probe. ZooKeeper's readers are told, unless the service's protection spares it. */
  readonly failing?: 'excluded' | 'spared' | undefined;
}

export interface MarkRecord extends Endpoint {
  readonly marks: Marks;
  /** The znode's data without the marks, one character a byte. */
  readonly own: string;
}

export const readMarkRecord = (tree: TreeView, path: string): MarkRecord | undefined =>
  readStored(tree, MARK_RECORDS + path);

export function writeMarkRecord(transaction: Transaction, path: string, record: MarkRecord | undefined): void {
  if (record) writeStored(transaction, MARK_RECORDS + path, record);
  else transaction.remove(MARK_RECORDS + path, MARK_RECORDS);
}

export const ownDataOf = (record: MarkRecord | undefined, stored: Buffer): Buffer =>
  record ? Buffer.from(record.own, 'latin1') : stored;
