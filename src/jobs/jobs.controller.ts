import { Body, Controller, Get, HttpCode, Param, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Linearizable, Requires } from '../auth/index.js';
import { ZnodeStore } from '../core/znode-store.js';
import { Dispatcher } from './dispatcher.js';
import { JobDesk } from './job-desk.js';
import { RUN_ID } from './job.js';
import { Claim, JobsStatus, RunResult } from './jobs.schemas.js';

const Run = z.string().regex(RUN_ID, 'must name a run of a job');

/** What `zabra worker` calls. */
@ApiTags('jobs')
@Controller('v1/jobs')
export class JobsController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly dispatcher: Dispatcher,
    private readonly desk: JobDesk,
  ) {}

  @Get()
  @Requires('jobs:run')
  @Linearizable()
  @ApiOperation({ summary: 'Where jobs run, and how many are pending' })
  @ApiOkResponse({ standardSchema: JobsStatus })
  status(): JobsStatus {
    return this.dispatcher.status();
  }

  @Post(':run/claim')
  @HttpCode(200)
  @Requires('jobs:run')
  @ApiOperation({ summary: 'Get the task of a run' })
  @ApiOkResponse({ standardSchema: Claim })
  async claim(@Param('run', { schema: Run }) run: string): Promise<Claim> {
    await this.store.confirm();
    return { task: await this.desk.claim(run) };
  }

  @Post(':run/result')
  @HttpCode(204)
  @Requires('jobs:run')
  @ApiOperation({ summary: 'Commit the outcome of a run; a repeat changes nothing' })
  finish(
    @Param('run', { schema: Run }) run: string,
    @Body({ schema: RunResult }) { outcome }: RunResult,
  ): Promise<void> {
    return this.desk.finish(run, outcome);
  }
}
