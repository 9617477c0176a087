import { Controller, Delete, Param, Put, Query, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { CurrentCaller, Requires, type Caller } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { WriteHeaders, WriteQuery, Written } from '../../http/common.schemas.js';
import { ReleaseQuery, type Outcome } from '../config.schemas.js';
import { theNamespace } from '../namespaces.controller.js';
import { NamespacePath } from '../namespaces.schemas.js';
import { answer, ApiOutcome, releaseOptionsOf } from '../outcomes.js';
import { Protection } from './protection.js';

@ApiTags('namespaces')
@Controller('v1/namespaces/:namespace/protection')
export class ProtectionController {
  constructor(private readonly protection: Protection) {}

  @Put()
  @Requires('namespaces:manage', theNamespace)
  @ApiOperation({ summary: "Make every change to a namespace's config wait for approval" })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async protect(
    @Param({ schema: NamespacePath }) { namespace }: NamespacePath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @CurrentCaller() { origin }: Caller,
  ): Promise<Written> {
    return { revision: String((await this.protection.protect(namespace, origin)).revision) };
  }

  @Delete()
  @Requires('namespaces:manage', theNamespace)
  @ApiOperation({ summary: 'Ask to lift the protection, which needs approval' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async lift(
    @Param({ schema: NamespacePath }) { namespace }: NamespacePath,
    @Query({ schema: ReleaseQuery }) query: ReleaseQuery,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    return answer(reply, await this.protection.lift(namespace, null, caller, releaseOptionsOf(query)));
  }
}
