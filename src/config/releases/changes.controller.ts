import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, named, Requires, type Caller } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { isFlagSet, ReadQuery, WriteHeaders } from '../../http/common.schemas.js';
import { Direct, validate } from '../../http/index.js';
import { declareRoute } from '../../http/route.js';
import { conditionOf } from '../conditions.js';
import { ConfigWriter } from '../config-writer.js';
import { refOf, type KeyRequest } from '../config.controller.js';
import { ConditionHeaders, KeyPath, ReleaseQuery, type Outcome } from '../config.schemas.js';
import { answer, ApiOutcome, releaseOptionsOf } from '../outcomes.js';
import {
  CHANGE_BODY_BYTES_MAX,
  ChangePath,
  ChangeRollbackQuery,
  ChangeSet,
  ChangeView,
  ComparePage,
  CompareQuery,
  Diff,
  DiffQuery,
  Promotion,
  RollbackQuery,
  SearchPage,
  SearchQuery,
} from './changes.schemas.js';
import { Copier } from './copier.js';
import { Differ } from './differ.js';
import { editOf } from './key-edits.js';
import { KeySearch } from './key-search.js';

@ApiTags('config releases')
@Controller('v1')
export class ChangesController {
  constructor(
    private readonly writer: ConfigWriter,
    private readonly copier: Copier,
    private readonly differ: Differ,
    private readonly search: KeySearch,
  ) {}

  @Post('config-changes/:namespace')
  @Requires('config:write', anyPart)
  @declareRoute({ bodyBytesMax: CHANGE_BODY_BYTES_MAX })
  @ApiOperation({ summary: 'Set and delete many keys as one change, or start a canary' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async change(
    @Param('namespace') namespace: string,
    @Query({ schema: ReleaseQuery }) query: ReleaseQuery,
    @Body({ schema: ChangeSet }) { edits, canary }: ChangeSet,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    const options = { ...releaseOptionsOf(query), canary };
    return answer(reply, await this.writer.change(namespace, edits.map(editOf), caller, options));
  }

  @Get('config-changes/:namespace/:revision')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the versions that one change made' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: ChangeView })
  versions(@Param({ schema: ChangePath }) path: ChangePath, @CurrentCaller() caller: Caller): Promise<ChangeView> {
    return this.copier.change(path, caller);
  }

  @Post('config-changes/:namespace/:revision/rollback')
  @Requires('config:write', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Undo a change: put back what it replaced or deleted, and delete what it created' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async rollBackChange(
    @Param({ schema: ChangePath }) path: ChangePath,
    @Query({ schema: ChangeRollbackQuery }) query: ChangeRollbackQuery,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    const force = isFlagSet(query.force);
    return answer(reply, await this.copier.rollBackChange(path, force, caller, releaseOptionsOf(query)));
  }

  @Post('config-rollback/:namespace/*')
  @Requires('config:write', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "Publish an earlier version's value and format as the next version" })
  @ApiInput({ path: KeyPath, query: RollbackQuery, headers: ConditionHeaders })
  @ApiOutcome()
  async rollBackKey(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    const query = validate(RollbackQuery, request.query);
    const [source, condition] = [{ ...refOf(request), version: query.version }, conditionOf(request.headers)];
    return answer(reply, await this.copier.rollBackKey(source, condition, request.caller, releaseOptionsOf(query)));
  }

  @Post('config-restore/:namespace/*')
  @Requires('config:write', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Bring a deleted key back as it last was' })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: WriteHeaders })
  @ApiOutcome()
  async restore(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    const options = releaseOptionsOf(validate(ReleaseQuery, request.query));
    return answer(reply, await this.copier.restore(refOf(request), request.caller, options));
  }

  @Post('config-promote/:namespace')
  @Requires('config:write', anyPart)
  @Linearizable()
  @declareRoute({ bodyBytesMax: CHANGE_BODY_BYTES_MAX })
  @ApiOperation({ summary: 'Copy chosen keys from another namespace, as one change' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOutcome()
  async promote(
    @Param('namespace') namespace: string,
    @Query({ schema: ReleaseQuery }) query: ReleaseQuery,
    @Body({ schema: Promotion }) promotion: Promotion,
    @CurrentCaller() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Outcome> {
    return answer(reply, await this.copier.promote(namespace, promotion, caller, releaseOptionsOf(query)));
  }

  @Get('config-diff/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Compare two versions of a key, or the key in two namespaces' })
  @ApiInput({ path: KeyPath, query: DiffQuery })
  @ApiOkResponse({ standardSchema: Diff })
  diff(request: KeyRequest): Promise<Diff> {
    return this.differ.ofVersions(refOf(request), validate(DiffQuery, request.query), request.caller);
  }

  @Get('config-search/:namespace')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Find the keys whose values hold a text; secrets are not searched' })
  @ApiOkResponse({ standardSchema: SearchPage })
  find(
    @Param('namespace') namespace: string,
    @Query({ schema: SearchQuery }) query: SearchQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<SearchPage> {
    return this.search.byContent(namespace, query, caller);
  }

  @Get('config-compare/:namespace')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the keys in which two namespaces differ' })
  @ApiOkResponse({ standardSchema: ComparePage })
  compare(
    @Param('namespace') namespace: string,
    @Query({ schema: CompareQuery }) query: CompareQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<ComparePage> {
    return this.search.compare(namespace, query, caller);
  }
}
