import { Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, named, Requires, type Caller } from '../auth/index.js';
import { DEFAULT_NAMESPACE, requireNamespace } from '../config/namespace-records.js';
import { ZnodeStore } from '../core/znode-store.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet, ReadQuery, WriteHeaders, WriteQuery, Written } from '../http/common.schemas.js';
import { Direct, validate } from '../http/index.js';
import { declareRoute } from '../http/route.js';
import { consumersOf } from './dubbo-format.js';
import { matcherOf } from './instance-filter.js';
import { requireServicePath } from './instance-paths.js';
import { Registrar } from './registrar.js';
import { RegistryIndex } from './registry-index.js';
import {
  ConsumerList,
  DeregisterQuery,
  InstanceList,
  InstancePath,
  InstanceQuery,
  Registered,
  Registration,
  REGISTRATION_BYTES_MAX,
  ServiceList,
  ServicePath,
  TimelinePage,
  TimelineQuery,
} from './registry.schemas.js';
import { Timeline } from './timeline.js';

/** The pieces go out as they are, where `send` would need them copied into one for each request. Strings are ASCII. */
function sendPieces(reply: FastifyReply, pieces: readonly (string | Buffer)[]): void {
  reply.type('application/json').header(
    'content-length',
    pieces.reduce((sum, { length }) => sum + length, 0),
  );
  const response = reply.hijack().raw.writeHead(200, reply.getHeaders() as Record<string, string>);
  response.cork();
  for (const piece of pieces.slice(0, -1)) response.write(piece);
  response.end(pieces.at(-1));
}

@ApiTags('registry')
@Controller('v1/services/:namespace')
export class RegistryController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
    private readonly registrar: Registrar,
    private readonly timeline: Timeline,
  ) {}

  @Get()
  @Requires('service:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the services that the caller may read' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: ServiceList })
  services(@Param('namespace') namespace: string, @CurrentCaller() caller: Caller): ServiceList {
    requireNamespace(this.store.tree, namespace);
    const readable = [...this.index.services(namespace)].filter(([name]) =>
      caller.may('service:read', { namespace, name }),
    );
    return { revision: String(this.store.revision), services: readable.map(([name, nodes]) => nodes.summary(name)) };
  }

  @Get(':service')
  @Requires('service:read', named('service'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "List a service's instances that are fit for traffic" })
  @ApiInput({ path: ServicePath, query: InstanceQuery })
  @ApiOkResponse({ standardSchema: InstanceList })
  instances({ params, query }: FastifyRequest<{ Params: ServicePath }>, reply: FastifyReply): void {
    const { all, ...filter } = validate(InstanceQuery, query);
    const nodes = this.index.service(params);
    if (nodes.size === 0) requireNamespace(this.store.tree, params.namespace);
    sendPieces(reply, [
      `{"revision":"${this.store.revision}","instances":[`,
      ...nodes.json(isFlagSet(all) ? 'all' : 'fit', matcherOf(filter)),
      '],"unreadable":[',
      ...nodes.json('unreadable'),
      ']}',
    ]);
  }

  @Get(':service/timeline')
  @Requires('service:read', named('service'))
  @Linearizable()
  @ApiOperation({ summary: 'List who joined, changed and left a service, and why' })
  @ApiOkResponse({ standardSchema: TimelinePage })
  events(
    @Param({ schema: ServicePath }) ref: ServicePath,
    @Query({ schema: TimelineQuery }) query: TimelineQuery,
  ): Promise<TimelinePage> {
    requireNamespace(this.store.tree, ref.namespace);
    return this.timeline.page(ref, query);
  }

  @Get(':service/consumers')
  @Requires('service:read', named('service'))
  @Linearizable()
  @ApiOperation({ summary: 'List the consumers that Dubbo has registered for an interface' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: ConsumerList })
  consumers(@Param({ schema: ServicePath }) ref: ServicePath): ConsumerList {
    const { tree, revision } = this.store;
    requireServicePath(tree, ref);
    const consumers = ref.namespace === DEFAULT_NAMESPACE ? consumersOf(tree, ref.service) : [];
    return { revision: String(revision), consumers };
  }

  @Put(':service/:id')
  @Requires('service:register', named('service'))
  @declareRoute({ bodyBytesMax: REGISTRATION_BYTES_MAX })
  @Direct()
  @ApiOperation({ summary: 'Register an instance; the same call again is its heartbeat' })
  @ApiInput({ path: InstancePath, query: WriteQuery, body: Registration })
  @ApiOkResponse({ standardSchema: Registered })
  async register({ params, body, caller }: FastifyRequest<{ Params: InstancePath }>): Promise<Registered> {
    const answer = await this.registrar.register(params, validate(Registration, body), caller.origin);
    // The leader checks a write's permission again, but not a heartbeat's. Any revocation has got here by now.
    if (answer.outcome === 'renewed')
      caller.require('service:register', { namespace: params.namespace, name: params.service });
    return answer;
  }

  @Delete(':service/:id')
  @Requires('service:register', named('service'))
  @ApiOperation({ summary: 'Deregister an instance' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async deregister(
    @Param({ schema: InstancePath }) ref: InstancePath,
    @Query({ schema: DeregisterQuery }) { session }: DeregisterQuery,
    @CurrentCaller() { origin }: Caller,
  ): Promise<Written> {
    const { revision } = await this.registrar.deregister({ ref, session }, origin);
    return { revision: String(revision) };
  }
}
