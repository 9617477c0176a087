import type { Transaction, TreeView } from '#tree';
import { readStored, writeStored } from '../stored.js';
import { webhookPath } from './webhook.js';
import type { DeliveryView } from './webhooks.schemas.js';

/** Each state has a ring of its own, so that good deliveries never push out those that someone must look at. */
const RING_SLOTS = { delivered: 100, failed: 300, missed: 20 } as const;

type EndState = keyof typeof RING_SLOTS;

export type LogEntry = Omit<DeliveryView, 'nextAttemptAt'> & { readonly state: EndState };

/** The ring's node counts the entries ever written, and its children are the slots. */
const ringPath = (webhookId: string, state: string): string => `${webhookPath(webhookId)}/${state}`;

export function appendToLog(transaction: Transaction, webhookId: string, entry: LogEntry): void {
  const ring = ringPath(webhookId, entry.state);
  const written = readStored<number>(transaction, ring) ?? 0;
  writeStored(transaction, ring, written + 1);
  writeStored(transaction, `${ring}/${written % RING_SLOTS[entry.state]}`, entry);
}

/** Newest first. */
export function readLog(tree: TreeView, webhookId: string): LogEntry[] {
  const nodes = Object.keys(RING_SLOTS).flatMap((state) => {
    const ring = ringPath(webhookId, state);
    return tree
      .children(ring)
      .map((slot) => ({ path: `${ring}/${slot}`, revision: tree.get(`${ring}/${slot}`)?.modified ?? 0 }));
  });
  return nodes.sort((a, b) => b.revision - a.revision).flatMap(({ path }) => readStored<LogEntry>(tree, path) ?? []);
}
