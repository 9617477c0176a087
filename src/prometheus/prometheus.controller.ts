import { Controller, Get, Param, Query, StreamableFile } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { anyPart, BasicAuth, CurrentCaller, Linearizable, Requires, type Caller } from '../auth/index.js';
import { TargetGroup, TargetQuery } from './prometheus.schemas.js';
import { Targets } from './targets.js';

@ApiTags('registry')
@Controller('v1/prometheus/:namespace')
export class PrometheusController {
  constructor(private readonly targets: Targets) {}

  @Get()
  @Requires('service:read', anyPart)
  @BasicAuth()
  @Linearizable({ orStale: true })
  @ApiOperation({ summary: "List instances for Prometheus's HTTP service discovery" })
  @ApiOkResponse({ standardSchema: z.array(TargetGroup) })
  list(
    @Param('namespace') namespace: string,
    @Query({ schema: TargetQuery }) query: TargetQuery,
    @CurrentCaller() caller: Caller,
  ): StreamableFile {
    return new StreamableFile(this.targets.json(namespace, query, caller), { type: 'application/json' });
  }
}
