import { once } from 'node:events';
import { loadSettings, type SettingsSources } from '../../settings/load.js';
import { prepareDataFolders } from '../../settings/data-folder.js';
import { PinoLogger } from '../../settings/logger.js';
import { requireTrustSettings, trustNotes } from '../../settings/trust.js';
import type { RunningMember } from './application.js';
import { describePlaces, describeReady, type Login } from './banner.js';
import { exitOnUncaughtError, onStopRequest } from './lifetime.js';

/** What a supervised member tells its parent, which answers once it has printed the login. */
export interface ReadyMessage {
  readonly login: Login | null;
}

async function tellParent(message: ReadyMessage): Promise<void> {
  process.send?.(message);
  await once(process, 'message');
}

/** Resolves once the member is ready. It then runs until a signal or an error ends the process. */
export async function runMember(sources: SettingsSources, supervised: boolean): Promise<void> {
  // Until the start is complete, stopping is a crash, which every file is made to survive.
  let member: RunningMember | null = null;
  const stop = onStopRequest(async () => member?.close());
  if (supervised) {
    process.on('disconnect', stop);
    if (!process.connected) stop();
  }

  const { settings, notes } = await loadSettings(sources);
  await requireTrustSettings(settings);
  prepareDataFolders(settings);
  const logger = new PinoLogger(settings.values, supervised ? settings.replica.id : undefined);
  exitOnUncaughtError(logger);
  if (!supervised) for (const note of [...notes, ...trustNotes(settings)]) logger.warn(note, 'Settings');

  const { RunningMember } = await import('./application.js');
  member = await RunningMember.start(settings, logger);
  if (supervised) return member.whenReady((login) => tellParent({ login }));

  const { id, members } = settings.replica;
  const title = members.length > 1 ? `Zabra member ${id} of ${members.length}, waiting for a quorum` : 'Zabra';
  console.log(`\n${title}\n${describePlaces([settings])}`);
  await member.whenReady((login) => console.log(describeReady(settings, login)));
}
