import { Global, Module } from '@nestjs/common';
import { RouteGuard } from '../http/route.js';
import { Accounts } from './accounts.js';
import { AccessCommands } from './admin/access-commands.js';
import { AccountAdmin } from './admin/account-admin.js';
import { AccountsController } from './admin/accounts.controller.js';
import { GroupsController } from './admin/groups.controller.js';
import { Groups } from './admin/groups.js';
import { PermissionsController } from './admin/permissions.controller.js';
import { TokensController } from './admin/tokens.controller.js';
import { Tokens } from './admin/tokens.js';
import { Bootstrap } from './bootstrap.js';
import { Cookies } from './doors/cookies.js';
import { ZooKeeperGatekeeper } from './doors/gatekeeper.js';
import { HttpGuard } from './doors/http-guard.js';
import { LocalCredential } from './local-credential.js';
import { Logins } from './sign-in/logins.js';
import { OidcSignIn } from './sign-in/oidc-sign-in.js';
import { OidcController } from './sign-in/oidc.controller.js';
import { PasswordHasher } from './sign-in/password-hasher.js';
import { PasswordSignIn } from './sign-in/password-sign-in.js';
import { SignInController } from './sign-in/sign-in.controller.js';
import { Throttle } from './sign-in/throttle.js';

@Global()
@Module({
  controllers: [
    SignInController,
    OidcController,
    AccountsController,
    GroupsController,
    TokensController,
    PermissionsController,
  ],
  providers: [
    Accounts,
    Bootstrap,
    LocalCredential,
    ZooKeeperGatekeeper,
    HttpGuard,
    { provide: RouteGuard, useExisting: HttpGuard },
    Cookies,
    AccessCommands,
    AccountAdmin,
    Groups,
    Tokens,
    Logins,
    PasswordHasher,
    PasswordSignIn,
    OidcSignIn,
    Throttle,
  ],
  exports: [Accounts, Bootstrap, LocalCredential, ZooKeeperGatekeeper],
})
export class AuthModule {}
