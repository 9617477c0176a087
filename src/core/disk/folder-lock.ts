import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { FILE_MODE, FOLDER_MODE } from './file-disk.js';

export const LOCK_NAME = 'lock';

/** Garbage collection would close a connection, and so end its lock, if the caller dropped the release function. */
const held = new Set<Database.Database>();

/**
 * Makes the folder if need be and keeps other processes out of it. Returns the function that lets them in again.
 * Node has no file locks, so SQLite takes one; the kernel drops it however the process ends.
 */
export function lockDataFolder(folder: string): () => void {
  const path = join(folder, LOCK_NAME);
  mkdirSync(folder, { recursive: true, mode: FOLDER_MODE });
  // Closing any descriptor of a file drops the process's POSIX locks on it, so an existing one is left unopened.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: FILE_MODE });
  const lock = new Database(path, { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (cause) {
    lock.close();
    const busy = (cause as { code?: string }).code === 'SQLITE_BUSY';
    const reason = busy
      ? 'another Zabra process is using it. Stop it, or choose another dataDir'
      : (cause as Error).message;
    throw new Error(`Could not lock the data folder ${folder}: ${reason}`, { cause });
  }
  held.add(lock);
  return () => {
    held.delete(lock);
    lock.close();
  };
}
