import { type Command, InvalidArgumentError, Option } from 'commander';
import { addSettingsOptions } from '../settings-options.js';

interface ServeOptions {
  readonly members?: number;
  readonly supervised?: boolean;
}

function memberCount(text: string): number {
  if (!/^[1-9]$/.test(text)) throw new InvalidArgumentError('It must be from 1 to 9.');
  return Number(text);
}

export function define(command: Command): void {
  const readSources = addSettingsOptions(command);
  command
    .option('--members <count>', 'run a local ensemble of this many processes', memberCount)
    .addOption(new Option('--supervised', 'report to the process of --members, and end with it').hideHelp())
    .action(async () => {
      const { members = 1, supervised = false } = command.opts<ServeOptions>();
      if (members > 1) await (await import('../serve/local-ensemble.js')).runLocalEnsemble(readSources(), members);
      else await (await import('../serve/member.js')).runMember(readSources(), supervised);
    });
}
