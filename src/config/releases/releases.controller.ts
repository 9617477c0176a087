import { Body, Controller, Delete, Get, HttpCode, Param, Patch, Post, Query } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, named, Requires, type Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery } from '../../http/common.schemas.js';
import { Direct, validate } from '../../http/index.js';
import { declareRoute } from '../../http/route.js';
import { Secrets } from '../../secrets/secrets.js';
import { MEDIA_TYPES } from '../formats.js';
import { CHANGE_BODY_BYTES_MAX, Diff, ProposalDiffQuery } from './changes.schemas.js';
import { Differ } from './differ.js';
import { ReleaseReader } from './release-reader.js';
import { Releases } from './releases.js';
import {
  Approval,
  Release,
  ReleaseEdit,
  ReleaseKeyPath,
  ReleaseListQuery,
  ReleasePage,
  ReleasePath,
} from './releases.schemas.js';

type KeyRequest = FastifyRequest<{ Params: ReleasePath & { '*': string } }>;

/** Each route needs its permission on all of the release's keys. */
@ApiTags('config releases')
@Controller('v1/config-releases/:namespace')
export class ReleasesController {
  constructor(
    private readonly reader: ReleaseReader,
    private readonly releases: Releases,
    private readonly differ: Differ,
    private readonly secrets: Secrets,
  ) {}

  @Get()
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List drafts and scheduled releases, and those that ended lately' })
  @ApiOkResponse({ standardSchema: ReleasePage })
  list(
    @Param('namespace') namespace: string,
    @Query({ schema: ReleaseListQuery }) query: ReleaseListQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<ReleasePage> {
    return this.reader.list(namespace, query, caller);
  }

  @Get(':id')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Show a release, and what it proposes' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: Release })
  view(@Param({ schema: ReleasePath }) path: ReleasePath, @CurrentCaller() caller: Caller): Release {
    return this.reader.view(path, caller);
  }

  @Get(':id/values/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Read a value that a release proposes' })
  @ApiInput({ path: ReleaseKeyPath, query: ReadQuery })
  @ApiProduces('*/*')
  @ApiOkResponse({ schema: { type: 'string', format: 'binary' } })
  value({ params, caller }: KeyRequest, reply: FastifyReply): Buffer {
    const { value, format, secret } = this.reader.value(params, params['*']);
    if (value === null) throw new Problem('not-found', `The release deletes "${params['*']}"`);
    const shown = this.secrets.reveal(caller, { namespace: params.namespace, key: params['*'] }, { value, secret });
    reply.header('zabra-format', format).type(MEDIA_TYPES[format]);
    return shown;
  }

  @Get(':id/diff/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Compare a value that a release proposes with its base version' })
  @ApiInput({ path: ReleaseKeyPath, query: ProposalDiffQuery })
  @ApiOkResponse({ standardSchema: Diff })
  diff({ params, query, caller }: KeyRequest): Promise<Diff> {
    const key = params['*'];
    return this.differ.ofProposal(
      { namespace: params.namespace, key },
      this.reader.value(params, key),
      validate(ProposalDiffQuery, query),
      caller,
    );
  }

  @Patch(':id')
  @Requires('config:write', anyPart)
  @Linearizable()
  @declareRoute({ bodyBytesMax: CHANGE_BODY_BYTES_MAX })
  @ApiOperation({ summary: 'Edit a release, which voids its approval' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Release })
  async edit(
    @Param({ schema: ReleasePath }) path: ReleasePath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @Body({ schema: ReleaseEdit }) edit: ReleaseEdit,
    @CurrentCaller() caller: Caller,
  ): Promise<Release> {
    await this.releases.edit(path, edit, caller);
    return this.reader.view(path, caller);
  }

  @Post(':id/approve')
  @HttpCode(200)
  @Requires('config:approve', anyPart)
  @Linearizable()
  @ApiOperation({ summary: "Approve another person's draft, which is then released at once or at its time" })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Release })
  async approve(
    @Param({ schema: ReleasePath }) path: ReleasePath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @Body({ schema: Approval }) { edition }: Approval,
    @CurrentCaller() caller: Caller,
  ): Promise<Release> {
    await this.releases.approve(path, edition, caller);
    return this.reader.view(path, caller);
  }

  @Post(':id/reject')
  @HttpCode(200)
  @Requires('config:approve', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Reject a draft or a scheduled release' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Release })
  async reject(
    @Param({ schema: ReleasePath }) path: ReleasePath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @CurrentCaller() caller: Caller,
  ): Promise<Release> {
    await this.releases.end(path, 'rejected', caller);
    return this.reader.view(path, caller);
  }

  @Delete(':id')
  @Requires('config:write', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'Cancel a draft or a scheduled release' })
  @ApiInput({ headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Release })
  async cancel(
    @Param({ schema: ReleasePath }) path: ReleasePath,
    @Query({ schema: WriteQuery }) _query: unknown,
    @CurrentCaller() caller: Caller,
  ): Promise<Release> {
    await this.releases.end(path, 'cancelled', caller);
    return this.reader.view(path, caller);
  }
}
