import { Module } from '@nestjs/common';
import { Dispatcher } from './dispatcher.js';
import { JobDesk } from './job-desk.js';
import { JobsController } from './jobs.controller.js';
import { Collector } from './webhooks/collector.js';
import { Deliveries } from './webhooks/deliveries.js';
import { WebhookCommands } from './webhooks/webhook-commands.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';
import { Webhooks } from './webhooks/webhooks.js';

@Module({
  controllers: [JobsController, WebhooksController],
  providers: [JobDesk, Dispatcher, Deliveries, Collector, WebhookCommands, Webhooks],
  exports: [JobDesk],
})
export class JobsModule {}
