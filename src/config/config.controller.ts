import { Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { NO_BYTES } from '#base';
import { anyPart, CurrentCaller, Linearizable, named, Requires, type Caller } from '../auth/index.js';
import { ApiInput } from '../http/api-input.js';
import { BytesBody, Direct, validate } from '../http/index.js';
import { Secrets } from '../secrets/secrets.js';
import { conditionOf, etagOf, isAmong, requireCondition } from './conditions.js';
import type { KeyState } from './config-index.js';
import { ConfigReader } from './config-reader.js';
import { ConfigWriter } from './config-writer.js';
import {
  ConditionHeaders,
  KeyPage,
  KeyPath,
  KeyQuery,
  Published,
  PublishQuery,
  ReleaseQuery,
  VALUE_BYTES_MAX,
  ValueHeaders,
  ValueQuery,
  VersionPage,
  VersionQuery,
  type ConfigFormat,
  type Outcome,
} from './config.schemas.js';
import type { Edit } from './edits.js';
import { MEDIA_TYPES } from './formats.js';
import type { KeyRef } from './key-names.js';
import { answer, ApiOutcome, releaseOptionsOf } from './outcomes.js';

export type KeyRequest = FastifyRequest<{ Params: { namespace: string; '*': string }; Body: Buffer | undefined }>;

const ANY_BYTES = { schema: { type: 'string', format: 'binary' } };

export const refOf = ({ params }: KeyRequest): KeyRef => ({ namespace: params.namespace, key: params['*'] });

function sendValue(request: KeyRequest, reply: FastifyReply, state: KeyState): FastifyReply {
  const { version, revision, format, value } = state;
  const { match, noneMatch } = conditionOf(request.headers);
  requireCondition({ match }, request.params['*'], version);
  reply.header('etag', etagOf(version)).header('zabra-revision', String(revision)).header('zabra-format', format);
  return isAmong(noneMatch, version)
    ? reply.code(304).send()
    : reply.type(MEDIA_TYPES[format as ConfigFormat]).send(value);
}

@ApiTags('config')
@Controller('v1')
export class ConfigController {
  constructor(
    private readonly reader: ConfigReader,
    private readonly writer: ConfigWriter,
    private readonly secrets: Secrets,
  ) {}

  @Get('config/:namespace')
  @Requires('config:read', anyPart)
  @Linearizable()
  @ApiOperation({ summary: 'List the keys that the caller may read' })
  @ApiOkResponse({ standardSchema: KeyPage })
  keys(
    @Param('namespace') namespace: string,
    @Query({ schema: KeyQuery }) query: KeyQuery,
    @CurrentCaller() caller: Caller,
  ): Promise<KeyPage> {
    return this.reader.keys(namespace, query, caller);
  }

  @Get('config/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "Read a key's value" })
  @ApiInput({ path: KeyPath, query: ValueQuery, headers: ValueHeaders })
  @ApiProduces('*/*')
  @ApiOkResponse({ ...ANY_BYTES, description: 'The bytes as they were stored. `ETag` holds the version.' })
  read(request: KeyRequest, reply: FastifyReply): Promise<unknown> | void {
    const { version } = validate(ValueQuery, request.query);
    if (version === undefined) return void this.send(request, reply, this.reader.live(refOf(request)));
    return this.reader.atVersion(refOf(request), version).then((state) => this.send(request, reply, state));
  }

  @Put('config/:namespace/*')
  @Requires('config:write', named('*'))
  @BytesBody(VALUE_BYTES_MAX)
  @Direct()
  @ApiOperation({ summary: 'Publish a value as the next version of a key' })
  @ApiInput({ path: KeyPath, query: PublishQuery, headers: ConditionHeaders })
  @ApiConsumes('*/*')
  @ApiBody({ ...ANY_BYTES, description: `The value, of at most ${VALUE_BYTES_MAX} bytes` })
  @ApiOutcome(Published)
  publish(request: KeyRequest, reply: FastifyReply): Promise<Published | Outcome> {
    const query = validate(PublishQuery, request.query);
    const { format, description } = query;
    const secret = query.secret === undefined ? undefined : query.secret !== 'false';
    return this.change(request, reply, query, { value: request.body ?? NO_BYTES, format, description, secret });
  }

  @Delete('config/:namespace/*')
  @Requires('config:write', named('*'))
  @Direct()
  @ApiOperation({ summary: 'Delete a key, which takes a version number too' })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: ConditionHeaders })
  @ApiOutcome(Published)
  delete(request: KeyRequest, reply: FastifyReply): Promise<Published | Outcome> {
    return this.change(request, reply, validate(ReleaseQuery, request.query), { value: null });
  }

  @Get('config-versions/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "List a key's versions, deletions included" })
  @ApiInput({ path: KeyPath, query: VersionQuery })
  @ApiOkResponse({ standardSchema: VersionPage })
  versions(request: KeyRequest): Promise<VersionPage> {
    return this.reader.versions(refOf(request), validate(VersionQuery, request.query));
  }

  private send(request: KeyRequest, reply: FastifyReply, state: KeyState): FastifyReply {
    if (!state.secret) return sendValue(request, reply, state);
    const value = this.secrets.reveal(request.caller, refOf(request), state);
    return sendValue(request, reply.header('zabra-secret', 'true'), { ...state, value });
  }

  private async change(
    { params, headers, caller }: KeyRequest,
    reply: FastifyReply,
    query: ReleaseQuery,
    content: Omit<Edit, 'key'>,
  ): Promise<Published | Outcome> {
    const edit = Object.assign(content, conditionOf(headers), { key: params['*'] });
    const outcome = await this.writer.change(params.namespace, [edit], caller, releaseOptionsOf(query));
    if (outcome.status !== 'published') return answer(reply, outcome);
    const { version } = outcome.versions[0]!;
    if (edit.value !== null) reply.header('etag', etagOf(version));
    return { version, revision: outcome.revision };
  }
}
