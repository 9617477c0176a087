import { Controller, Delete, Post, Put } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { named, Requires } from '../auth/index.js';
import { conditionOf, requireCondition } from '../config/conditions.js';
import { ConfigReader } from '../config/config-reader.js';
import { ConfigWriter } from '../config/config-writer.js';
import { ConditionHeaders, KeyPath, ReleaseQuery, type ConfigFormat, type Outcome } from '../config/config.schemas.js';
import { answer, ApiOutcome, releaseOptionsOf } from '../config/outcomes.js';
import { ZnodeStore } from '../core/znode-store.js';
import { ApiInput } from '../http/api-input.js';
import { Direct, validate } from '../http/index.js';
import { Erasures } from './erasures.js';
import { Erased, ErasureQuery } from './secrets.schemas.js';

type KeyRequest = FastifyRequest<{ Params: { namespace: string; '*': string } }>;

/** What can be done to one config key. */
@ApiTags('secrets')
@Controller('v1')
export class SecretKeysController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly reader: ConfigReader,
    private readonly writer: ConfigWriter,
    private readonly erasures: Erasures,
  ) {}

  @Put('config-secrecy/:namespace/*')
  @Requires('config:write', named('*'))
  @Direct()
  @ApiOperation({ summary: 'Mark a key secret: seal its value as a new version, and mask the earlier ones' })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: ConditionHeaders })
  @ApiOutcome()
  mark(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    return this.republish(request, reply, true);
  }

  @Delete('config-secrecy/:namespace/*')
  @Requires('config:write', named('*'))
  @Direct()
  @ApiOperation({ summary: 'Clear the mark and publish the value in the open, which also takes `secrets:read`' })
  @ApiInput({ path: KeyPath, query: ReleaseQuery, headers: ConditionHeaders })
  @ApiOutcome()
  clear(request: KeyRequest, reply: FastifyReply): Promise<Outcome> {
    return this.republish(request, reply, false);
  }

  @Post('config-erasure/:namespace/*')
  @Requires('secrets:manage', named('*'))
  @Direct()
  @ApiOperation({ summary: "Erase earlier values of a key from every member's files, for good" })
  @ApiInput({ path: KeyPath, query: ErasureQuery })
  @ApiOkResponse({ standardSchema: Erased })
  erase({ params, query, caller }: KeyRequest): Promise<Erased> {
    const { version } = validate(ErasureQuery, query);
    return this.erasures.erase({ namespace: params.namespace, key: params['*'], version }, caller.origin);
  }

  private async republish(request: KeyRequest, reply: FastifyReply, secret: boolean): Promise<Outcome> {
    const { namespace, '*': key } = request.params;
    const options = releaseOptionsOf(validate(ReleaseQuery, request.query));
    await this.store.confirm();
    const { version, revision, format, value, secret: isSecret = false } = this.reader.live({ namespace, key });
    if (isSecret === secret) return { status: 'published', revision: String(revision), versions: [] };
    requireCondition(conditionOf(request.headers), key, version);
    const source = { namespace, key, version };
    const edit = { key, value, format: format as ConfigFormat, secret, source, match: [version] };
    return answer(reply, await this.writer.change(namespace, [edit], request.caller, options));
  }
}
