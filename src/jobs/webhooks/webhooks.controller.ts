import { applyDecorators, Body, Controller, Delete, Get, HttpCode, Param, Patch, Post, Query } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import type { ZodType } from 'zod';
import { anyPart, CurrentCaller, Linearizable, Requires, type Caller } from '../../auth/index.js';
import { Webhooks } from './webhooks.js';
import {
  DeliveryList,
  DeliveryQuery,
  NewWebhook,
  Queued,
  Rotation,
  WebhookChange,
  WebhookId,
  WebhookList,
  WebhookView,
  WebhookWithSecret,
} from './webhooks.schemas.js';

/** The webhook's own namespace is checked once it is read, and for that, writes too wait for the latest state. */
const Manages = (summary: string, status: number, standardSchema?: ZodType): MethodDecorator =>
  applyDecorators(
    Requires('webhooks:manage', anyPart),
    Linearizable(),
    HttpCode(status),
    ApiOperation({ summary }),
    ApiResponse({ status, standardSchema }),
  );

const Id = (): ParameterDecorator => Param('id', { schema: WebhookId });

@ApiTags('webhooks')
@Controller('v1/webhooks')
export class WebhooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Get()
  @Manages('List the webhooks that the caller may manage', 200, WebhookList)
  list(@CurrentCaller() caller: Caller): WebhookList {
    return this.webhooks.list(caller);
  }

  @Post()
  @Manages('Create a webhook', 201, WebhookWithSecret)
  create(@CurrentCaller() caller: Caller, @Body({ schema: NewWebhook }) body: NewWebhook): Promise<WebhookWithSecret> {
    return this.webhooks.create(caller, body);
  }

  @Get(':id')
  @Manages('Read a webhook', 200, WebhookView)
  get(@CurrentCaller() caller: Caller, @Id() id: string): WebhookView {
    return this.webhooks.get(caller, id);
  }

  @Patch(':id')
  @Manages('Change, pause or resume a webhook', 200, WebhookView)
  change(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Body({ schema: WebhookChange }) body: WebhookChange,
  ): Promise<WebhookView> {
    return this.webhooks.change(caller, id, body);
  }

  @Delete(':id')
  @Manages('Delete a webhook with its pending deliveries and its log', 204)
  remove(@CurrentCaller() caller: Caller, @Id() id: string): Promise<void> {
    return this.webhooks.remove(caller, id);
  }

  @Post(':id/rotate-secret')
  @Manages('Replace the signing secret', 200, WebhookWithSecret)
  rotate(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Body({ schema: Rotation }) body: Rotation,
  ): Promise<WebhookWithSecret> {
    return this.webhooks.rotate(caller, id, body);
  }

  @Post(':id/test')
  @Manages('Send a test event', 202, Queued)
  test(@CurrentCaller() caller: Caller, @Id() id: string): Promise<Queued> {
    return this.webhooks.test(caller, id);
  }

  @Get(':id/deliveries')
  @Manages('Read the pending deliveries and the delivery log', 200, DeliveryList)
  deliveries(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Query({ schema: DeliveryQuery }) query: DeliveryQuery,
  ): DeliveryList {
    return this.webhooks.deliveries(caller, id, query);
  }

  @Post(':id/deliveries/:delivery/redeliver')
  @Manages('Send a logged or pending delivery again, now', 202, Queued)
  redeliver(@CurrentCaller() caller: Caller, @Id() id: string, @Param('delivery') delivery: string): Promise<Queued> {
    return this.webhooks.redeliver(caller, id, delivery);
  }

  @Delete(':id/deliveries/:delivery')
  @Manages('Give up a pending delivery, so that those behind it go on', 204)
  giveUp(@CurrentCaller() caller: Caller, @Id() id: string, @Param('delivery') delivery: string): Promise<void> {
    return this.webhooks.giveUp(caller, id, delivery);
  }
}
