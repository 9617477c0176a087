import type { Range } from '../ranges.js';
import { auditWithin, searchAudit } from './audit-reads.js';
import { ReadConnection } from './connection.js';
import { examine } from './examine.js';
import type { Slice, Stream } from './rows.js';
import { firstSince, hashBefore, readSlice, timelineOf, timelineWithin } from './slices.js';
import { newestVersionIn, plannedCuts, versionsBetween, versionsIn } from './version-reads.js';

const READS = {
  searchAudit,
  auditWithin,
  timelineWithin,
  timelineOf,
  versionsIn,
  newestVersionIn,
  versionsBetween,
  plannedCuts,
  firstSince,
  hashBefore,
  readSlice,
  examineOwn: (db: ReadConnection, stream: Stream, range: Range) => examine(readSlice(db, stream, range)),
  examineFetched: (_db: ReadConnection, slice: Slice) => examine(slice),
};

type Bound<Read> = Read extends (db: ReadConnection, ...rest: infer Rest) => infer Result
  ? (...rest: Rest) => Result
  : never;

export type HistoryReader = { [Name in keyof typeof READS]: Bound<(typeof READS)[Name]> } & { close(): void };

export function openReader(file: string): HistoryReader {
  const db = new ReadConnection(file);
  const bound = Object.entries(READS).map(([name, read]) => [
    name,
    (...rest: unknown[]) => db.atOneMoment(() => (read as (...all: unknown[]) => unknown)(db, ...rest)),
  ]);
  return { ...Object.fromEntries(bound), close: () => db.close() } as HistoryReader;
}
