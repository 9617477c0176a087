import { Injectable } from '@nestjs/common';
import { SortedMap, type Zxid } from '#base';
import type { Caller } from '../../auth/index.js';
import { ConfigIndex, versionFor } from '../../config/config-index.js';
import { noSuchKey, requireKeyName, type KeyRef } from '../../config/key-names.js';
import { latestVersion } from '../../config/key-records.js';
import { requireNamespace } from '../../config/namespace-records.js';
import { pageOf } from '../../config/paging.js';
import { selects, type Audience, type ConfigClient } from '../../config/releases/audience.js';
import { Canaries } from '../../config/releases/canaries.js';
import type { CanaryPath } from '../../config/releases/canaries.schemas.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { isMasked } from '../../history/concealment.js';
import { History, type ConfigVersion } from '../../history/history.js';
import { Secrets } from '../../secrets/secrets.js';
import { WatchHub } from '../watch-hub.js';
import { Census, connectionName, pageIn, sightingOf, timeOf, watcherOf, type Sighting } from './census.js';
import type { Holder, HolderPage, HolderQuery, Tally } from './clients.schemas.js';
import { ReportBook, type Verdict } from './report-book.js';

/** A client that does not watch is listed for this long after its report. */
const REPORT_SHOWN_MS = 60 * 60_000;
/** How far back the version of a client that lags is looked for. */
const EARLIER_VERSIONS_MAX = 100;

interface Question {
  readonly namespace: string;
  readonly keys: readonly string[];
  /** Leaves out the streams that it does not select. */
  readonly audience?: Audience | undefined;
}

/** How far a stream has been sent a key, or what a client has reported on it. */
type Row = readonly [who: Sighting, keyIndex: number, known: Zxid | Verdict];

/** All that the members know of one client and one key. */
interface Holding {
  who: Sighting;
  member: number;
  readonly key: string;
  /** The latest version that it was sent, or 0. */
  sent: number;
  verdict?: Verdict;
}

const clientIn = ([id, , address, labels]: Sighting): ConfigClient => ({ id: id ?? undefined, address, labels });

const watches = ({ who: [, , , , via] }: Holding): boolean => via !== 'report';

const supersedes = (a: Verdict, b: Verdict | undefined): boolean => !b || (a[0] - b[0] || a[3] - b[3]) > 0;

function standingOf({ sent, verdict }: Holding): Pick<Holder, 'version' | 'outcome'> {
  if (verdict && verdict[0] >= sent) return { version: verdict[0], outcome: verdict[1] };
  return { version: sent || null, outcome: 'sent' };
}

/**
 * Which clients hold which version. Nothing is noted as events go out: a stream's revision and its client say what it
 * has been sent. A client's stream and its reports may be on different members, so they are joined here.
 */
