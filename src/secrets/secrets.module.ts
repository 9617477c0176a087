import { Global, Module } from '@nestjs/common';
import { ConfigModule } from '../config/config.module.js';
import { Erasures } from './erasures.js';
import { KeyRotation } from './key-rotation.js';
import { Keyring } from './keyring.js';
import { MemberReports } from './member-reports.js';
import { Sealing } from './sealing.js';
import { SecretKeysController } from './secret-keys.controller.js';
import { SecretsController } from './secrets.controller.js';
import { Secrets } from './secrets.js';

@Global()
@Module({
  imports: [ConfigModule],
  controllers: [SecretsController, SecretKeysController],
  providers: [Keyring, Secrets, Sealing, MemberReports, KeyRotation, Erasures],
  exports: [Secrets],
})
export class SecretsModule {}
