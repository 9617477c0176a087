import { Module } from '@nestjs/common';
import { ConfigModule } from '../config.module.js';
import { FormatsController } from './formats.controller.js';
import { KeySchemas } from './key-schemas.js';
import { ValueChecker } from './value-checker.js';

@Module({ imports: [ConfigModule], controllers: [FormatsController], providers: [KeySchemas, ValueChecker] })
export class FormatsModule {}
