import { Controller, Delete, Get, Put } from '@nestjs/common';
import { ApiBody, ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { NO_BYTES } from '#base';
import { Linearizable, named, Requires } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery } from '../../http/common.schemas.js';
import { BytesBody, Direct, validate } from '../../http/index.js';
import { Secrets } from '../../secrets/secrets.js';
import { WorkerPool } from '../../workers/worker-pool.js';
import { conditionOf, etagOf } from '../conditions.js';
import { refOf, type KeyRequest } from '../config.controller.js';
import { ConfigReader } from '../config-reader.js';
import {
  ConditionHeaders,
  KeyPath,
  ReleaseQuery,
  ValueQuery,
  type ConfigFormat,
  type Outcome,
} from '../config.schemas.js';
import { answer, ApiOutcome, releaseOptionsOf } from '../outcomes.js';
import { ParsedValue, SCHEMA_BYTES_MAX } from './formats.schemas.js';
import { KeySchemas } from './key-schemas.js';
import { withJsonMember } from './json-bytes.js';

const JSON_SCHEMA = { schema: { type: 'object' }, description: 'A JSON Schema: 2020-12, 2019-09 or draft-07' };

@ApiTags('config')
@Controller('v1')
export class FormatsController {
  constructor(
    private readonly reader: ConfigReader,
    private readonly schemas: KeySchemas,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
  ) {}

  @Get('config-parsed/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "Read a key's value as JSON, whatever its format" })
  @ApiInput({ path: KeyPath, query: ValueQuery })
  @ApiOkResponse({ standardSchema: ParsedValue })
  async parsed(request: KeyRequest, reply: FastifyReply): Promise<Buffer> {
    const [ref, query] = [refOf(request), validate(ValueQuery, request.query)];
    const state = query.version === undefined ? this.reader.live(ref) : await this.reader.atVersion(ref, query.version);
    const { version, revision, secret } = state;
    const format = state.format as ConfigFormat;
    const content = { key: ref.key, format, secret, value: this.secrets.reveal(request.caller, ref, state) };
    const documents = await this.pool.run('viewValue', content, { subject: `Parsing "${ref.key}"` });
    reply.header('etag', etagOf(version)).type('application/json');
    return withJsonMember({ version, revision: String(revision), format }, 'documents', documents);
  }

  @Get('config-schemas/:namespace/*')
  @Requires('config:read', named('*'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "Read a key's schema" })
  @ApiInput({ path: KeyPath, query: ReadQuery })
  @ApiOkResponse(JSON_SCHEMA)
  schema(request: KeyRequest, reply: FastifyReply): Buffer {
    validate(ReadQuery, request.query);
    const { schema, version } = this.schemas.read(refOf(request));
    reply.header('etag', etagOf(version)).type('application/schema+json');
    return schema;
  }

  @Put('config-schemas/:namespace/*')
  @Requires('config:write', named('*'))
  @BytesBody(SCHEMA_BYTES_MAX)
  @Direct()
  @ApiOperation({ summary: "Set the schema that a key's present value and all later ones must fit" })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: ConditionHeaders })
  @ApiBody(JSON_SCHEMA)
  @ApiOutcome()
  async setSchema(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    const { body = NO_BYTES, headers, caller, query } = request;
    const options = releaseOptionsOf(validate(ReleaseQuery, query));
    return answer(reply, await this.schemas.set(refOf(request), body, conditionOf(headers), caller, options));
  }

  @Delete('config-schemas/:namespace/*')
  @Requires('config:write', named('*'))
  @Direct()
  @ApiOperation({ summary: "Remove a key's schema" })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: ConditionHeaders })
  @ApiOutcome()
  async removeSchema(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    const { headers, caller, query } = request;
    const options = releaseOptionsOf(validate(ReleaseQuery, query));
    return answer(reply, await this.schemas.remove(refOf(request), conditionOf(headers), caller, options));
  }
}
