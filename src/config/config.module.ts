import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { ConfigIndex } from './config-index.js';
import { ConfigReader } from './config-reader.js';
import { ConfigWriter } from './config-writer.js';
import { ConfigController } from './config.controller.js';
import { KeyWriter } from './key-writer.js';
import { NamespacesController } from './namespaces.controller.js';
import { Namespaces } from './namespaces.js';
import { Planner } from './planner.js';
import { ReleaseDesk } from './releases/release-desk.js';

@Module({
  imports: [JobsModule],
  controllers: [ConfigController, NamespacesController],
  providers: [ConfigIndex, ConfigReader, ConfigWriter, KeyWriter, Planner, ReleaseDesk, Namespaces],
  exports: [ConfigIndex, ConfigReader, ConfigWriter, KeyWriter, Planner, ReleaseDesk],
})
export class ConfigModule {}
