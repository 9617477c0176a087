import { Module } from '@nestjs/common';
import { ConfigModule } from '../config/config.module.js';
import { LayersModule } from '../config/layers/layers.module.js';
import { ReleasesModule } from '../config/releases/releases.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { ChangeFeed } from './change-feed.js';
import { ClientsController } from './clients/clients.controller.js';
import { Holders } from './clients/holders.js';
import { ReportBook } from './clients/report-book.js';
import { Subscribers } from './clients/subscribers.js';
import { EventEncoder } from './event-encoder.js';
import { SettingsSource } from './settings-source.js';
import { WatchHub } from './watch-hub.js';
import { WatchController } from './watch.controller.js';

@Module({
  imports: [ConfigModule, LayersModule, ReleasesModule, RegistryModule],
  controllers: [WatchController, ClientsController],
  providers: [ChangeFeed, EventEncoder, SettingsSource, WatchHub, ReportBook, Holders, Subscribers],
})
export class WatchModule {}
