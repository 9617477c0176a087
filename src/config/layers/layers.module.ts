import { Module } from '@nestjs/common';
import { ConfigModule } from '../config.module.js';
import { LayerIndex } from './layer-index.js';
import { LayersController } from './layers.controller.js';
import { Resolver } from './resolver.js';

@Module({
  imports: [ConfigModule],
  controllers: [LayersController],
  providers: [LayerIndex, Resolver],
  exports: [Resolver],
})
export class LayersModule {}
