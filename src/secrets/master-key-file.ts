import { createHmac, randomBytes } from 'node:crypto';
import { closeSync, existsSync, fsyncSync, linkSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { KEY_BYTES } from './envelope.js';

export interface MasterKey {
  /** Names the key in messages and in the tree, and tells nothing of it. */
  readonly id: string;
  readonly bytes: Buffer;
}

function parseKey(line: string): MasterKey | null {
  const encoding = /^[\da-f]{64}$/i.test(line) ? 'hex' : /^[\w+/-]{43}=?$/.test(line) ? 'base64' : null;
  if (!encoding) return null;
  const bytes = Buffer.from(line, encoding);
  return { id: createHmac('sha256', bytes).update('master key id').digest('hex').slice(0, 16), bytes };
}

/** Oldest first, and at least one. An error names the cause and quotes nothing from the file. */
export function parseMasterKeys(text: string): MasterKey[] {
  const keys = text.split('\n').flatMap((untrimmed, index) => {
    const line = untrimmed.trim();
    if (line === '' || line.startsWith('#')) return [];
    const key = parseKey(line);
    if (key) return [key];
    throw new Error(`line ${index + 1} is not ${KEY_BYTES} bytes in base64 or hex, as from "openssl rand -base64 32"`);
  });
  if (keys.length === 0) throw new Error('it holds no key');
  return keys;
}

export const readMasterKeys = (file: string): MasterKey[] => parseMasterKeys(readFileSync(file, 'utf8'));

/** Leaves a file that exists alone. The new one is durable and whole before anything is sealed under it. */
export function generateMasterKeyFile(file: string): boolean {
  if (existsSync(file)) return false;
  const draft = `${file}.tmp`;
  rmSync(draft, { force: true });
  writeFileSync(draft, `${randomBytes(KEY_BYTES).toString('base64')}\n`, { mode: 0o600, flag: 'wx', flush: true });
  linkSync(draft, file);
  rmSync(draft);
  const folder = openSync(dirname(file), 'r');
  fsyncSync(folder);
  closeSync(folder);
  return true;
}
