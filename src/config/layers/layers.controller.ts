import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Linearizable, named, Requires } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { Direct, validate } from '../../http/index.js';
import { clientOf } from '../client-query.js';
import { withJsonMembers } from '../formats/json-bytes.js';
import { ApplicationPath, ResolvedHeaders, ResolvedQuery, ResolvedSettings } from './layers.schemas.js';
import { Resolver } from './resolver.js';

@ApiTags('config')
@Controller('v1/config-resolved')
export class LayersController {
  constructor(private readonly resolver: Resolver) {}

  @Get(':namespace/:application')
  @Requires('config:read', named('application'))
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: "Read an application's settings, merged from its layers" })
  @ApiInput({ path: ApplicationPath, query: ResolvedQuery, headers: ResolvedHeaders })
  @ApiOkResponse({ standardSchema: ResolvedSettings })
  async settings(
    { params, query, headers, caller }: FastifyRequest,
    reply: FastifyReply,
  ): Promise<Buffer | FastifyReply> {
    const { namespace, application } = validate(ApplicationPath, params);
    const asked = validate(ResolvedQuery, query);
    const choice = { namespace, applications: [application], profiles: asked.profiles };
    const { resolver } = this;
    const { revision, tag, body } = await resolver.resolve(
      choice,
      resolver.settingsView,
      caller,
      clientOf(asked, caller),
    );
    // Weak, because the revision moves on while the settings stay the same.
    reply.header('etag', `W/"${tag}"`);
    if (headers['if-none-match']?.includes(tag)) return reply.code(304).send();
    reply.type('application/json');
    return withJsonMembers({ revision: String(revision) }, body);
  }
}
