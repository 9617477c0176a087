import { counterOf, epochOf, firstZxidOf, showZxid, type Batch, type Zxid } from '#base';
import type { Replica } from '#replica';
import type { Storage } from '#storage';
import { Membership, voterIds, type Member } from '#zab';
import type { Cluster } from './cluster.js';
import { check } from './violation.js';

interface Logged {
  readonly previous: Zxid;
  readonly checksum: number;
  /** The membership once it is logged. */
  readonly membership: Pick<Membership, 'members' | 'outgoing'>;
}

/** Calls `before` ahead of each call to a method of one object. */
function tap<T, K extends keyof T>(
  target: T,
  method: K,
  before: T[K] extends (...args: infer A) => unknown ? (...args: A) => void : never,
): void {
  const original = target[method] as (...args: unknown[]) => unknown;
  target[method] = ((...args: unknown[]) => (before(...args), original.apply(target, args))) as T[K];
}

/** Watches what every member writes and commits, and checks the rules of the protocol with arithmetic of its own. */
export class Auditor {
  /** The newest zxid that any member has applied, and so may have shown. */
  committed: Zxid = 0;
  /** Every batch that was ever logged, by its last zxid. Each names the one before, so they form a tree. */
  private readonly logged = new Map<Zxid, Logged>();
  private readonly lastByFirst = new Map<Zxid, Zxid>();
  /** The end of each epoch's starting history. */
  private readonly epochStarts = new Map<number, Zxid>([[0, 0]]);
  /** Each member's storage, or its last one while it is down. */
  private readonly storages = new Map<number, Storage>();

  constructor(
    private readonly cluster: Cluster,
    founders: readonly Member[],
  ) {
    this.logged.set(0, { previous: 0, checksum: 0, membership: { members: founders, outgoing: [] } });
  }

  /** The members as last committed. */
  get members(): readonly Member[] {
    return this.logged.get(this.committed)!.membership.members;
  }

  /** A member has opened its storage. */
  watch(replica: Replica, storage: Storage): void {
    const { id } = replica.options;
    this.checkRecovered(id, storage);
    this.storages.set(id, storage);
    tap(storage, 'saveEpochs', (accepted, current) => this.onSaveEpochs(replica, accepted, current));
    tap(storage, 'append', (batch, committed) => this.onAppend(id, batch, committed));
    tap(storage, 'truncateAfter', (zxid) => this.checkDrop(id, storage.last, zxid));
    const createSnapshot = storage.createSnapshot.bind(storage);
    storage.createSnapshot = (zxid) => {
      check(
        this.holds(this.committed, zxid),
        'a snapshot holds only committed state',
        `member ${id} at ${showZxid(zxid)}`,
      );
      const file = createSnapshot(zxid);
      tap(file, 'install', () => this.checkDrop(id, storage.last, zxid));
      return file;
    };

    const { model } = this.cluster;
    const [apply, restore] = [replica.apply.bind(replica), replica.restore.bind(replica)];
    replica.apply = (batch) => {
      this.onCommit(id, replica.tree.zxid, batch);
      apply(batch);
      model.compare(replica.tree, id);
    };
    replica.restore = () => restore().finally(() => model.compare(replica.tree, id));
    tap(replica, 'lead', ({ epoch }) => {
      // A leader that was paused may wake and take office after its successor; it can commit nothing.
      if (epoch >= epochOf(this.committed)) this.checkHoldsCommitted(id, epoch, storage.last);
    });
  }

  /** Whether the log that ends at `end` has a batch that ends at `zxid`. */
  private holds(end: Zxid, zxid: Zxid): boolean {
    while (end > zxid) end = this.logged.get(end)!.previous;
    return end === zxid;
  }

  /** The newest committed zxid in the log that ends at `end`. */
  private committedPartOf(end: Zxid): Zxid {
    while (!this.holds(this.committed, end)) end = this.logged.get(end)!.previous;
    return end;
  }

  private hasQuorum(at: Zxid, agrees: (storage: Storage) => boolean): boolean {
    const { members, outgoing } = this.logged.get(at)!.membership;
    return (outgoing.length > 0 ? [members, outgoing] : [members]).map(voterIds).every((voters) => {
      const agreeing = voters.filter((id) => this.storages.has(id) && agrees(this.storages.get(id)!));
      return agreeing.length * 2 > voters.length;
    });
  }

