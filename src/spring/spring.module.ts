import { Module } from '@nestjs/common';
import { ConfigModule } from '../config/config.module.js';
import { LayersModule } from '../config/layers/layers.module.js';
import { SpringConfig } from './spring-config.js';
import { SpringController } from './spring.controller.js';

@Module({ imports: [ConfigModule, LayersModule], controllers: [SpringController], providers: [SpringConfig] })
export class SpringModule {}
