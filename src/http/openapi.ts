import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { manifest } from '../manifest.js';

async function describe(application: NestFastifyApplication): Promise<string> {
  const { DocumentBuilder, SwaggerModule } = await import('@nestjs/swagger');
  const { version, description } = manifest;
  const head = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Zabra')
    .setDescription(description)
    .setVersion(version)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API token' })
    .addSecurityRequirements('bearer')
    .build();
  return JSON.stringify(SwaggerModule.createDocument(application, head));
}

/** The document is built when first asked for, which keeps it out of every start. */
export function serveOpenApi(application: NestFastifyApplication, fastify: FastifyInstance): void {
  let document: Promise<string> | undefined;
  fastify.get('/v1/openapi.json', { config: { access: 'signed-in' } }, async (_request, reply) =>
    reply.type('application/json').send(await (document ??= describe(application))),
  );
}
