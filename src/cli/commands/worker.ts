import { type Command, InvalidArgumentError, Option } from 'commander';
import { addSettingsOptions } from '../settings-options.js';

function memberUrls(text: string): string[] {
  const urls = text.split(/[\s,]+/).filter(Boolean);
  if (urls.every((url) => /^https?:\/\//.test(url) && URL.canParse(url))) return urls;
  throw new InvalidArgumentError('Each must be an http:// or https:// URL.');
}

export function define(command: Command): void {
  const readSources = addSettingsOptions(command);
  const url = new Option('--url <urls>', "the members' HTTP URLs, with commas between; the token is in ZABRA_TOKEN");
  command
    .addOption(url.env('ZABRA_URL').argParser(memberUrls))
    .addHelpText('after', '\nWithout --url, it works through the member that runs on the data folder.')
    .action(async () => {
      const { runWorker } = await import('../../jobs/redis/worker-process.js');
      await runWorker(readSources(), command.opts<{ url?: string[] }>().url ?? []);
    });
}
