import { Global, Module } from '@nestjs/common';
import { RouteGuard } from '../http/route.js';
import { Accounts } from './accounts.js';
import { Bootstrap } from './bootstrap.js';
import { ZooKeeperGatekeeper } from './doors/gatekeeper.js';
import { HttpGuard } from './doors/http-guard.js';
import { LocalCredential } from './local-credential.js';

@Global()
@Module({
  providers: [Accounts, Bootstrap, LocalCredential, ZooKeeperGatekeeper, { provide: RouteGuard, useClass: HttpGuard }],
  exports: [Accounts, Bootstrap, LocalCredential],
})
export class AuthModule {}
