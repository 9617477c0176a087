import type { Command } from 'commander';
import { showZxid } from '#base';

interface ZooKeeperOptions {
  readonly dataLogDir?: string;
  readonly into?: string;
  readonly withoutLog?: boolean;
}

async function importFromZooKeeper(from: string, { withoutLog = false, ...places }: ZooKeeperOptions): Promise<void> {
  const { importZooKeeper } = await import('../../import/import-zookeeper.js');
  const { sourceOf, targetOf } = await import('../../import/places.js');
  const source = sourceOf({ from, ...places });
  const target = await targetOf({ from, ...places }, process.env);
  const report = await importZooKeeper({ source, target, withoutLog });
  const lines = [
    ...report.notes.map((note) => `Note      ${note}`),
    `Read      ${report.snapshot ?? 'no snapshot'} and ${report.transactions} transactions of the log`,
    `Imported  ${report.nodes} nodes and ${report.sessions} sessions into ${target.dataDir}`,
    `Position  epoch ${report.epoch}, zxid ${showZxid(report.zxid)}`,
    'In an ensemble, import on every voter before you start any. Then start the one with the highest position first.',
  ];
  console.log(lines.join('\n'));
}

export function define(command: Command): void {
  command
    .command('zookeeper')
    .description("load a stopped ZooKeeper server's snapshot and log into an empty member, and leave them untouched")
    .argument('<dataDir>', "ZooKeeper's dataDir, or its zoo.cfg")
    .option('--data-log-dir <folder>', "ZooKeeper's dataLogDir, if it has one")
    .option('--into <dataDir>', "Zabra's dataDir, or its zoo.cfg (default: the same as ZooKeeper's)")
    .option('--without-log', 'accept a snapshot alone, and lose the writes after it')
    .action(importFromZooKeeper);
}
