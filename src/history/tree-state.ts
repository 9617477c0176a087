import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { FIRST_HASH } from './records.js';

export const HISTORY_ROOT = `${PRIVATE_ROOT}/history`;

/** One JSON value in the private tree. */
export class TreeValue<Value> {
  readonly path: string;

  constructor(
    name: string,
    private readonly initial: Value,
  ) {
    this.path = `${HISTORY_ROOT}/${name}`;
  }

  read(tree: TreeView): Value {
    const node = tree.get(this.path);
    return node ? (JSON.parse(node.data.toString()) as Value) : this.initial;
  }

  write(transaction: Transaction, value: Value): void {
    transaction.put(this.path, Buffer.from(JSON.stringify(value)));
  }
}

/** A place in the audit chain. */
export interface Link {
  readonly sequence: number;
  readonly hash: string;
}

export const auditHead = new TreeValue<Link>('audit-head', { sequence: 0, hash: FIRST_HASH });
export const timelineHead = new TreeValue('timeline-head', 0);
