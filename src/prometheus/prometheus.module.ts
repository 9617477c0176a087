import { Module } from '@nestjs/common';
import { RegistryModule } from '../registry/registry.module.js';
import { PrometheusController } from './prometheus.controller.js';
import { Targets } from './targets.js';

@Module({ imports: [RegistryModule], controllers: [PrometheusController], providers: [Targets] })
export class PrometheusModule {}
