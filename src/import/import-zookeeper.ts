import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { epochOf, type Zxid } from '#base';
import { ZOOKEEPER_FOLDER } from '../settings/data-folder.js';
import type { Settings } from '../settings/settings.js';
import { convert } from './convert.js';
import { ImportError } from './import-error.js';
import { Restore } from './restore.js';
import { refuseOwnData, seedFolder } from './target-folder.js';
import { findZooKeeperFiles, type ZooKeeperFiles, type ZooKeeperFolders } from './zookeeper-files.js';

export interface ImportRequest {
  readonly source: ZooKeeperFolders;
  readonly target: Settings;
  /** Accept snapshots with no log beside them. */
  readonly withoutLog: boolean;
}

export interface ImportReport {
  /** The last epoch that this copy was in step with, and its last zxid: what ZooKeeper's election compares. */
  readonly epoch: number;
  readonly zxid: Zxid;
  readonly snapshot: string | null;
  readonly transactions: number;
  readonly nodes: number;
  readonly sessions: number;
  readonly notes: readonly string[];
}

function refuseIncomplete({ snapshots, logs }: ZooKeeperFiles, { source, withoutLog }: ImportRequest): void {
  if (logs.length > 0) return;
  if (snapshots.length === 0) {
    throw new ImportError(`${join(source.dataDir, ZOOKEEPER_FOLDER)} holds no snapshot or log of ZooKeeper's.`);
  }
  if (withoutLog) return;
  throw new ImportError(
    `${join(source.dataLogDir, ZOOKEEPER_FOLDER)} holds no log, so all writes since the last snapshot would be lost. ` +
      "Name ZooKeeper's dataLogDir with --data-log-dir, or accept that with --without-log.",
  );
}

/** Makes ZooKeeper's data the first state of an empty member. Nothing is written until all has been read and checked. */
export async function importZooKeeper(request: ImportRequest): Promise<ImportReport> {
  const { source, target } = request;
  const files = findZooKeeperFiles(source);
  refuseIncomplete(files, request);
  refuseOwnData(target);

  const notes: string[] = [];
  const restore = new Restore(files, (message) => notes.push(message));
  await restore.run().finally(() => {
    if (isDeepStrictEqual(findZooKeeperFiles(source), files)) return;
    throw new ImportError(`The files in ${source.dataLogDir} changed while they were read. Stop ZooKeeper first.`);
  });

  const { tree, zxid, snapshot, transactions } = restore;
  const epoch = Math.max(files.currentEpoch, epochOf(zxid));
  // These rank the members' copies in Zabra's first election as they would have in ZooKeeper's next.
  const epochs = { acceptedEpoch: Math.max(files.acceptedEpoch, epoch), currentEpoch: epoch };
  await seedFolder(target, { zxid, ...epochs, chunks: convert(tree) });
  const counts = { transactions, nodes: tree.nodes.size, sessions: tree.sessions.size };
  return { epoch, zxid, snapshot: snapshot?.path ?? null, ...counts, notes };
}
