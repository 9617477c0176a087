import { readFile, stat, writeFile } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import type { Command } from 'commander';
import type { ImportReport } from '../../transfer/transfer.schemas.js';
import { localClientOf } from '../local-client-of.js';

const KINDS: Record<string, string> = {
  '.zip': 'zip',
  '.properties': 'properties',
  '.env': 'env',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.json': 'json',
};

const kindOf = (path: string): string | undefined =>
  /^\.env(\.|$)/.test(basename(path)) ? 'env' : KINDS[extname(path).toLowerCase()];

function urlOf(route: string, namespace: string, query: Record<string, unknown>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return `/v1/${route}/${encodeURIComponent(namespace)}?${search.toString()}`;
}

function showReport({ status, release, created, overwritten, unchanged, conflicts, skipped }: ImportReport): string {
  const lists = { create: created, overwrite: overwritten, conflict: conflicts };
  const ending = {
    checked: 'A dry run: nothing was changed',
    unchanged: 'Nothing to change',
    draft: `Waiting for approval as draft ${release}`,
  }[status as string];
  return [
    ...Object.entries(lists).flatMap(([verb, keys]) => keys.map((key) => `${verb.padEnd(10)}${key}`)),
    ...skipped.map(({ name, reason }) => `${'skip'.padEnd(10)}${JSON.stringify(name)}: ${reason}`),
    `${ending ?? 'Published'}; ${unchanged.length} keys were already the same.`,
  ].join('\n');
}

function defineImport(command: Command): void {
  command
    .description('import a folder or a file as one change')
    .argument('<path>', 'a folder, or a .zip, .properties, .env, .yaml or .json file')
    .option('-n, --namespace <name>', 'the namespace', 'default')
    .option('--from <kind>', 'zip, nacos, consul, properties, env, yaml or json (default: by the extension)')
    .option('--into <folder>', 'the folder that the keys go into, such as orders')
    .option('--strip <count>', 'leading folders to drop from names in a zip')
    .option('--only <prefix>', 'only the keys that start with this')
    .option('--on-conflict <choice>', 'abort (the default), skip or overwrite')
    .option('--secret', 'mark every imported key secret')
    .option('--reason <text>', 'why, for the audit history')
    .option('--dry-run', 'show what would happen');
  const connect = localClientOf(command);
  command.action(async (path: string) => {
    const { namespace, from, into, strip, only, onConflict, secret, reason, dryRun } =
      command.opts<Record<string, string>>();
    const isFolder = (await stat(path)).isDirectory();
    const kind = from ?? (isFolder ? 'zip' : kindOf(path));
    if (!kind) throw new Error(`The name ${path} does not say what kind of file it is. Give --from.`);
    const body = isFolder ? await (await import('../../transfer/folders.js')).zipFolder(path) : await readFile(path);
    const url = urlOf('config-import', namespace!, {
      from: kind,
      into,
      strip,
      only,
      onConflict,
      secret,
      reason,
      dryRun,
    });
    console.log(showReport(await (await connect()).json<ImportReport>('POST', url, { body })));
  });
}

function defineExport(command: Command): void {
  command
    .description('export keys to a new folder or file')
    .argument('<path>', 'a .zip, .properties, .env, .yaml or .json file; any other name is a folder')
    .option('-n, --namespace <name>', 'the namespace', 'default')
    .option('--folder <folder>', 'only the keys in this folder, named from there')
    .option('--secrets', 'include secrets');
  const connect = localClientOf(command);
  command.action(async (path: string) => {
    const { namespace, folder, secrets } = command.opts<Record<string, string>>();
    const as = kindOf(path);
    const response = await (
      await connect()
    ).request('GET', urlOf('config-export', namespace!, { as, folder, secrets }));
    const bytes = Buffer.from(await response.arrayBuffer());
    if (as) await writeFile(path, bytes, { flag: 'wx', mode: secrets ? 0o600 : 0o666 });
    else await (await import('../../transfer/folders.js')).unzipFolder(bytes, path);
    const leftOut = Number(response.headers.get('zabra-secrets-left-out'));
    console.log(`Wrote ${path}${leftOut > 0 ? `, without ${leftOut} secrets; --secrets includes them` : ''}.`);
  });
}

export function define(command: Command): void {
  defineImport(command.command('import'));
  defineExport(command.command('export'));
}
