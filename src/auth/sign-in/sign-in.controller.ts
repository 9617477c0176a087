import { Body, Controller, Get, HttpCode, Post, Put, Req, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '../../core/problem.js';
import { Settings } from '../../settings/settings.js';
import { Accounts } from '../accounts.js';
import { Me, PasswordChange, SignIn, SignInMethods } from '../auth.schemas.js';
import { CurrentCaller } from '../caller.js';
import { Public, SignedIn } from '../declarations.js';
import { Cookies, readCookie } from '../doors/cookies.js';
import { addressOf, notSignedIn, type HttpCaller } from '../doors/http-caller.js';
import { HttpGuard } from '../doors/http-guard.js';
import { PERMISSIONS } from '../permissions.js';
import type { Standing } from '../subject.js';
import { Logins } from './logins.js';
import { PasswordSignIn, type Browser } from './password-sign-in.js';

const browserOf = (request: FastifyRequest): Browser => ({
  address: addressOf(request),
  device: readCookie(request, 'zabra_device'),
});

function describe({ account: { name, kind }, grants, rights }: Standing): Me {
  return { name, kind, grants, permissions: PERMISSIONS.filter((held) => rights.may(held, { partly: true })) };
}

@ApiTags('Sign-in')
@Controller('v1/auth')
export class SignInController {
  constructor(
    private readonly settings: Settings,
    private readonly accounts: Accounts,
    private readonly passwords: PasswordSignIn,
    private readonly logins: Logins,
    private readonly cookies: Cookies,
    private readonly guard: HttpGuard,
  ) {}

  @Get('methods')
  @Public()
  @ApiOperation({ summary: 'Say whether single sign-on is set up', security: [] })
  @ApiOkResponse({ standardSchema: SignInMethods })
  methods(): SignInMethods {
    return { oidc: this.settings.oidc !== null };
  }

  @Post('sign-in')
  @Public()
  @HttpCode(200)
  @ApiOperation({ summary: 'Sign in with a password; needs the header "Zabra-Console: 1"', security: [] })
  @ApiOkResponse({ standardSchema: Me })
  async signIn(
    @Body({ schema: SignIn }) { username, password }: SignIn,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Me> {
    this.guard.refuseForgery(request);
    const { login, device } = await this.passwords.signIn(username, password, browserOf(request));
    const standing = this.accounts.authenticate(login)?.standing;
    if (!standing) throw notSignedIn();
    this.cookies.set(reply, 'zabra_login', login);
    this.cookies.set(reply, 'zabra_device', device);
    return describe(standing);
  }

  @Post('sign-out')
  @SignedIn()
  @HttpCode(204)
  @ApiOperation({ summary: 'End this login on every member' })
  async signOut(@CurrentCaller() caller: HttpCaller, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    const { credential } = caller.standing;
    if (credential?.tokenName !== null) throw new Problem('invalid', 'A token is ended with DELETE /v1/tokens/{id}');
    // First, so that even with no quorum the browser forgets it.
    this.cookies.set(reply, 'zabra_login', null);
    await this.logins.end(credential.id, caller.origin);
  }

  @Get('me')
  @SignedIn()
  @ApiOperation({ summary: 'Say who the caller is; works without a quorum' })
  @ApiOkResponse({ standardSchema: Me })
  me(@CurrentCaller() caller: HttpCaller): Me {
    return describe(caller.standing);
  }

  @Put('password')
  @SignedIn()
  @HttpCode(204)
  @ApiOperation({ summary: "Change the caller's own password and end its other logins" })
  async changePassword(
    @Body({ schema: PasswordChange }) change: PasswordChange,
    @CurrentCaller() caller: HttpCaller,
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    const device = await this.passwords.change(
      change,
      browserOf(request),
      caller.origin,
      caller.standing.credential?.id,
    );
    this.cookies.set(reply, 'zabra_device', device);
  }
}
