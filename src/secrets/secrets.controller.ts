import { Controller, Get, HttpCode, Post, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { CurrentCaller, Linearizable, Requires, type Caller } from '../auth/index.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet, WriteQuery } from '../http/common.schemas.js';
import { KeyRotation } from './key-rotation.js';
import { MemberReports } from './member-reports.js';
import { MasterRotationQuery, SecretsStatus } from './secrets.schemas.js';

@ApiTags('secrets')
@Controller('v1/secrets')
export class SecretsController {
  constructor(
    private readonly reports: MemberReports,
    private readonly rotation: KeyRotation,
  ) {}

  @Get()
  @Requires('secrets:manage')
  @Linearizable()
  @ApiOperation({ summary: 'Show the keys in use, and for each member its master keys and whether it has erased' })
  @ApiOkResponse({ standardSchema: SecretsStatus })
  status(): Promise<SecretsStatus> {
    return this.reports.status();
  }

  @Post('rotate-data-key')
  @Requires('secrets:manage')
  @HttpCode(200)
  @ApiOperation({ summary: 'Seal new values with a new data key' })
  @ApiInput({ query: WriteQuery })
  @ApiOkResponse({ standardSchema: SecretsStatus })
  async rotateDataKey(@CurrentCaller() { origin }: Caller): Promise<SecretsStatus> {
    await this.rotation.dataKey(origin);
    return this.reports.status();
  }

  @Post('rotate-master-key')
  @Requires('secrets:manage')
  @HttpCode(200)
  @ApiOperation({ summary: "Change to the last master key in this member's file, and to a new data key" })
  @ApiOkResponse({ standardSchema: SecretsStatus })
  async rotateMasterKey(
    @Query({ schema: MasterRotationQuery }) { force }: MasterRotationQuery,
    @CurrentCaller() { origin }: Caller,
  ): Promise<SecretsStatus> {
    await this.rotation.masterKey(origin, isFlagSet(force));
    return this.reports.status();
  }
}
