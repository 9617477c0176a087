import { X509Certificate } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from '../settings/settings.js';
import { localCredentialPath, type LocalCredentialFile } from './local-credential-file.js';
import { writePrivateFile } from './private-file.js';
import { newSecret, sameSecret } from './secrets.js';

/**
 * Makes whoever can read the data folder an administrator, on this member only. It is new at each start, so a copy of
 * the folder opens nothing for long.
 */
@Injectable()
export class LocalCredential {
  private readonly token = newSecret();

  constructor(private readonly settings: Settings) {}

  matches(secret: string): boolean {
    return sameSecret(secret, this.token);
  }

  /** `url` is where programs on this machine reach the HTTP port. */
  async publish(url: string): Promise<void> {
    const { dataDir, http } = this.settings;
    const certificate = http.tls && new X509Certificate(http.tls.cert as Buffer).toString();
    const file: LocalCredentialFile = { format: 1, url, token: this.token, certificate };
    await writePrivateFile(localCredentialPath(dataDir), file);
  }
}
