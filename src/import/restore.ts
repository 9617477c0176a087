import { counterOf, epochOf, showZxid, type Zxid } from '#base';
import { CONFIG_PATH, parentOf } from '#protocol';
import { PUBLISHED_ROOT } from '#tree';
import { ImportError } from './import-error.js';
import { LogFile } from './log-file.js';
import { measureQuotas } from './quota-usage.js';
import { loadSnapshot } from './snapshot-file.js';
import { applyTransaction, readTransactionHeader } from './transactions.js';
import { checkEpoch, type DataFile, type ZooKeeperFiles } from './zookeeper-files.js';
import { ZooKeeperTree } from './zookeeper-tree.js';

/** Each epoch counts from 1. A standalone server stays in epoch 0, and an ensemble starts in epoch 1. */
const follows = (next: Zxid, last: Zxid): boolean =>
  next === last + 1 || (counterOf(next) === 1 && epochOf(next) > epochOf(last));

/** Rebuilds what a ZooKeeper server held at the end of its log. It only reads. */
export class Restore {
  tree = new ZooKeeperTree();
  zxid: Zxid = 0;
  /** Null if there is only a log. */
  snapshot: DataFile | null = null;
  transactions = 0;

  constructor(
    private readonly files: ZooKeeperFiles,
    private readonly note: (message: string) => void,
  ) {}

  async run(): Promise<void> {
    await this.loadNewestSnapshot();
    await this.replayLogs();
    this.forgetMembership();
    this.checkLogCoversSnapshot();
    const dropped = this.tree.dropEphemeralsOfNoSession(this.zxid);
    if (dropped.length > 0)
      this.note(`Left out ${dropped.length} ephemeral nodes of no session, such as ${dropped[0]}.`);
    this.checkNodes();
    measureQuotas(this.tree);
  }

  private async loadNewestSnapshot(): Promise<void> {
    const { snapshots, logs } = this.files;
    const damage: string[] = [];
    for (const snapshot of snapshots.toReversed()) {
      try {
        this.tree = await loadSnapshot(snapshot.path);
      } catch (error) {
        if (!(error instanceof ImportError)) throw error;
        damage.push(error.message);
        continue;
      }
      for (const message of damage) this.note(`${message} Using an older snapshot, and more of the log.`);
      this.snapshot = snapshot;
      this.zxid = snapshot.zxid;
      return;
    }
    if (damage.length > 0) throw new ImportError(`No snapshot can be read. ${damage.join(' ')}`);
    // ZooKeeper 3.4 takes its first snapshot only after many transactions.
    const [first] = logs;
    if (first && !(epochOf(first.zxid) <= 1 && counterOf(first.zxid) === 1)) {
      throw new ImportError(`There is no snapshot, and ${first.path} does not start with the first transaction.`);
    }
  }

  private async replayLogs(): Promise<void> {
    const { logs, snapshots } = this.files;
    const first = logs.findLastIndex(({ zxid }) => zxid <= this.zxid + 1);
    // Zxids alone do not show that the end of an epoch is missing, but a damaged snapshot's name may.
    const due = new Map(snapshots.filter(({ zxid }) => zxid > this.zxid).map(({ zxid, path }) => [zxid, path]));
    for (const { path, zxid } of logs.slice(Math.max(first, 0))) {
      this.refuseGap(zxid, path);
      await new LogFile(path, this.note).read((payload) => {
        const header = readTransactionHeader(payload);
        if (header.zxid <= this.zxid) return;
        checkEpoch(epochOf(header.zxid), path);
        this.refuseGap(header.zxid, path);
        applyTransaction(this.tree, header, payload);
        this.zxid = header.zxid;
        this.transactions++;
        due.delete(header.zxid);
      });
    }
    for (const [zxid, path] of due) {
      // A snapshot may be named for the start of an epoch, which is no transaction.
      if (counterOf(zxid) > 0)
        throw new ImportError(`${path} is damaged, and no log holds its zxid to stand in for it.`);
    }
  }

  private refuseGap(next: Zxid, path: string): void {
    if (next <= this.zxid || follows(next, this.zxid)) return;
    const gap = `${path} goes on at zxid ${showZxid(next)}, but what comes before it ends at ${showZxid(this.zxid)}`;
    throw new ImportError(`${gap}: a log is missing or cut short. Import another member's copy.`);
  }

  /** Zabra publishes its own there. Who may change it stays. */
  private forgetMembership(): void {
    this.tree.update(CONFIG_PATH, { data: '', version: 0, mzxid: 0, mtime: 0 });
  }

  private checkLogCoversSnapshot(): void {
    let newest = this.zxid;
    for (const { mzxid, pzxid } of this.tree.nodes.values()) newest = Math.max(newest, mzxid, pzxid);
    if (newest === this.zxid) return;
    const ahead = `${this.snapshot?.path} holds changes up to zxid ${showZxid(newest)}`;
    if (this.files.logs.length > 0) {
      throw new ImportError(`${ahead}, but the log ends at ${showZxid(this.zxid)}. Import another member's copy.`);
    }
    this.note(`${ahead}, but only some of those after ${showZxid(this.zxid)}: it was taken while writes ran.`);
    this.zxid = newest;
  }

  private checkNodes(): void {
    const { nodes } = this.tree;
    for (const { path, acl, czxid } of nodes.values()) {
      const refuse = (cause: string): never => {
        throw new ImportError(`${this.fileHolding(czxid)} holds the node ${path}, ${cause}.`);
      };
      if (path === PUBLISHED_ROOT) refuse('a path that Zabra reserves. Move its content and delete it in ZooKeeper');
      if (!acl) refuse('but neither it nor the log holds its ACL');
      if (!nodes.has(parentOf(path))) refuse('but not its parent: a part of the log is missing');
    }
  }

  private fileHolding(zxid: Zxid): string | undefined {
    const { snapshot, files } = this;
    const log = files.logs.findLast((file) => file.zxid <= zxid);
    return (snapshot && zxid <= snapshot.zxid ? snapshot : (log ?? snapshot))?.path;
  }
}
