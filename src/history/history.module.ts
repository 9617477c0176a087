import { Global, Module } from '@nestjs/common';
import { AttemptRecorder } from './attempt-recorder.js';
import { AuditRecorder } from './audit-recorder.js';

/** Records and reads history. It knows nothing of accounts, so that they can be audited too. */
@Global()
@Module({ providers: [AuditRecorder, AttemptRecorder], exports: [AuditRecorder, AttemptRecorder] })
export class HistoryModule {}
