import AdmZip from 'adm-zip';
import { NO_BYTES } from '#base';
import { VALUE_BYTES_MAX } from '../../config/config.schemas.js';
import { Problem } from '../../core/problem.js';
import { requireWithinLimits, type Contents, type Entry } from '../entries.js';
import { factsIn, isMetadata, MANIFEST, type Manifest } from './zip-metadata.js';

/** What file managers and version control leave in a folder. */
const LITTER = /(^|\/)(__MACOSX\/|\.git\/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/i;
/** Nacos exports the configs that it keeps encrypted in the clear, under this mark. */
const NACOS_SECRET = /^[^/]+\/cipher-[^/]+$/;

function unreadable(what: string, error: unknown): Problem {
  return new Problem('unprocessable', `${what}: ${(error as Error).message.replace(/^ADM-ZIP: /, '')}`);
}

function listEntries(bytes: Buffer): AdmZip.IZipEntry[] {
  try {
    const zip = new AdmZip(bytes, { readEntries: false });
    requireWithinLimits(zip.getEntryCount(), 0);
    return zip.getEntries();
  } catch (error) {
    throw error instanceof Problem ? error : unreadable('The body is no readable zip', error);
  }
}

/** The library stops at the size that the entry states, and checks its CRC. With a size of 0 it would not stop. */
function inflate(entry: AdmZip.IZipEntry, name: string): Buffer {
  const { size, crc, encrypted } = entry.header;
  if (encrypted) throw new Problem('unprocessable', `"${name}" is encrypted; zip it with no password`);
  if (size > VALUE_BYTES_MAX && !isMetadata(name)) {
    throw new Problem('too-large', `"${name}" is larger than the limit of ${VALUE_BYTES_MAX} bytes`);
  }
  try {
    if (size === 0 && crc !== 0) throw new Error('it is listed as empty, and is not');
    return size === 0 ? NO_BYTES : entry.getData();
  } catch (error) {
    throw unreadable(`"${name}" is damaged`, error);
  }
}

/** Each file is a key, named by its path. That is also the layout of Nacos's exports: `<group>/<dataId>`. */
export function readZip(bytes: Buffer, strip: number): Contents {
  const skipped: Contents['skipped'] = [];
  const wanted = new Map<string, AdmZip.IZipEntry>();
  for (const entry of listEntries(bytes)) {
    // Windows writes backslashes, and macOS writes accents apart from their letters.
    const path = entry.entryName.replaceAll('\\', '/').replace(/^\.?\//, '');
    const name = path.split('/').slice(strip).join('/').normalize();
    if (path.endsWith('/') || path === '') continue;
    if (path.includes('\ufffd')) throw new Problem('unprocessable', `The name "${path}" is not in UTF-8`);
    if (wanted.has(name)) throw new Problem('unprocessable', `The zip holds "${name}" twice`);
    if (LITTER.test(path)) skipped.push({ name: path, reason: 'A file manager or git made it' });
    else if (name === '') skipped.push({ name: path, reason: 'It lies above the folders that `strip` leaves' });
    else wanted.set(name, entry);
  }
  requireWithinLimits(
    wanted.size,
    [...wanted.values()].reduce((sum, { header }) => sum + header.size, 0),
  );
  const files = new Map(Array.from(wanted, ([name, entry]) => [name, inflate(entry, name)]));
  const misplaced = [...files.keys()].find((name) => name.includes('/') && isMetadata(name.split('/').at(-1)!));
  if (misplaced) {
    const levels = strip + misplaced.split('/').length - 1;
    throw new Problem('unprocessable', `"${misplaced}" shows an export inside a folder; use strip=${levels}`);
  }

  const facts = factsIn(files);
  const entries: Entry[] = [];
  for (const [name, value] of files) {
    if (isMetadata(name)) skipped.push({ name, reason: 'It describes the other files' });
    else entries.push({ key: name, value, secret: NACOS_SECRET.test(name) || undefined, ...facts.get(name) });
  }
  return { entries, skipped };
}

/** A name that would be read back as something else, or would leave its folder on Windows, is escaped. */
function fileNameOf(key: string): string {
  const isPlain = (segment: string): boolean =>
    !/[%\\:]/.test(segment) &&
    !LITTER.test(`${segment}/`) &&
    !LITTER.test(segment) &&
    !isMetadata(segment) &&
    segment === segment.normalize();
  const escaped = (segment: string): string => `%${encodeURIComponent(segment)}`;
  return key
    .split('/')
    .map((segment) => (isPlain(segment) ? segment : escaped(segment)))
    .join('/');
}

export function writeZip(entries: readonly Entry[], secretsLeftOut: string[]): Buffer {
  const zip = new AdmZip({ noSort: true });
  const manifest: Manifest = { layout: 1, keys: [], secretsLeftOut };
  for (const { value, ...facts } of entries) {
    const file = fileNameOf(facts.key);
    zip.addFile(file, value, '', facts.secret ? 0o600 : 0o644);
    manifest.keys.push({ file, ...facts });
  }
  zip.addFile(MANIFEST, Buffer.from(`${JSON.stringify(manifest, null, 1)}\n`));
  return zip.toBuffer();
}
