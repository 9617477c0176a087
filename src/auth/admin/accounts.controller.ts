import { Body, Controller, Delete, Get, Headers, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { ZnodeStore } from '../../core/znode-store.js';
import { isFlagSet } from '../../http/common.schemas.js';
import { AccountChange, AccountList, AccountName, AccountQuery, AccountView } from '../auth.schemas.js';
import { RecoveredLogin, RecoveryQuery } from '../auth.schemas.js';
import { CurrentCaller, type Caller } from '../caller.js';
import { Linearizable, Requires } from '../declarations.js';
import { accounts, viewOf } from '../records.js';
import { AccountAdmin, requireAccount } from './account-admin.js';

const Name = (): ParameterDecorator => Param('name', { schema: AccountName });

@ApiTags('Access')
@Controller('v1/accounts')
export class AccountsController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly admin: AccountAdmin,
  ) {}

  @Get()
  @Requires('access:manage')
  @Linearizable()
  @ApiOperation({ summary: 'List accounts by name' })
  @ApiOkResponse({ standardSchema: AccountList })
  list(@Query({ schema: AccountQuery }) { after, limit }: AccountQuery): AccountList {
    const { tree } = this.store;
    const names = accounts.keys(tree).filter((name) => name > after);
    const page = names.sort().slice(0, limit);
    return {
      accounts: page.map((name) => viewOf(requireAccount(tree, name))),
      next: names.length > limit ? page.at(-1)! : null,
    };
  }

  @Get(':name')
  @Requires('access:manage')
  @Linearizable()
  @ApiOperation({ summary: 'Show an account' })
  @ApiOkResponse({ standardSchema: AccountView })
  show(@Name() name: string): AccountView {
    return viewOf(requireAccount(this.store.tree, name));
  }

  @Put(':name')
  @Requires('access:manage')
  @ApiOperation({ summary: 'Create or change an account; with "If-None-Match: *", only create' })
  @ApiOkResponse({ standardSchema: AccountView })
  put(
    @Name() name: string,
    @Body({ schema: AccountChange }) change: AccountChange,
    @CurrentCaller() { origin }: Caller,
    @Headers() headers: Record<string, string>,
  ): Promise<AccountView> {
    return this.admin.put(name, change, headers['if-none-match'] === '*', origin);
  }

  @Delete(':name')
  @Requires('access:manage')
  @HttpCode(204)
  @ApiOperation({ summary: 'Delete an account with its tokens and logins' })
  remove(@Name() name: string, @CurrentCaller() { origin }: Caller): Promise<void> {
    return this.admin.remove(name, origin);
  }

  @Post(':name/recovery')
  @Requires('access:manage')
  @HttpCode(200)
  @ApiOperation({ summary: 'Make an account an enabled administrator with a generated password' })
  @ApiOkResponse({ standardSchema: RecoveredLogin })
  recover(
    @Name() name: string,
    @Query({ schema: RecoveryQuery }) { revokeTokens }: RecoveryQuery,
    @CurrentCaller() { origin }: Caller,
  ): Promise<RecoveredLogin> {
    return this.admin.recover(name, isFlagSet(revokeTokens), origin);
  }
}
