import { Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiNoContentResponse, ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, named, Requires, SignedIn, type Caller } from '../../auth/index.js';
import { KeyPath } from '../../config/config.schemas.js';
import { NamespacePath } from '../../config/namespaces.schemas.js';
import { CanaryPath } from '../../config/releases/canaries.schemas.js';
import { ApiInput } from '../../http/api-input.js';
import { Direct, validate } from '../../http/index.js';
import { ServicePath } from '../../registry/registry.schemas.js';
import { HolderPage, HolderQuery, PageQuery, Reports, SubscriberPage } from './clients.schemas.js';
import { Holders } from './holders.js';
import { ReportBook } from './report-book.js';
import { Subscribers } from './subscribers.js';

@ApiTags('watch')
@Controller('v1')
export class ClientsController {
  constructor(
    private readonly book: ReportBook,
    private readonly holders: Holders,
    private readonly subscribers: Subscribers,
  ) {}

  @Post('config-reports/:namespace')
  @SignedIn()
  @Direct()
  @HttpCode(204)
  @ApiOperation({
    summary: 'Report that a client took or rejected versions',
    description: 'Needs `config:read` on each key. It writes nothing to the log.',
  })
  @ApiInput({ path: NamespacePath, body: Reports })
  @ApiNoContentResponse()
  async report(
    { params, body, caller }: FastifyRequest<{ Params: NamespacePath }>,
    reply: FastifyReply,
  ): Promise<void> {
    const { namespace } = params;
    caller.require('config:read', { namespace, partly: true });
    await this.book.file(namespace, validate(Reports, body, 'body'), caller);
    reply.code(204);
  }

  @Get('config-clients/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'List which clients hold which version of a key, on all members' })
  @ApiInput({ path: KeyPath, query: HolderQuery })
  @ApiOkResponse({ standardSchema: HolderPage })
  ofKey({ params, query, caller }: FastifyRequest<{ Params: NamespacePath & { '*': string } }>): Promise<HolderPage> {
    return this.holders.ofKey({ namespace: params.namespace, key: params['*'] }, validate(HolderQuery, query), caller);
  }

  @Get('config-canaries/:namespace/:id/clients')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: "List which clients took and which rejected a canary's values, on all members" })
  @ApiOkResponse({ standardSchema: HolderPage })
  ofCanary(
    @Param({ schema: CanaryPath }) path: CanaryPath,
    @Query({ schema: HolderQuery }) query: HolderQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<HolderPage> {
    return this.holders.ofCanary(path, query, caller);
  }

  @Get('services/:namespace/:service/subscribers')
  @Requires('service:read', named('service'))
  @Linearizable()
  @ApiOperation({ summary: 'List who follows a service, on all members' })
  @ApiOkResponse({ standardSchema: SubscriberPage })
  ofService(
    @Param({ schema: ServicePath }) ref: ServicePath,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<SubscriberPage> {
    return this.subscribers.of(ref, query);
  }
}
