import { historyDataSource } from './src/history/db/data-source.js';

// For TypeORM's command line: `npx typeorm -d dist/ormconfig.js migration:show`. A member migrates its own file.
export default historyDataSource(process.env.HISTORY_FILE ?? 'data/zabra/history.sqlite');
