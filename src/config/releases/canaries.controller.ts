import { Body, Controller, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, Requires, type Caller } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery, Written } from '../../http/common.schemas.js';
import { ReleaseQuery, type Outcome } from '../config.schemas.js';
import { answer, ApiOutcome, releaseOptionsOf } from '../outcomes.js';
import { Canaries } from './canaries.js';
import { Canary, CanaryList, CanaryPath, CanaryRule } from './canaries.schemas.js';

/** A canary starts as a change set. Each route needs its permission on all of the canary's keys. */
@ApiTags('config releases')
@Controller('v1/config-canaries/:namespace')
export class CanariesController {
  constructor(private readonly canaries: Canaries) {}

  @Get()
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the running canaries' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: CanaryList })
  list(@Param('namespace') namespace: string, @CurrentCaller() caller: Caller): Promise<CanaryList> {
    return this.canaries.list(namespace, caller);
  }

  @Get(':id')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Show a running canary' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: Canary })
  view(@Param({ schema: CanaryPath }) path: CanaryPath, @CurrentCaller() caller: Caller): Canary {
    return this.canaries.view(path, caller);
  }

  @Post(':id/widen')
  @Requires('config:write', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Add labels or addresses to a canary, or raise its percentage' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async widen(
    @Param({ schema: CanaryPath }) path: CanaryPath,
    @Query({ schema: ReleaseQuery }) query: ReleaseQuery,
    @Body({ schema: CanaryRule }) add: CanaryRule,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    return answer(reply, await this.canaries.widen(path, add, caller, releaseOptionsOf(query)));
  }

  @Post(':id/complete')
  @Requires('config:write', anyPart)
  @Linearizable()
  @ApiOperation({ summary: "Publish a canary's values to everyone" })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async complete(
    @Param({ schema: CanaryPath }) path: CanaryPath,
    @Query({ schema: ReleaseQuery }) query: ReleaseQuery,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    return answer(reply, await this.canaries.complete(path, caller, releaseOptionsOf(query)));
  }

  @Post(':id/abort')
  @HttpCode(200)
  @Requires('config:write', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'End a canary at once, and publish the stable values again' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async abort(
    @Param({ schema: CanaryPath }) path: CanaryPath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @CurrentCaller() caller: Caller,
  ): Promise<Written> {
    return { revision: await this.canaries.abort(path, caller) };
  }
}
