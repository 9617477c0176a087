import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { anyPart, BasicAuth, Linearizable, Requires } from '../auth/index.js';
import type { KeyRequest } from '../config/config.controller.js';
import { MEDIA_TYPES } from '../config/formats.js';
import { ApiInput } from '../http/api-input.js';
import { isFlagSet } from '../http/common.schemas.js';
import { Direct, validate } from '../http/index.js';
import { SpringConfig, type SpringAnswer } from './spring-config.js';
import { parseSpringPath } from './spring-path.js';
import { SpringQuery, SpringRoute } from './spring.schemas.js';

/** A client that asks for this takes each value with its origin. */
const VERSION_2 = 'application/vnd.spring-cloud.config-server.v2+json';

@ApiTags('spring')
@Controller('spring')
export class SpringController {
  constructor(private readonly config: SpringConfig) {}

  @Get(':namespace/*')
  @Requires('config:read', anyPart)
  @BasicAuth()
  @Linearizable({ orStale: true })
  @Direct()
  @ApiOperation({ summary: "Read a namespace's config as from Spring Cloud Config Server" })
  @ApiInput({ path: SpringRoute, query: SpringQuery })
  @ApiOkResponse({ description: 'An environment, a merged view or a file' })
  async read(request: KeyRequest, reply: FastifyReply): Promise<Buffer> {
    const { mediaType, body } = await this.answer(request);
    reply.type(mediaType);
    return body;
  }

  private answer({ params, query, headers: { accept }, caller }: KeyRequest): Promise<SpringAnswer> {
    const { resolvePlaceholders, useDefaultLabel } = validate(SpringQuery, query);
    const asked = parseSpringPath(params['*'], isFlagSet(useDefaultLabel));
    const application = { namespace: params.namespace, applications: asked.applications, profiles: asked.profiles };
    switch (asked.kind) {
      case 'environment':
        return this.config.environment(application, asked.label, accept?.includes(VERSION_2) ?? false, caller);
      case 'merged':
        return this.config.merged(application, asked.format, resolvePlaceholders, caller);
      case 'file':
        return this.config.file(application, asked.path, resolvePlaceholders && accept !== MEDIA_TYPES.binary, caller);
    }
  }
}
