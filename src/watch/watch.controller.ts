import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Linearizable, SignedIn } from '../auth/index.js';
import { NamespacePath } from '../config/namespaces.schemas.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet } from '../http/common.schemas.js';
import { Direct, validate } from '../http/index.js';
import { ChangeFeed } from './change-feed.js';
import { Interest } from './interest.js';
import { EventStream } from './outlets/event-stream.js';
import { LongPoll } from './outlets/long-poll.js';
import { WatchHub, type Subscription } from './watch-hub.js';
import { Polled, PollQuery, WatchEvent, WatchHeaders, WatchQuery } from './watch.schemas.js';

const NEEDS =
  'Needs `config:read` on each key and application and within each prefix, and `service:read` on each service.';

type WatchRequest = FastifyRequest<{ Params: NamespacePath; Headers: { 'last-event-id'?: string } }>;

const subscriptionOf = ({ params, headers, caller }: WatchRequest, query: WatchQuery): Subscription => ({
  interest: new Interest(params.namespace, query, caller),
  stale: isFlagSet(query.stale),
  lastEventId: headers['last-event-id'] ?? query.after,
});

@ApiTags('watch')
@Controller('v1/watch')
export class WatchController {
  constructor(
    private readonly hub: WatchHub,
    private readonly feed: ChangeFeed,
  ) {}

  @Get(':namespace')
  @SignedIn()
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Follow config and services as server-sent events', description: NEEDS })
  @ApiInput({ path: NamespacePath, query: WatchQuery, headers: WatchHeaders })
  @ApiProduces('text/event-stream')
  @ApiOkResponse({ standardSchema: WatchEvent, description: "Each event's data is one of these" })
  watch(request: WatchRequest, reply: FastifyReply): void {
    const query = validate(WatchQuery, request.query);
    this.hub.open(subscriptionOf(request, query), new EventStream(reply, this.feed.clusterId));
  }

  @Get(':namespace/poll')
  @SignedIn()
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Wait for the next events', description: NEEDS })
  @ApiInput({ path: NamespacePath, query: PollQuery, headers: WatchHeaders })
  @ApiOkResponse({ standardSchema: Polled })
  poll(request: WatchRequest, reply: FastifyReply): void {
    const query = validate(PollQuery, request.query);
    this.hub.open(subscriptionOf(request, query), new LongPoll(reply, this.feed.clusterId, query.wait * 1000));
  }
}
