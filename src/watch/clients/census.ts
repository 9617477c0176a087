import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SortedMap } from '#base';
import { pageOf } from '../../config/paging.js';
import { Problem } from '../../core/problem.js';
import type { ZnodeStore } from '../../core/znode-store.js';
import type { Stream } from '../stream.js';
import type { Gaps, PageQuery, Watcher } from './clients.schemas.js';

const ANSWER_BYTES_MAX = 14 * 1024 * 1024;
/** Rows are made, and read, this many at a time, with other work in between. */
const ROWS_PER_SLICE = 500;
const AT_ONCE_MAX = 4;

interface Answer {
  /** Each is a JSON array of rows. */
  readonly slices: Buffer[];
  readonly truncated: boolean;
}

/** Null stands for something that was looked at and made no row. */
type Rows<Row> = Iterable<Row | null>;

async function answerOf(rows: Rows<unknown>): Promise<Answer> {
  const slices: Buffer[] = [];
  let slice: unknown[] = [];
  let [seen, bytes] = [0, 0];
  const fits = (): boolean => {
    const json = Buffer.from(JSON.stringify(slice));
    if ((bytes += json.length) > ANSWER_BYTES_MAX) return false;
    if (slice.length > 0) slices.push(json);
    slice = [];
    return true;
  };
  for (const row of rows) {
    if (row !== null) slice.push(row);
    if (++seen % ROWS_PER_SLICE !== 0) continue;
    if (!fits()) return { slices, truncated: true };
    await nextTurn();
  }
  return { truncated: !fits(), slices };
}

/** Asks every member for rows that only it knows, with or without a quorum. */
export class Census<Question, Row> {
  private readonly ask: (memberId: number, question: Question) => Promise<Answer>;
  private running = 0;

  constructor(
    private readonly store: ZnodeStore,
    name: string,
    rowsOf: (question: Question) => Rows<Row>,
  ) {
    this.ask = store.memberCall(name, (question: Question) => answerOf(rowsOf(question)));
  }

  async gather(question: Question, take: (rows: Row[], member: number) => void | Promise<void>): Promise<Gaps> {
    if (this.running === AT_ONCE_MAX) {
      throw new Problem('throttled', `This member lists clients for ${AT_ONCE_MAX} requests at a time`);
    }
    this.running++;
    try {
      const members = this.store.status.members.map(({ id }) => id).sort((a, b) => a - b);
      const answers = await Promise.all(members.map((id) => this.answerFrom(id, question)));
      for (const [index, answer] of answers.entries()) {
        for (const slice of answer?.slices ?? []) {
          await nextTurn();
          await take(JSON.parse(slice.toString()) as Row[], members[index]!);
        }
      }
      return {
        unanswered: members.filter((_, index) => !answers[index]),
        truncated: members.filter((_, index) => answers[index]?.truncated),
      };
    } finally {
      this.running--;
    }
  }

  private answerFrom(memberId: number, question: Question): Promise<Answer | null> {
    return this.ask(memberId, question).catch((error: unknown) => {
      if (error instanceof Problem && error.kind === 'unavailable') return null;
      throw error;
    });
  }
}

/** A watcher as it travels between members. Names would take more room than the values. */
export type Sighting = readonly [
  client: string | null,
  account: string,
  address: string | null,
  labels: Readonly<Record<string, string>>,
  via: Watcher['via'],
  sinceMs: number | null,
  serial: number,
];

export function sightingOf({ interest: { client }, origin, outlet, openedAtMs, serial }: Stream): Sighting {
  return [client.id ?? null, origin.actor, client.address, client.labels, outlet.kind, openedAtMs, serial];
}

export const timeOf = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());

export function watcherOf([client, account, address, labels, via, sinceMs]: Sighting, member: number): Watcher {
  return { client, account, address, labels, member, via, since: timeOf(sinceMs) };
}

/** Tells one connection from all others, and sorts those of one client together. */
export const connectionName = ([client, , address, , , , serial]: Sighting, member: number): string =>
  JSON.stringify([client ?? address, member, serial]);

export async function pageIn<Entry, Item>(
  entries: SortedMap<Entry>,
  { after, limit }: PageQuery,
  itemOf: (entry: Entry) => Item | null,
): Promise<{ items: Item[]; next: string | null }> {
  const page = { after: after && Buffer.from(after, 'base64url').toString(), limit };
  const { items, next } = await pageOf(
    (from) => entries.entries('', from),
    page,
    (_, entry) => itemOf(entry),
  );
  return { items, next: next && Buffer.from(next).toString('base64url') };
}
