import { encodeBatch, NO_BYTES, type Batch, type Zxid } from '#base';
import { openStorage, type Storage, type StorageOptions } from '#storage';
import { SimDisk } from '../disk.js';
import { Random } from '../random.js';
import { Scheduler } from '../scheduler.js';

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A storage on a seeded disk, with no replica above it. */
export class Rig {
  readonly scheduler = new Scheduler();
  readonly random: Random;
  readonly disk: SimDisk;
  readonly options: StorageOptions;
  readonly warnings: string[] = [];
  readonly failures: Error[] = [];
  onDurable = () => {};
  storage!: Storage;

  constructor(options: Partial<StorageOptions> = {}, seed = 1) {
    this.random = new Random(seed);
    this.disk = new SimDisk(this.scheduler, this.random);
    this.options = { snapshotDir: '/data', logDir: '/log', segmentBytes: 8192, snapshotsRetained: 2, ...options };
  }

  run<T>(promise: Promise<T>): Promise<T> {
    return this.scheduler.finish(promise);
  }

  async opening(): Promise<Storage> {
    return (this.storage = await openStorage(this.disk.mount(), this.options, {
      durable: () => this.onDurable(),
      failed: (error) => this.failures.push(error),
      warn: (message) => this.warnings.push(message),
    }));
  }

  open(): Promise<Storage> {
    return this.run(this.opening());
  }

  append(payload: Buffer = Buffer.alloc(700, 1), committed = this.storage.last): Batch {
    const batch = encodeBatch(this.storage.last, this.storage.last + 1, NO_BYTES, payload);
    this.storage.append(batch, committed);
    return batch;
  }

  /** Writes each batch as a group of its own: by default two sectors, eight to a segment. */
  async commit(count: number, payload?: Buffer): Promise<void> {
    for (let done = 0; done < count; done++) {
      this.append(payload);
      await this.run(this.storage.flush());
    }
  }

  async snapshot(finish: 'keep' | 'install', zxid = this.storage.last): Promise<void> {
    const file = this.storage.createSnapshot(zxid);
    await this.run(file.write(Buffer.from(`state at ${zxid}`)));
    await this.run(file[finish]());
  }

  async zxidsAfter(zxid: Zxid): Promise<Zxid[]> {
    return (await this.run(collect(this.storage.readLog(zxid)))).map(({ last }) => last);
  }

  paths(kind: 'log' | 'snapshot'): string[] {
    return this.disk.paths.filter((path) => path.endsWith(`.${kind}`));
  }
}
