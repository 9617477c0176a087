import { type DynamicModule, Module } from '@nestjs/common';
import { AuthModule } from './auth/auth.module.js';
import { ClusterModule } from './cluster/cluster.module.js';
import { ConfigModule } from './config/config.module.js';
import { FormatsModule } from './config/formats/formats.module.js';
import { LayersModule } from './config/layers/layers.module.js';
import { ReleasesModule } from './config/releases/releases.module.js';
import { CoreModule } from './core/core.module.js';
import { DnsModule } from './dns/dns.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { AuditModule } from './history/api/audit.module.js';
import { HistoryModule } from './history/history.module.js';
import { PrometheusModule } from './prometheus/prometheus.module.js';
import { RegistryModule } from './registry/registry.module.js';
import { SecretsModule } from './secrets/secrets.module.js';
import type { Settings } from './settings/settings.js';
import { SettingsModule } from './settings/settings.module.js';
import { SpringModule } from './spring/spring.module.js';
import { TransferModule } from './transfer/transfer.module.js';
import { WatchModule } from './watch/watch.module.js';
import { WorkersModule } from './workers/workers.module.js';

/** One member of an ensemble. */
@Module({})
export class AppModule {
  static of(settings: Settings): DynamicModule {
    return {
      module: AppModule,
      // prettier-ignore
      imports: [
        SettingsModule.of(settings),
        CoreModule,
        WorkersModule,
        HistoryModule,
        AuthModule,
        JobsModule,
        AuditModule,
        ConfigModule,
        FormatsModule,
        LayersModule,
        SpringModule,
        ReleasesModule,
        SecretsModule,
        RegistryModule,
        PrometheusModule,
        ...(settings.dns ? [DnsModule] : []),
        TransferModule,
        WatchModule,
        ClusterModule,
      ],
    };
  }
}
