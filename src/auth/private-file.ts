import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Replaces a JSON file in one step, durably, with a file that only this user can read. */
export async function writePrivateFile(path: string, content: object): Promise<void> {
  const draft = `${path}.tmp`;
  await rm(draft, { force: true });
  const file = await open(draft, 'wx', 0o600);
  await file
    .writeFile(`${JSON.stringify(content)}\n`, 'utf8')
    .then(() => file.sync())
    .finally(() => file.close());
  await rename(draft, path);
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
