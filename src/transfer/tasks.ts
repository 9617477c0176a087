// Runs in a worker.
import { isUtf8 } from 'node:buffer';
import { ByteWriter } from '#base';
import { formatByExtension } from '../config/formats.js';
import { packEntry, requireWithinLimits, unpackEntries, type Contents } from './entries.js';
import { readConsul } from './kinds/consul.js';
import { readSettings, writeSettings } from './kinds/settings-file.js';
import { readZip, writeZip } from './kinds/zip.js';
import type { FileKind, ImportKind, Skipped } from './transfer.schemas.js';

const SKIPPED_LISTED_MAX = 1000;

export interface ImportFile {
  readonly from: ImportKind;
  readonly bytes: Buffer;
  readonly into: string;
  readonly strip: number;
  readonly only: string;
  readonly secret: boolean;
}

function contentsOf({ from, bytes, into, strip, secret }: ImportFile): Contents {
  if (from !== 'zip' && from !== 'nacos' && from !== 'consul') {
    return { entries: readSettings(from, bytes, into, secret), skipped: [] };
  }
  const { entries, skipped } = from === 'consul' ? readConsul(bytes) : readZip(bytes, strip);
  const named = entries.map(({ key, value, format, ...facts }) => ({
    ...facts,
    key: into + key,
    value,
    format: format ?? formatByExtension(key) ?? (isUtf8(value) ? undefined : ('binary' as const)),
  }));
  return { entries: named, skipped };
}

export function readImport(file: ImportFile): { packed: Buffer; skipped: Skipped[] } {
  const { entries, skipped } = contentsOf(file);
  const wanted = entries.filter(({ key }) => key.startsWith(file.only));
  const out = new ByteWriter();
  for (const entry of wanted) packEntry(out, file.secret ? { ...entry, secret: true } : entry);
  requireWithinLimits(wanted.length, out.length);
  return { packed: out.written(), skipped: skipped.slice(0, SKIPPED_LISTED_MAX) };
}

export function writeExport(input: { as: FileKind; packed: Buffer; secretsLeftOut: string[] }): Buffer {
  const entries = [...unpackEntries(input.packed)];
  return input.as === 'zip' ? writeZip(entries, input.secretsLeftOut) : writeSettings(input.as, entries);
}
