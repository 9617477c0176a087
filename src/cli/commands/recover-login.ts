import type { Command } from 'commander';
import type { RecoveredLogin } from '../../auth/auth.schemas.js';
import { FIRST_ADMINISTRATOR } from '../../auth/records.js';
import { loadSettings } from '../../settings/load.js';
import { LocalClient } from '../local-client.js';
import { addSettingsOptions } from '../settings-options.js';

export function define(command: Command): void {
  const readSources = addSettingsOptions(command);
  command
    .option('--user <name>', 'the account; it is created, enabled and made an administrator', FIRST_ADMINISTRATOR)
    .option('--revoke-tokens', "also revoke all of the account's API tokens", false)
    .action(async () => {
      const { settings } = await loadSettings(readSources());
      const { user, revokeTokens } = command.opts<{ user: string; revokeTokens: boolean }>();
      const path = `/v1/accounts/${encodeURIComponent(user)}/recovery`;
      const login = await new LocalClient(settings.dataDir).json<RecoveredLogin>(
        'POST',
        `${path}?reason=recover-login&revokeTokens=${revokeTokens}`,
      );
      console.log(`User      ${login.username}\nPassword  ${login.password}\nThe password is shown only this once.`);
    });
}
