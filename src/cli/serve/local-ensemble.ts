import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { generateMasterKeyFile } from '../../secrets/master-key-file.js';
import { loadSettings, type SettingsSources } from '../../settings/load.js';
import { planLocalMembers } from '../../settings/local-members.js';
import { PinoLogger } from '../../settings/logger.js';
import { StartupError } from '../../settings/startup-error.js';
import { requireTrustSettings } from '../../settings/trust.js';
import { describePlaces, describeReady, OWN_PROGRAM, ownCommand } from './banner.js';
import { onStopRequest } from './lifetime.js';
import type { ReadyMessage } from './member.js';

interface LocalMember {
  readonly id: number;
  readonly child: ChildProcess;
  /** The command that runs it alone. */
  readonly command: string;
  readonly exited: Promise<unknown>;
}

function launch({ file, definitions = [] }: SettingsSources, id: number): LocalMember {
  const args = ['serve', ...(file === undefined ? [] : [file]), ...definitions.map((definition) => `-D${definition}`)];
  const child = fork(OWN_PROGRAM, [...args, '--supervised']);
  return { id, child, command: ownCommand(args), exited: once(child, 'exit') };
}

async function untilReady({ id, child, exited }: LocalMember): Promise<ReadyMessage> {
  const ready = once(child, 'message').then(([message]) => message as ReadyMessage);
  const message = await Promise.race([ready, exited.then(() => null)]);
  if (!message) throw new StartupError(`Member ${id} did not start, so the others were stopped.`);
  return message;
}

/** A member that ends stays down, so that the user can watch the others go on without it. */
export async function runLocalEnsemble(sources: SettingsSources, count: number): Promise<void> {
  const { settings, notes } = await loadSettings(sources);
  await requireTrustSettings(settings);
  const plans = planLocalMembers(settings, count).map((own) => ({
    ...sources,
    definitions: [...(sources.definitions ?? []), ...own],
  }));
  const places = await Promise.all(plans.map(async (plan) => (await loadSettings(plan)).settings));
  generateMasterKeyFile(settings.secretKeyFile);
  const logger = new PinoLogger(settings.values);
  for (const note of notes) logger.warn(note, 'Settings');

  const members = plans.map((plan, index) => launch(plan, index + 1));
  let stopping = false;
  const stopAll = async (): Promise<void> => {
    stopping = true;
    for (const { child } of members) child.kill('SIGTERM');
    await Promise.all(members.map(({ exited }) => exited));
  };
  onStopRequest(stopAll);

  let messages: ReadyMessage[];
  try {
    messages = await Promise.all(members.map(untilReady));
  } catch (error) {
    if (stopping) return;
    await stopAll();
    throw error;
  }
  console.log(`\nZabra, ${count} members with the process ids ${members.map(({ child }) => child.pid).join(', ')}`);
  console.log(describePlaces(places));
  console.log(describeReady(places[0] ?? settings, messages.find(({ login }) => login)?.login ?? null));

  await Promise.all(
    members.map(async ({ id, child, command, exited }) => {
      child.send('shown', () => {});
      await exited;
      if (!stopping) logger.warn(`Member ${id} has ended. To bring it back, run: ${command}`, 'Ensemble');
    }),
  );
  if (!stopping) throw new Error('Every member has ended.');
}
