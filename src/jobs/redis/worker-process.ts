import { Logger } from '@nestjs/common';
import { exitOnUncaughtError, onStopRequest } from '../../cli/serve/lifetime.js';
import { loadSettings, type SettingsSources } from '../../settings/load.js';
import { PinoLogger } from '../../settings/logger.js';
import { StartupError } from '../../settings/startup-error.js';
import { linkByDataFolder, linkByToken, MemberClient, type MemberLink } from './member-client.js';
import { work } from './worker.js';

function linksTo(urls: readonly string[], token: string | undefined): MemberLink[] {
  if (!token) throw new StartupError('--url needs a token with the role worker. Put it in the variable ZABRA_TOKEN.');
  return urls.map((url) => linkByToken(url, token));
}

/** `zabra worker`. With no URLs it uses the credential in the data folder, which opens only that member. */
export async function runWorker(sources: SettingsSources, urls: readonly string[]): Promise<void> {
  const { settings } = await loadSettings(sources);
  const { redisUrl, dataDir, values } = settings;
  if (redisUrl === null)
    throw new StartupError('A worker needs redisUrl. Set it as on the members, or in ZABRA_REDIS_URL.');
  const links = urls.length > 0 ? linksTo(urls, sources.environment?.ZABRA_TOKEN?.trim()) : [linkByDataFolder(dataDir)];

  const logger = new PinoLogger(values);
  Logger.overrideLogger(logger);
  exitOnUncaughtError(logger);
  const stopping = new AbortController();
  const working = work(new MemberClient(links), redisUrl, stopping.signal).catch((error: unknown) => {
    if (!stopping.signal.aborted) throw error;
  });
  onStopRequest(() => {
    stopping.abort();
    return working;
  });
  await working;
}
