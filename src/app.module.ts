import { type DynamicModule, Module } from '@nestjs/common';
import { AuthModule } from './auth/auth.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { AuditModule } from './history/api/audit.module.js';
import { HistoryModule } from './history/history.module.js';
import type { Settings } from './settings/settings.js';
import { SettingsModule } from './settings/settings.module.js';

/** One member of an ensemble. */
@Module({})
export class AppModule {
  static of(settings: Settings): DynamicModule {
    return {
      module: AppModule,
      // prettier-ignore
      imports: [
        SettingsModule.of(settings),
        HistoryModule,
        AuthModule,
        JobsModule,
        AuditModule,
      ],
    };
  }
}
