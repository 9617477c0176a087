import { Body, Controller, Delete, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { IssuedToken, TokenList, TokenQuery, TokenRequest } from '../auth.schemas.js';
import { CurrentCaller } from '../caller.js';
import { Linearizable, SignedIn } from '../declarations.js';
import type { HttpCaller } from '../doors/http-caller.js';
import { Tokens } from './tokens.js';

/** People manage their own tokens from a login. A token that could make others would outlive its own revocation. */
function requireOwnerOrAdministrator(caller: HttpCaller, account: string): void {
  const ownLogin = caller.subject.name === account && caller.standing.credential?.tokenName === null;
  if (!ownLogin) caller.require('access:manage');
}

@ApiTags('Access')
@Controller('v1/tokens')
export class TokensController {
  constructor(private readonly tokens: Tokens) {}

  @Get()
  @SignedIn()
  @Linearizable()
  @ApiOperation({ summary: "List an account's tokens" })
  @ApiOkResponse({ standardSchema: TokenList })
  list(@Query({ schema: TokenQuery }) query: TokenQuery, @CurrentCaller() caller: HttpCaller): TokenList {
    const { account = caller.subject.name } = query;
    requireOwnerOrAdministrator(caller, account);
    return { tokens: this.tokens.list(account) };
  }

  @Post()
  @SignedIn()
  @Linearizable()
  @ApiOperation({ summary: 'Create a token' })
  @ApiCreatedResponse({ standardSchema: IssuedToken })
  issue(
    @Body({ schema: TokenRequest }) request: TokenRequest,
    @CurrentCaller() caller: HttpCaller,
  ): Promise<IssuedToken> {
    const { account = caller.subject.name } = request;
    requireOwnerOrAdministrator(caller, account);
    return this.tokens.issue(account, request, caller.origin);
  }

  @Delete(':id')
  @SignedIn()
  @Linearizable()
  @HttpCode(204)
  @ApiOperation({ summary: 'Revoke a token; any token may revoke itself' })
  revoke(@Param('id') id: string, @CurrentCaller() caller: HttpCaller): Promise<void> {
    if (caller.standing.credential?.id !== id) requireOwnerOrAdministrator(caller, this.tokens.require(id).account);
    return this.tokens.revoke(id, caller.origin);
  }
}
