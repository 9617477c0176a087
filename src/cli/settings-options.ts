import { type Command, Option } from 'commander';
import { type Key, KEYS } from '../settings/keys.js';
import type { SettingsSources } from '../settings/load.js';

const flagOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, '$1-$2')
    .replaceAll('.', '-')
    .toLowerCase();

/** Gives a command the optional zoo.cfg and a flag for each key. Call the result in the action. */
export function addSettingsOptions(command: Command): () => SettingsSources {
  const definitions: string[] = [];
  command.argument('[zoo.cfg]', "a settings file in ZooKeeper's format");
  for (const [name, { help, common }] of Object.entries<Key>(KEYS)) {
    const option = new Option(`--${flagOf(name)} <value>`, help).hideHelp(!common);
    command.addOption(option.argParser((value) => definitions.push(`${name}=${value}`)));
  }
  command.option('-D <key=value>', 'any other key of zoo.cfg', (definition) => definitions.push(definition));
  return () => ({ file: command.processedArgs.at(-1) as string | undefined, environment: process.env, definitions });
}
