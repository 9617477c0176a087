import { Module } from '@nestjs/common';
import { Registrar } from './registrar.js';
import { RegistryIndex } from './registry-index.js';
import { RegistryController } from './registry.controller.js';
import { Timeline } from './timeline.js';

@Module({
  controllers: [RegistryController],
  providers: [RegistryIndex, Registrar, Timeline],
  exports: [RegistryIndex],
})
export class RegistryModule {}
