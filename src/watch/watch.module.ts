import { Module } from '@nestjs/common';
import { ConfigModule } from '../config/config.module.js';
import { RegistryModule } from '../registry/registry.module.js';
import { ChangeFeed } from './change-feed.js';
import { WatchHub } from './watch-hub.js';
import { WatchController } from './watch.controller.js';

@Module({ imports: [ConfigModule, RegistryModule], controllers: [WatchController], providers: [ChangeFeed, WatchHub] })
export class WatchModule {}
