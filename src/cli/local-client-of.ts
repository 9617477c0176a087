import type { Command } from 'commander';
import { loadSettings } from '../settings/load.js';
import { LocalClient } from './local-client.js';
import { addSettingsOptions } from './settings-options.js';

/** Gives the command the arguments that name a member. The result connects to that member, once they are parsed. */
export function localClientOf(command: Command): () => Promise<LocalClient> {
  const readSources = addSettingsOptions(command);
  return async () => new LocalClient((await loadSettings(readSources())).settings.dataDir);
}
