import { join } from 'node:path';

export interface LocalCredentialFile {
  readonly format: 1;
  readonly url: string;
  readonly token: string;
  /** With HTTPS, the member's PEM certificate. The CLI expects exactly this one, whatever names it bears. */
  readonly certificate: string | null;
}

/** `folder` is `Settings.dataDir`. */
export const localCredentialPath = (folder: string): string => join(folder, 'local-credential.json');
