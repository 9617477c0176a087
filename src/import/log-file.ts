import { ByteReader, MalformedInput } from '#base';
import { ImportError } from './import-error.js';
import { adlerOf, chunksOfFile, hasHeader, RecordStream } from './record-stream.js';

const END_OF_ENTRY = 0x42;

interface Entry {
  readonly checksum: number;
  readonly payload: Buffer;
  readonly endMark: number;
}

const readEntry = (input: ByteReader): Entry => ({
  checksum: input.long(),
  payload: input.buffer.subarray(input.skip(input.int()), input.at),
  endMark: input.byte(),
});

const isIntact = ({ checksum, payload, endMark }: Entry): boolean =>
  endMark === END_OF_ENTRY && payload.length > 0 && adlerOf(payload) === checksum;

function nullIfShort(error: unknown): null {
  if (error instanceof MalformedInput) return null;
  throw error;
}

function holdsIntactEntry(bytes: Buffer): boolean {
  for (let at = bytes.indexOf(END_OF_ENTRY); at !== -1; at = bytes.indexOf(END_OF_ENTRY, at + 1)) {
    try {
      if (isIntact(readEntry(new ByteReader(bytes, at + 1)))) return true;
    } catch (error) {
      nullIfShort(error);
    }
  }
  return false;
}

/** One of ZooKeeper's logs. It is filled with zeros in advance, and a crash may leave its last entry unfinished. */
export class LogFile {
  private readonly records: RecordStream;
  private entryAt = 0;

  constructor(
    private readonly path: string,
    private readonly note: (message: string) => void,
  ) {
    this.records = new RecordStream(chunksOfFile(path));
  }

  /** Gives `apply` the payload of each whole entry. It may throw `MalformedInput`. */
  async read(apply: (payload: ByteReader) => void): Promise<void> {
    try {
      const isLog = await this.records.next((input) => hasHeader(input, 'ZKLG')).catch(nullIfShort);
      if (isLog === false) throw this.damage('it does not start like a ZooKeeper log');
      if (isLog) await this.readEntries(apply);
    } catch (error) {
      throw error instanceof MalformedInput ? this.damage(`an entry holds ${error.message}`) : error;
    } finally {
      await this.records.close();
    }
  }

  private async readEntries(apply: (payload: ByteReader) => void): Promise<void> {
    for (;;) {
      this.entryAt = this.records.position;
      const entry = await this.records.next(readEntry).catch(nullIfShort);
      if (!entry || !isIntact(entry)) return this.checkEnd(entry);
      apply(new ByteReader(entry.payload));
    }
  }

  /** ZooKeeper would take some damage for the end of the log, and lose what follows. */
  private async checkEnd(entry: Entry | null): Promise<void> {
    if (entry?.endMark) throw this.damage('an entry fails its checksum');
    let isBlank = !entry?.checksum;
    const followed = (): ImportError => this.damage('an entry is broken, and whole ones follow it');
    if (entry && holdsIntactEntry(entry.payload)) throw followed();
    for await (const bytes of this.records.rest()) {
      if (holdsIntactEntry(bytes)) throw followed();
      isBlank &&= bytes.equals(Buffer.alloc(bytes.length));
    }
    if (!isBlank) this.note(`${this.path} ends at byte ${this.entryAt} in an unfinished entry, which was left out.`);
  }

  private damage(cause: string): ImportError {
    return new ImportError(`${this.path} is damaged at byte ${this.entryAt}: ${cause}. Import another member's copy.`);
  }
}
