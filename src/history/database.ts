import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ZnodeStore } from '../core/znode-store.js';
import { Settings } from '../settings/settings.js';
import type { HistoryReader } from './db/reader.js';
import { SqliteThread } from './db/thread.js';
import type { HistoryWriter } from './db/writer.js';

/** This member's SQLite file. Reads have their own thread, so that a slow search never holds up the writer. */
@Injectable()
export class HistoryDatabase implements OnApplicationShutdown {
  readonly writer: SqliteThread<HistoryWriter>;
  /** The file exists once the feed has settled. */
  readonly reader: SqliteThread<HistoryReader>;

  /** The store is asked for only so that it has locked the data folder by now. */
  constructor({ dataDir }: Settings, _store: ZnodeStore) {
    const file = join(dataDir, 'history.sqlite');
    this.writer = new SqliteThread({ role: 'writer', file });
    this.reader = new SqliteThread({ role: 'reader', file });
    this.writer.start();
  }

  async onApplicationShutdown(): Promise<void> {
    await this.reader.stop();
    await this.writer.stop();
  }
}
