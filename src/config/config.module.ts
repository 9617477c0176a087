import { Module } from '@nestjs/common';
import { ConfigIndex } from './config-index.js';
import { ConfigReader } from './config-reader.js';
import { ConfigWriter } from './config-writer.js';
import { ConfigController } from './config.controller.js';
import { KeyWriter } from './key-writer.js';
import { NamespacesController } from './namespaces.controller.js';
import { Namespaces } from './namespaces.js';
import { Planner } from './planner.js';

@Module({
  controllers: [ConfigController, NamespacesController],
  providers: [ConfigIndex, ConfigReader, ConfigWriter, KeyWriter, Planner, Namespaces],
  exports: [ConfigIndex, ConfigReader, ConfigWriter, KeyWriter, Planner],
})
export class ConfigModule {}
