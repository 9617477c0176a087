import { Module } from '@nestjs/common';
import { ConfigModule } from '../config.module.js';
import { CanariesController } from './canaries.controller.js';
import { Canaries } from './canaries.js';
import { ChangesController } from './changes.controller.js';
import { Copier } from './copier.js';
import { Differ } from './differ.js';
import { KeySearch } from './key-search.js';
import { ProtectionController } from './protection.controller.js';
import { Protection } from './protection.js';
import { ReleaseReader } from './release-reader.js';
import { ReleasesController } from './releases.controller.js';
import { Releases } from './releases.js';

@Module({
  imports: [ConfigModule],
  controllers: [ChangesController, CanariesController, ReleasesController, ProtectionController],
  providers: [Canaries, Copier, Differ, KeySearch, Protection, ReleaseReader, Releases],
  exports: [Canaries],
})
export class ReleasesModule {}