@Injectable()
export class Holders {
  private readonly census: Census<Question, Row>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly hub: WatchHub,
    private readonly book: ReportBook,
    private readonly index: ConfigIndex,
    private readonly history: History,
    private readonly canaries: Canaries,
    private readonly secrets: Secrets,
  ) {
    this.census = new Census(store, 'watch.holders', (question: Question) => this.ownRows(question));
  }

  ofKey(ref: KeyRef, query: HolderQuery, caller: Caller): Promise<HolderPage> {
    requireNamespace(this.store.tree, ref.namespace);
    requireKeyName(ref.key);
    if (latestVersion(this.store.tree, ref) === 0) throw noSuchKey(ref);
    return this.list({ namespace: ref.namespace, keys: [ref.key] }, query, caller, () => true);
  }

  /** The clients that it selects, and any others that have reported on one of its versions. */
  ofCanary(path: CanaryPath, query: HolderQuery, caller: Caller): Promise<HolderPage> {
    const { id, rule, keys } = this.canaries.view(path, caller);
    const stable = new Map(keys.map(({ key, stableVersion }) => [key, stableVersion]));
    const question = { namespace: path.namespace, keys: [...stable.keys()], audience: { id, ...rule } };
    const isIn = (holding: Holding): boolean => watches(holding) || holding.verdict![0] > stable.get(holding.key)!;
    return this.list(question, query, caller, isIn);
  }

  private *ownRows({ namespace, keys, audience }: Question): Iterable<Row | null> {
    for (const stream of this.hub.watchers(namespace)) {
      for (const [index, key] of selects(audience, stream.interest.client) ? keys.entries() : []) {
        const revision = stream.progressOn(key);
        yield revision === null ? null : [sightingOf(stream), index, revision];
      }
      yield null;
    }
    for (const [index, key] of keys.entries()) {
      for (const { client, account, address, verdict } of this.book.about({ namespace, key })) {
        yield [[client, account, address, {}, 'report', null, 0], index, verdict];
      }
    }
  }

  private async list(
    question: Question,
    query: HolderQuery,
    caller: Caller,
    isIn: (holding: Holding) => boolean,
  ): Promise<HolderPage> {
    const holdings = new SortedMap<Holding>();
    const earlier = new Map<string, ConfigVersion[]>();
    const gaps = await this.census.gather(question, async (rows, member) => {
      for (const [who, keyIndex, known] of rows) {
        const [[client, account], key] = [who, question.keys[keyIndex]!];
        const name = (client === null ? connectionName(who, member) : JSON.stringify([client, account])) + key;
        let holding = holdings.get(name);
        if (!holding) holdings.set(name, (holding = { who, member, key, sent: 0 }));
        if (typeof known !== 'number') {
          if (supersedes(known, holding.verdict)) holding.verdict = known;
          continue;
        }
        const sent = await this.versionAt({ namespace: question.namespace, key }, clientIn(who), known, earlier);
        if (sent >= holding.sent) Object.assign(holding, { who, member, sent });
      }
    });

    const oldestMs = Date.now() - REPORT_SHOWN_MS;
    const isShown = (holding: Holding): boolean =>
      isIn(holding) && (watches(holding) || holding.verdict![3] > oldestMs);
    const { items: clients, next } = await pageIn(holdings, query, (holding) => {
      const { version, outcome } = standingOf(holding);
      const asked = (query.version ?? version) === version && (query.outcome ?? outcome) === outcome;
      return asked && isShown(holding) ? this.holderOf(question.namespace, holding, caller) : null;
    });
    return { versions: await talliesOf(holdings, isShown), clients, next, ...gaps };
  }

  /** The version that this client had at that revision; 0 if there was none, or history no longer says. */
  private async versionAt(
    ref: KeyRef,
    client: ConfigClient,
    revision: Zxid,
    earlier: Map<string, ConfigVersion[]>,
  ): Promise<number> {
    const record = this.index.record(ref);
    const present = record && versionFor(record, client);
    if (present && present.revision <= revision) return present.version;
    if (!earlier.has(ref.key)) {
      const { versions } = await this.history.configVersions(ref.namespace, ref.key, { limit: EARLIER_VERSIONS_MAX });
      earlier.set(ref.key, versions);
    }
    const had = (version: ConfigVersion): boolean => version.revision <= revision && selects(version.audience, client);
    return earlier.get(ref.key)!.find(had)?.version ?? 0;
  }

  private holderOf(namespace: string, holding: Holding, caller: Caller): Holder {
    const { who, member, key, verdict } = holding;
    const { version, outcome } = standingOf(holding);
    const [, , reason = null, timeMs = null] = outcome === 'sent' ? [] : verdict!;
    // A client's complaint about a value often quotes it.
    const ref = { namespace, key };
    const hidden = reason !== null && isMasked(this.store.tree, ref, version!) && !this.secrets.mayRead(caller, ref);
    const report = { reason: hidden ? null : reason, reportedAt: timeOf(timeMs) };
    return { ...watcherOf(who, member), key, version, outcome, ...report };
  }
}

/** By key, and then newest first. */
async function talliesOf(holdings: SortedMap<Holding>, isShown: (holding: Holding) => boolean): Promise<Tally[]> {
  const tallies = new Map<string, Tally>();
  const count = (_name: string, holding: Holding): null => {
    if (!isShown(holding)) return null;
    const { version, outcome } = standingOf(holding);
    const name = `${version} ${holding.key}`;
    if (!tallies.has(name)) tallies.set(name, { key: holding.key, version, sent: 0, took: 0, rejected: 0 });
    tallies.get(name)![outcome]++;
    return null;
  };
  await pageOf((after) => holdings.entries('', after), { limit: Infinity }, count);
  return [...tallies.values()].sort((a, b) => a.key.localeCompare(b.key) || (b.version ?? 0) - (a.version ?? 0));
}