  private checkRecovered(id: number, storage: Storage): void {
    const before = this.storages.get(id) ?? { acceptedEpoch: 0, currentEpoch: 0, durable: 0 };
    const { acceptedEpoch, currentEpoch, last } = storage;
    const detail = `member ${id} restarted at ${showZxid(last)} with epochs ${acceptedEpoch} and ${currentEpoch}`;
    const rose = acceptedEpoch >= before.acceptedEpoch && currentEpoch >= before.currentEpoch;
    check(rose && acceptedEpoch >= currentEpoch, 'epochs never fall', detail);
    check(this.logged.has(last), 'a restart finds only what was logged', detail);
    check(this.holds(last, this.committedPartOf(before.durable)), 'a restart finds all that was durable', detail);
    // A later leader may since have cut what never committed.
    const start = this.committedPartOf(this.epochStarts.get(currentEpoch)!);
    check(this.holds(last, start), "a member in an epoch holds that epoch's starting history", detail);
  }

  private onSaveEpochs(replica: Replica, accepted: number, current: number): void {
    const { id } = replica.options;
    const { acceptedEpoch, currentEpoch, last } = replica.storage;
    const detail = `member ${id} saves ${accepted} and ${current} at ${showZxid(last)}`;
    check(accepted >= current && accepted >= acceptedEpoch && current >= currentEpoch, 'epochs never fall', detail);
    if (current === currentEpoch) return;
    // A role may have ended by the time that the save it asked for begins.
    const { state } = replica['zab'].status;
    if (state === 'leading' || (state === 'between' && !this.epochStarts.has(current))) {
      check(!this.epochStarts.has(current), 'one leader gets past discovery in each epoch', detail);
      check(
        this.hasQuorum(last, (of) => of.acceptedEpoch >= current),
        'a quorum has promised the epoch on disk',
        detail,
      );
      this.epochStarts.set(current, last);
    }
    const start = this.epochStarts.get(current);
    check(
      start !== undefined && this.holds(last, start),
      "a member in an epoch holds that epoch's starting history",
      detail,
    );
  }

  private onAppend(id: number, batch: Batch, committed: Zxid): void {
    const { previous, last } = batch;
    const [first, checksum] = [firstZxidOf(batch), batch.bytes.readInt32BE(4)];
    const detail = () => `member ${id} logs ${showZxid(first)} to ${showZxid(last)}`;
    const known = this.logged.get(last);
    const isSame = (this.lastByFirst.get(first) ?? last) === last && (known?.checksum ?? checksum) === checksum;
    check(isSame, 'a zxid names one transaction', detail);
    check(this.logged.has(previous) && first <= last, 'logs have no holes', detail);
    check(committed <= this.committed, 'only what is committed is stored as committed', detail);
    if (known) return;

    const epoch = epochOf(last);
    check(counterOf(last) <= this.cluster.settings.counterMax, 'an epoch ends before its counter runs over', detail);
    if (epoch !== epochOf(previous)) {
      const isInOffice =
        this.epochStarts.get(epoch) === previous && this.hasQuorum(previous, (of) => of.currentEpoch >= epoch);
      check(isInOffice, 'nothing is proposed before a quorum holds the starting history', detail);
    }
    const membership =
      batch.membership.length > 0 ? Membership.decode(batch.membership) : this.logged.get(previous)!.membership;
    this.logged.set(last, { previous, checksum, membership });
    this.lastByFirst.set(first, last);
  }

  private onCommit(id: number, applied: Zxid, { previous, last }: Batch): void {
    const detail = () =>
      `member ${id} applies ${showZxid(last)} after ${showZxid(applied)}; committed is ${showZxid(this.committed)}`;
    const follows = last <= this.committed ? this.holds(this.committed, last) : previous === this.committed;
    check(follows && previous === applied, 'members apply prefixes of one sequence', detail);
    if (last <= this.committed) return;
    check(
      this.hasQuorum(last, (of) => this.holds(of.durable, last)),
      'what is applied is on the disks of a quorum',
      detail,
    );
    this.committed = last;
  }

  private checkHoldsCommitted(id: number, epoch: number, last: Zxid): void {
    const detail = `member ${id} leads epoch ${epoch} from ${showZxid(last)}, without ${showZxid(this.committed)}`;
    check(this.holds(last, this.committed), 'a new leader holds all that was committed', detail);
  }

  private checkDrop(id: number, from: Zxid, to: Zxid): void {
    const detail = `member ${id} goes from ${showZxid(from)} to ${showZxid(to)}`;
    check(this.holds(to, this.committedPartOf(from)), 'nothing committed is truncated', detail);
  }
}
