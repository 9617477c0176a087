import { Module } from '@nestjs/common';
import { ConfigModule } from '../config/config.module.js';
import { Exporter } from './exporter.js';
import { Importer } from './importer.js';
import { TransferController } from './transfer.controller.js';

@Module({ imports: [ConfigModule], controllers: [TransferController], providers: [Importer, Exporter] })
export class TransferModule {}
