import { hash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Member } from '../../support/ensemble.js';

export const CONFIG = '/v1/config/default';

export const newPassword = () => `pw-${randomBytes(12).toString('hex')}`;

/** As it is, in hex, as a bare digest, and in base64 at each of the three offsets that it could have in a longer text. */
function formsOf(secret: string): Buffer[] {
  const bytes = Buffer.from(secret);
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip).toString('base64').slice(0, -4));
  const digests = (['hex', 'base64', 'base64url', 'buffer'] as const).map((as) => hash('sha256', bytes, as as 'hex'));
  return [secret, bytes.toString('hex'), ...base64, ...digests].map((form) => Buffer.from(form));
}

export const holds = (content: string | Buffer, secret: string) =>
  formsOf(secret).some((form) => Buffer.from(content).includes(form));

/** Nothing for a folder, or for a file that the member has removed since it was listed. */
function contentOf(path: string): Buffer | string {
  try {
    return readFileSync(path);
  } catch (error) {
    if (['EISDIR', 'ENOENT'].includes(error.code)) return '';
    throw error;
  }
}

/** The member's files, and its log output, that hold the secret in any form. */
export function placesOf(member: Member, secret: string): string[] {
  const paths = readdirSync(member.dataDir, { recursive: true, encoding: 'utf8' });
  const holding = paths.filter((name) => holds(contentOf(join(member.dataDir, name)), secret));
  return holds(member.output, secret) ? [...holding, 'output'] : holding;
}
