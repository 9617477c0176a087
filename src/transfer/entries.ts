// Keys on their way in or out, and how they cross to and from a worker.
import { ByteReader, type ByteWriter } from '#base';
import type { ConfigFormat } from '../config/config.schemas.js';
import { Problem } from '../core/problem.js';
import type { Skipped } from './transfer.schemas.js';

export const ENTRIES_MAX = 100_000;
export const ENTRY_BYTES_MAX = 64 * 1024 * 1024;

export interface Entry {
  readonly key: string;
  readonly value: Buffer;
  /** Left out where the file does not say. */
  readonly format?: ConfigFormat | undefined;
  readonly description?: string | undefined;
  readonly secret?: boolean | undefined;
}

export interface Contents {
  readonly entries: Entry[];
  readonly skipped: Skipped[];
}

export function requireWithinLimits(count: number, bytes: number): void {
  if (count > ENTRIES_MAX) throw new Problem('too-large', `It holds more than the limit of ${ENTRIES_MAX} entries`);
  if (bytes > ENTRY_BYTES_MAX) {
    throw new Problem('too-large', `Its values together pass the limit of ${ENTRY_BYTES_MAX} bytes`);
  }
}

/** As one run of bytes, which the main thread can write and read in slices. Cloning objects would stall it. */
export function packEntry(out: ByteWriter, { key, value, format, description, secret }: Entry): void {
  out.text(key).bytes(value);
  out.text(format ?? null).text(description ?? null);
  out.bool(secret === true);
}

export function* unpackEntries(packed: Buffer): Generator<Entry> {
  for (const input = new ByteReader(packed); input.remaining > 0;) {
    yield {
      key: input.text()!,
      value: input.bytes()!,
      format: (input.text() as ConfigFormat | null) ?? undefined,
      description: input.text() ?? undefined,
      secret: input.bool() || undefined,
    };
  }
}
