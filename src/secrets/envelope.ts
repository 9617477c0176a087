import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { KeyRef } from '../config/key-names.js';

// format (1 byte) | data key's number (4) | nonce (12) | AES-256-GCM of the padded value | tag (16)
const FORMAT = 1;
const HEADER_BYTES = 5;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
export const KEY_BYTES = 32;
/** Values are padded to a multiple of this, so that a size does not tell how long a password is. */
const BLOCK_BYTES = 64;
const END_MARK = 0x80;

export interface DataKey {
  readonly number: number;
  readonly bytes: Buffer;
}

/** Seals the versions from before a key was secret as they leave history, so that no reader can show one by mistake. */
export const PROCESS_KEY: DataKey = { number: 0, bytes: randomBytes(KEY_BYTES) };

/** Only the same `context` decrypts it. */
export function encrypt(key: Buffer, context: string, plain: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(context));
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Null unless the key, the context and every byte are right. */
export function decrypt(key: Buffer, context: string, bytes: Buffer): Buffer | null {
  if (bytes.length < NONCE_BYTES + TAG_BYTES) return null;
  const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_BYTES));
  decipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(-TAG_BYTES));
  const plain = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    decipher.final();
    return plain;
  } catch {
    return null;
  }
}

const contextOf = ({ namespace, key }: KeyRef): string => JSON.stringify([FORMAT, namespace, key]);
const paddedSize = (size: number): number => (Math.floor(size / BLOCK_BYTES) + 1) * BLOCK_BYTES;

export const sealedSize = (size: number): number => HEADER_BYTES + NONCE_BYTES + paddedSize(size) + TAG_BYTES;

export function seal({ number, bytes }: DataKey, ref: KeyRef, value: Buffer): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, FORMAT);
  header.writeUInt32BE(number, 1);
  const padded = Buffer.concat([value, Buffer.of(END_MARK)], paddedSize(value.length));
  return Buffer.concat([header, encrypt(bytes, contextOf(ref), padded)]);
}

/** Null unless it was sealed for this very config key, and is intact. */
export function unseal(keyOf: (number: number) => DataKey | undefined, ref: KeyRef, envelope: Buffer): Buffer | null {
  if (envelope.length < HEADER_BYTES || envelope[0] !== FORMAT) return null;
  const number = envelope.readUInt32BE(1);
  const key = number === PROCESS_KEY.number ? PROCESS_KEY : keyOf(number);
  const padded = key && decrypt(key.bytes, contextOf(ref), envelope.subarray(HEADER_BYTES));
  return padded ? padded.subarray(0, padded.lastIndexOf(END_MARK)) : null;
}
