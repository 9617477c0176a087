import type { Range } from '../ranges.js';
import { digestOf, hashOf, type AuditBody, type TimelineEvent, type ValueSeal } from '../records.js';
import type { AuditRow, KeyCut, Slice, TimelineRow, VersionRow } from './rows.js';

/** What can be said of one stored row without looking at any other. */
export interface Finding {
  /** Of the row's body as it is now. */
  readonly hash: string;
  readonly fault: string | null;
  /** The hash that an audit entry names for the one before it. */
  readonly previous?: string;
  /** The config version that the body describes. */
  readonly made?: Omit<KeyCut, 'revision'>;
  /** The version's value and salt are gone, which is a fault unless the tree says that they were erased. */
  readonly emptied?: true;
}

export interface Findings extends Range {
  /** Audit entries or timeline events, by sequence number. */
  readonly records: Map<number, Finding>;
  readonly versions: Map<number, Finding>;
}

export function examine({ first, last, entries, versions, events }: Slice): Findings {
  return {
    first,
    last,
    records: new Map([...findings(entries, examineEntry), ...findings(events, examineEvent)]),
    versions: new Map(findings(versions, examineVersion)),
  };
}

function findings<Row extends AuditRow | VersionRow | TimelineRow>(
  rows: readonly Row[],
  examineRow: (row: Row, hash: string) => Finding,
): [number, Finding][] {
  return rows.map((row) => {
    const hash = hashOf(row.body);
    try {
      return [row.sequence, examineRow(row, hash)];
    } catch {
      return [row.sequence, { hash, fault: 'cannot be read' }];
    }
  });
}

const COLUMNS_DIFFER = 'has columns that differ from its body';

const agrees = <Row extends object>(row: Row, expected: Partial<Row>): boolean =>
  Object.entries(expected).every(([column, value]) => row[column as keyof Row] === value);

function isSealed(seal: ValueSeal | undefined, salt: string | null, bytes: Uint8Array | null): boolean {
  if (!seal || seal.omitted) return bytes === null;
  return salt !== null && bytes instanceof Uint8Array && digestOf(salt, bytes) === seal.digest;
}

const madeBy = ({ target, config }: AuditBody): Finding['made'] =>
  config && { namespace: target.namespace as string, key: target.name, version: config.version };

function examineEntry(row: AuditRow, hash: string): Finding {
  if (hash !== row.hash) return { hash, fault: 'does not match its hash' };
  const body = JSON.parse(row.body) as AuditBody;
  const { sequence, revision, timeMs, previous, before, after, config } = body;
  let fault: string | null = null;
  if (!agrees(row, { sequence, revision, timeMs })) fault = COLUMNS_DIFFER;
  else if (
    !isSealed(before, row.beforeSalt, row.beforeValue) ||
    !isSealed(config ? undefined : after, row.afterSalt, row.afterValue)
  ) {
    fault = 'has a value that does not match its digest';
  }
  return { hash, fault, previous, made: madeBy(body) };
}

function examineVersion(row: VersionRow, hash: string): Finding {
  const body = JSON.parse(row.body) as AuditBody;
  const { sequence, revision, timeMs } = body;
  const made = madeBy(body);
  if (!made || !agrees(row, { sequence, revision, timeMs, ...made })) return { hash, fault: COLUMNS_DIFFER };
  if (body.after && row.salt === null && row.value === null) return { hash, made, fault: null, emptied: true };
  return { hash, made, fault: isSealed(body.after, row.salt, row.value) ? null : 'does not match its digest' };
}

function examineEvent(row: TimelineRow, hash: string): Finding {
  const { sequence, timeMs, namespace, service } = JSON.parse(row.body) as TimelineEvent;
  return { hash, fault: agrees(row, { sequence, timeMs, namespace, service }) ? null : COLUMNS_DIFFER };
}
