import type { Database } from 'better-sqlite3';
import { DataSource } from 'typeorm';
import { ENTITIES } from './entities.js';
import { CreateHistory1798761600000 } from './migrations/create-history.js';

export function historyDataSource(file: string): DataSource {
  return new DataSource({
    type: 'better-sqlite3',
    database: file,
    entities: ENTITIES,
    migrations: [CreateHistory1798761600000],
    enableWAL: true,
    prepareDatabase: (database: Database) => {
      // The log is purged on the strength of a commit here, so a commit must survive a power failure.
      database.pragma('synchronous = FULL');
      database.pragma('cache_size = -4096');
      database.pragma(`journal_size_limit = ${16 * 2 ** 20}`);
    },
  });
}
