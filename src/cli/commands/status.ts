import type { Command } from 'commander';
import type { Cluster } from '../../cluster/cluster.schemas.js';
import { loadSettings } from '../../settings/load.js';
import { LocalClient } from '../local-client.js';
import { addSettingsOptions } from '../settings-options.js';

function table(rows: readonly string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(width(column))).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}

export function define(command: Command): void {
  const readSources = addSettingsOptions(command);
  command.action(async () => {
    const { settings } = await loadSettings(readSources());
    const { leaderId, members } = await new LocalClient(settings.dataDir).json<Cluster>('GET', '/v1/cluster');
    const rows = members.map(({ id, host, role, revision, refusal }) => [
      `${id}`,
      host,
      role,
      revision ?? '',
      refusal ?? '',
    ]);
    console.log(table([['MEMBER', 'HOST', 'ROLE', 'REVISION'], ...rows]));
    if (leaderId === null) throw new Error('There is no leader. Start a majority of the voters.');
  });
}
