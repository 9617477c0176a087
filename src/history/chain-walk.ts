import type { TreeView } from '#tree';
import { isErased } from './concealment.js';
import type { Finding, Findings } from './db/examine.js';
import type { Stream } from './db/rows.js';
import { keptRange, keyCut } from './tree-state.js';

export interface Step {
  readonly problem: string | null;
  /** Equal on members that keep the same under this sequence number. */
  readonly fingerprint: string;
}

/** The sequence numbers in `first` to `last` that need a look, newest first. Below `keptFrom` rows are sparse. */
export function sequencesIn(all: readonly Findings[], first: number, last: number, keptFrom: number): number[] {
  const sequences = new Set(all.flatMap(({ versions }) => [...versions.keys()].filter((one) => one >= first)));
  for (let sequence = Math.max(first, keptFrom); sequence <= last; sequence++) sequences.add(sequence);
  return [...sequences].sort((a, b) => b - a);
}

/**
 * Judges one member's records from the newest down. That way each audit entry is vouched for by one that is already
 * trusted, starting from the head in the tree, and a chain that was trimmed from its start needs no other anchor.
 */
export class ChainWalk {
  constructor(
    private readonly stream: Stream,
    /** The hash that the next entry must have; null if nothing says. */
    private expected: string | null,
  ) {}

  /** Judges sequence numbers in falling order, by what retention keeps in `tree` now. */
  over(findings: Findings, tree: TreeView): (sequence: number) => Step {
    const keptFrom = keptRange(tree, this.stream).first;
    const isKept = ({ made }: Finding): boolean =>
      !made || made.version > keyCut(made.namespace, made.key).read(tree).version;
    return (sequence) => {
      const record = sequence >= keptFrom ? findings.records.get(sequence) : undefined;
      const stored = findings.versions.get(sequence);
      const version = stored && isKept(stored) ? stored : undefined;
      const problem =
        (sequence >= keptFrom ? this.judgeRecord(record) : null) ??
        judgeVersion(record, version, record?.made !== undefined && isKept(record)) ??
        (version?.emptied && !isErased(tree, version.made!, version.made!.version) ? 'has lost its value' : null);
      return { problem, fingerprint: `${record?.hash}/${version?.hash}` };
    };
  }

  private judgeRecord(record: Finding | undefined): string | null {
    const { expected } = this;
    this.expected = record?.previous ?? null;
    if (!record) return 'is missing';
    return record.fault ?? (expected === null || expected === record.hash ? null : 'does not belong to the chain');
  }
}

function judgeVersion(entry: Finding | undefined, version: Finding | undefined, isDue: boolean): string | null {
  if (!version) return isDue ? 'has lost its config version' : null;
  if (version.fault) return `has a config version that ${version.fault}`;
  return entry && entry.hash !== version.hash ? 'has a config version that differs from it' : null;
}
