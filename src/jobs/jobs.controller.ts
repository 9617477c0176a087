import { Body, Controller, Get, HttpCode, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { CurrentCaller, Linearizable, Requires, type Caller } from '../auth/index.js';
import { Dispatcher } from './dispatcher.js';
import { JobDesk } from './job-desk.js';
import { Claims, JobsStatus, Results, Tasks } from './jobs.schemas.js';

/** What `zabra worker` calls. */
@ApiTags('jobs')
@Controller('v1/jobs')
export class JobsController {
  constructor(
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

  @Post('claims')
  @HttpCode(200)
  @Requires('jobs:run')
  @Linearizable()
  @ApiOperation({ summary: 'Get the task of each run' })
  @ApiOkResponse({ standardSchema: Tasks })
  async claim(@Body({ schema: Claims }) { runs }: Claims): Promise<Tasks> {
    return { tasks: await Promise.all(runs.map((run) => this.desk.claim(run))) };
  }

  @Post('results')
  @HttpCode(204)
  @Requires('jobs:run')
  @ApiOperation({ summary: 'Commit the outcome of each run; a repeat changes nothing' })
  async finish(@Body({ schema: Results }) { results }: Results, @CurrentCaller() { origin }: Caller): Promise<void> {
    await Promise.all(results.map(({ run, outcome }) => this.desk.finish(run, outcome, origin)));
  }
}
