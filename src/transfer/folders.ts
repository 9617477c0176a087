// A folder travels to and from a member as a zip.
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import AdmZip from 'adm-zip';
import { requireWithinLimits } from './entries.js';

/** Git's own files, and the hidden copies behind the links of a mounted Kubernetes ConfigMap. */
const NOT_CONFIG = /^(\.git$|\.\.)/;

export async function zipFolder(folder: string): Promise<Buffer> {
  const zip = new AdmZip({ noSort: true });
  let [count, bytes] = [0, 0];
  const add = async (name: string): Promise<void> => {
    const path = join(folder, name);
    const facts = await stat(path);
    requireWithinLimits(++count, (bytes += facts.isFile() ? facts.size : 0));
    if (facts.isFile()) zip.addFile(name, await readFile(path));
    if (!facts.isDirectory()) return;
    for (const child of (await readdir(path)).sort()) {
      if (!NOT_CONFIG.test(child)) await add(name ? `${name}/${child}` : child);
    }
  };
  await add('');
  return zip.toBuffer();
}

/** Never over an existing file, which also catches two keys that differ only in case on a disk that ignores it. */
export async function unzipFolder(bytes: Buffer, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  if ((await readdir(folder)).length > 0) throw new Error(`${folder} is not empty. Export to a new folder.`);
  for (const entry of new AdmZip(bytes).getEntries()) {
    const path = join(folder, entry.entryName);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, entry.getData(), { flag: 'wx', mode: entry.header.fileAttr });
  }
}
