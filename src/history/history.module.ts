import { Global, Module } from '@nestjs/common';
import { AttemptRecorder } from './attempt-recorder.js';
import { AuditRecorder } from './audit-recorder.js';
import { Backfill } from './backfill.js';
import { HistoryDatabase } from './database.js';
import { Eraser } from './eraser.js';
import { HistoryFeed } from './feed.js';
import { History } from './history.js';
import { Loss } from './loss.js';
import { HistoryQueries } from './queries.js';
import { QueryRouter } from './query-router.js';
import { Retention } from './retention.js';
import { Trimmer } from './trimmer.js';
import { Verifier } from './verifier.js';
import { ZnodeAudit } from './znode-audit.js';

const SHARED = [AuditRecorder, AttemptRecorder, HistoryQueries, Retention, Verifier, Loss, Eraser];

/** Records and reads history. It knows nothing of accounts, so that they can be audited too. */
@Global()
@Module({
  providers: [
    ...SHARED,
    { provide: History, useExisting: HistoryQueries },
    HistoryDatabase,
    HistoryFeed,
    QueryRouter,
    Backfill,
    Trimmer,
    ZnodeAudit,
  ],
  exports: [...SHARED, History],
})
export class HistoryModule {}
