/** A power cut leaves each sector of an unfinished write either whole or as it was. */
export const SECTOR_BYTES = 512;

/** All that the storage needs of a file system. A name that is made, changed or removed is durable once its folder is synced. */
export interface Disk {
  /** Makes the folder and its parents durably, unless they exist. */
  makeFolder(path: string): Promise<void>;
  syncFolder(path: string): Promise<void>;
  list(folder: string): Promise<string[]>;
  /** `create` makes the file or empties it; the other modes need it to exist. */
  open(path: string, mode: 'read' | 'update' | 'create'): Promise<DiskFile>;
  rename(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
}

export interface DiskFile {
  size(): Promise<number>;
  /** Returns a new buffer, which is shorter than `length` only at the end of the file. */
  read(offset: number, length: number): Promise<Buffer>;
  /** Resolves once the bytes are durable. */
  write(offset: number, parts: readonly Buffer[]): Promise<void>;
  close(): Promise<void>;
}

export async function withFile<T>(opening: Promise<DiskFile>, use: (file: DiskFile) => Promise<T>): Promise<T> {
  const file = await opening;
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}
