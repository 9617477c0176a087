import { Controller, Get, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { clusterIdOf, Public, Requires } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet, ReadQuery } from '../http/common.schemas.js';
import { ClusterReport } from './cluster-report.js';
import { Cluster, Health } from './cluster.schemas.js';

@ApiTags('cluster')
@Controller()
export class ClusterController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly report: ClusterReport,
  ) {}

  @Get('healthz')
  @Public()
  @ApiOperation({ summary: 'Whether the process runs', security: [] })
  @ApiOkResponse({ standardSchema: Health })
  health(): Health {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Public()
  @ApiOperation({ summary: 'Whether a write would succeed, or with `stale` a stale read', security: [] })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: Health })
  async readiness(@Query('stale') stale: string | undefined): Promise<Health> {
    if (!isFlagSet(stale)) {
      await this.store.confirm();
      const { refusal } = this.store.status;
      if (refusal) throw new Problem('unavailable', `Writes are refused: ${refusal}`);
    }
    if (!clusterIdOf(this.store.tree))
      throw new Problem('unavailable', "This member does not hold the cluster's data yet");
    return { status: 'ok' };
  }

  @Get('v1/cluster')
  @Requires('cluster:read')
  @ApiOperation({ summary: 'The members, with the role and revision of each' })
  @ApiOkResponse({ standardSchema: Cluster })
  cluster(): Promise<Cluster> {
    return this.report.gather();
  }
}
