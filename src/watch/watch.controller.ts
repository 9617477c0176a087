import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Linearizable, SignedIn } from '../auth/index.js';
import { NamespacePath } from '../config/namespaces.schemas.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet } from '../http/common.schemas.js';
import { Direct, validate } from '../http/index.js';
import { Interest } from './interest.js';
import { WatchHub } from './watch-hub.js';
import { WatchEvent, WatchHeaders, WatchQuery } from './watch.schemas.js';

const STREAM_HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  // The body ends with the connection. With no chunk framing, every subscriber is sent the very same bytes.
  connection: 'close',
  // Or nginx would hold events back.
  'x-accel-buffering': 'no',
};

type WatchRequest = FastifyRequest<{ Params: NamespacePath; Headers: { 'last-event-id'?: string } }>;

@ApiTags('watch')
@Controller('v1/watch')
export class WatchController {
  constructor(private readonly hub: WatchHub) {}

  @Get(':namespace')
  @SignedIn()
  @Linearizable()
  @Direct()
  @ApiOperation({
    summary: 'Follow config and services as server-sent events',
    description: 'Needs `config:read` within each prefix, and `service:read` on each service.',
  })
  @ApiInput({ path: NamespacePath, query: WatchQuery, headers: WatchHeaders })
  @ApiProduces('text/event-stream')
  @ApiOkResponse({ standardSchema: WatchEvent, description: "Each event's data is one of these" })
  watch(request: WatchRequest, reply: FastifyReply): void {
    const query = validate(WatchQuery, request.query);
    const subscription = {
      interest: new Interest(request.params.namespace, query, request.caller),
      stale: isFlagSet(query.stale),
      lastEventId: request.headers['last-event-id'],
    };
    this.hub.admit(subscription);

    const response = reply.headers(STREAM_HEADERS).hijack().raw;
    response.removeHeader('transfer-encoding');
    response.writeHead(200, reply.getHeaders() as Record<string, string>).flushHeaders();
    // The client may have left while the guard waited for the leader, and then there will be no `close` event.
    if (request.method === 'HEAD' || request.socket.destroyed) response.end();
    else this.hub.open(subscription, response);
  }
}
