import { Body, Controller, Get, HttpCode, Param, Patch, Post, Query, StreamableFile } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import { anyPart, CurrentCaller, Linearizable, Requires, type Caller } from '../../auth/index.js';
import { AuditEntry, AuditExportQuery, AuditPage, AuditQuery, Decimal } from '../audit.schemas.js';
import { Loss } from '../loss.js';
import { Retention } from '../retention.js';
import { HistorySettings, HistorySettingsPatch } from '../settings.schemas.js';
import { Verifier } from '../verifier.js';
import { LossReport, Verdict } from '../verify.schemas.js';
import { AuditReading } from './audit-reading.js';

@ApiTags('Audit')
@Controller('v1/audit')
export class AuditController {
  constructor(
    private readonly reading: AuditReading,
    private readonly retention: Retention,
    private readonly verifier: Verifier,
    private readonly loss: Loss,
  ) {}

  @Get()
  @Requires('audit:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the entries that your grants cover, newest first' })
  @ApiOkResponse({ standardSchema: AuditPage })
  page(@Query({ schema: AuditQuery }) query: AuditQuery, @CurrentCaller() caller: Caller): Promise<AuditPage> {
    return this.reading.page(caller, query);
  }

  @Get('export')
  @Requires('audit:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Download the matching entries with their whole values, newest first' })
  @ApiProduces('application/jsonl', 'text/csv')
  async export(
    @Query({ schema: AuditExportQuery }) query: AuditExportQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<StreamableFile> {
    const { contentType, body } = await this.reading.export(caller, query);
    return new StreamableFile(body, { type: contentType, disposition: `attachment; filename="audit.${query.format}"` });
  }

  @Get('settings')
  @Requires('audit:read')
  @Linearizable()
  @ApiOperation({ summary: 'Show retention and the audited znode paths' })
  @ApiOkResponse({ standardSchema: HistorySettings })
  settings(): HistorySettings {
    return this.retention.settings;
  }

  @Patch('settings')
  @Requires('access:manage')
  @ApiOperation({ summary: 'Change retention or the audited znode paths' })
  @ApiOkResponse({ standardSchema: HistorySettings })
  async configure(
    @Body({ schema: HistorySettingsPatch }) patch: HistorySettingsPatch,
    @CurrentCaller() { origin }: Caller,
  ): Promise<HistorySettings> {
    return (await this.retention.change(patch, origin)).result;
  }

  @Post('verification')
  @Requires('access:manage')
  @HttpCode(200)
  @ApiOperation({ summary: "Check every member's history against the chain and against the others" })
  @ApiOkResponse({ standardSchema: Verdict })
  verify(): Promise<Verdict> {
    return this.verifier.verify();
  }

  @Post('accepted-loss')
  @Requires('access:manage')
  @HttpCode(200)
  @ApiOperation({ summary: 'Give up the parts of history that no member has any more' })
  @ApiOkResponse({ standardSchema: LossReport })
  async acceptLoss(@CurrentCaller() { origin }: Caller): Promise<LossReport> {
    return { lost: await this.loss.accept(origin) };
  }

  @Get(':sequence')
  @Requires('audit:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Show one entry with its whole values' })
  @ApiOkResponse({ standardSchema: AuditEntry })
  entry(
    @Param('sequence', { schema: Decimal }) sequence: string,
    @CurrentCaller() caller: Caller,
  ): Promise<AuditEntry> {
    return this.reading.entry(caller, Number(sequence));
  }
}
