import type { Command } from 'commander';
import type { MemberReport, SecretsStatus } from '../../secrets/secrets.schemas.js';
import { localClientOf } from '../local-client-of.js';

function showMember({ id, masterKeys, problem, erased }: MemberReport): string {
  return `Member ${id}: ${problem ?? `holds ${masterKeys.join(', ') || 'no key yet'}`}${erased ? '' : '; has yet to erase'}`;
}

function showStatus({ keys, members }: SecretsStatus): string {
  const summary = keys
    ? `Master key ${keys.masterKey}, data key ${keys.dataKey}, since ${keys.changedAt}`
    : 'No secrets yet';
  return [summary, ...members.map(showMember)].join('\n');
}

function defineCall(command: Command, method: string, path: string): Command {
  const client = localClientOf(command);
  return command.option('--json', 'print the state as JSON').action(async () => {
    const { json, reason, force } = command.opts<{ json?: true; reason?: string; force?: true }>();
    const query = new URLSearchParams({ ...(reason && { reason }), ...(force && { force: '' }) }).toString();
    const status = await (await client()).json<SecretsStatus>(method, `${path}?${query}`);
    console.log(json ? JSON.stringify(status) : showStatus(status));
    if (method === 'GET' && status.members.some(({ problem, erased }) => problem || !erased)) process.exitCode = 1;
  });
}

export function define(command: Command): void {
  const rotation = (name: string, description: string): Command =>
    defineCall(command.command(name), 'POST', `/v1/secrets/${name}`)
      .description(description)
      .option('--reason <text>', 'why, for the audit entry');
  defineCall(command.command('status'), 'GET', '/v1/secrets').description("show the keys in use, and each member's");
  rotation('rotate-data-key', 'seal new values with a new data key');
  rotation('rotate-master-key', 'change to the last key in secretKeyFile').option(
    '--force',
    'go ahead although some members lack it or are down',
  );
}
