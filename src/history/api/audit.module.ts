import { Module } from '@nestjs/common';
import { AuditReading } from './audit-reading.js';
import { AuditController } from './audit.controller.js';

@Module({ controllers: [AuditController], providers: [AuditReading] })
export class AuditModule {}
