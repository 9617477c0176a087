import type { Batch, Zxid } from '#base';

/**
 * What one member keeps on disk: two epochs, a log of batches, and snapshots of committed state.
 *
 * Changes reach the disk in the order they were asked for. A promise resolves once its change, and every change asked
 * for before it, would survive a power cut. After a failed write nothing more is written, no promise settles and
 * `StorageEvents.failed` is called.
 */
export interface Storage {
  /** The epochs on disk. They move only once a save is durable. */
  readonly acceptedEpoch: number;
  readonly currentEpoch: number;
  saveEpochs(accepted: number, current: number): Promise<void>;
  /** Names the ensemble whose history this is; 0 until one is saved. */
  readonly lineage: number;
  saveLineage(lineage: number): Promise<void>;

  /** The end of the last batch appended, durable or not; the newest snapshot's zxid if the log is empty. */
  readonly last: Zxid;
  /** Everything up to here survives a power cut. */
  readonly durable: Zxid;
  /** The highest commit point that recovery found, from a snapshot or from `append`. Never above `last`. */
  readonly recoveredCommit: Zxid;
  /** Bytes appended that are not durable yet. */
  readonly pendingBytes: number;
  /** Bytes in the log after the newest snapshot, roughly: what a restart would replay. */
  readonly bytesSinceSnapshot: number;

  /**
   * Queues a batch whose `previous` is `last`. All that is queued during one write goes into the next.
   * `committed`, at most `batch.last`, is stored with it, so that a restart knows how much is safe to apply.
   */
  append(batch: Batch, committed: Zxid): void;
  flush(): Promise<void>;
  /** Drops the batches after `zxid`, which ends a batch or names the newest snapshot. `last` moves at once. */
  truncateAfter(zxid: Zxid): Promise<void>;

  /** The log holds every batch after this zxid. Never above the newest snapshot. */
  readonly logStart: Zxid;
  /**
   * Yields the durable batches that end after `zxid` (at least `logStart`), in order, until it has caught up with
   * `durable`. It holds little in memory, and purging spares what it has yet to read until it ends or is returned.
   */
  readLog(zxid: Zxid): AsyncGenerator<Batch, void>;

  /** The newest snapshot, or null if there is none. */
  readonly snapshot: { readonly zxid: Zxid; readonly bytes: number } | null;
  /** Yields the newest snapshot's chunks as they were written, each checked. Purging spares it, as for `readLog`. */
  readSnapshot(): AsyncGenerator<Buffer, void>;
  /** Starts a snapshot of the state at `zxid`. Writing it never delays the log. */
  createSnapshot(zxid: Zxid): SnapshotFile;
  /**
   * Removes the log up to `zxid` and the snapshots before it, however few that leaves. Resolves with null once they are
   * gone. Until then it gives the zxid that a snapshot must reach; ask again, because a reader holds purging back too.
   */
  purgeThrough(zxid: Zxid): Promise<Zxid | null>;

  /** Finishes queued writes and closes the files. */
  close(): Promise<void>;
}

/** Await each call before the next. Until `keep` or `install` resolves, a crash leaves no trace of it. */
export interface SnapshotFile {
  write(chunk: Buffer): Promise<void>;
  /**
   * For a snapshot of this member's own state: waits until the log is durable up to it, makes it the newest (unless
   * a newer one was installed meanwhile), and purges what the retained snapshots no longer need.
   */
  keep(): Promise<void>;
  /** For a snapshot from the leader: it replaces the whole log and all other snapshots, as one step. */
  install(): Promise<void>;
  discard(): Promise<void>;
}

export interface StorageEvents {
  /** `durable` has advanced. Never called from inside a call to the storage. */
  durable(): void;
  /** A write or sync failed. The process must stop: the kernel may have dropped the pages it could not write. */
  failed(error: Error): void;
  /** Something that an operator should know, such as a torn tail that was dropped. */
  warn(message: string): void;
}

export interface StorageOptions {
  readonly snapshotDir: string;
  readonly logDir: string;
  readonly segmentBytes: number;
  readonly snapshotsRetained: number;
}
