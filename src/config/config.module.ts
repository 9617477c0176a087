import { Module } from '@nestjs/common';
import { ConfigIndex } from './config-index.js';
import { ConfigReader } from './config-reader.js';
import { ConfigWriter } from './config-writer.js';
import { ConfigController } from './config.controller.js';
import { NamespacesController } from './namespaces.controller.js';
import { Namespaces } from './namespaces.js';

@Module({
  controllers: [ConfigController, NamespacesController],
  providers: [ConfigIndex, ConfigReader, ConfigWriter, Namespaces],
  exports: [ConfigIndex],
})
export class ConfigModule {}
