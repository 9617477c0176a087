import { Controller, Get, Post } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiOkResponse, ApiOperation, ApiProduces, ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { NO_BYTES } from '#base';
import { anyPart, Linearizable, Requires } from '../auth/index.js';
import { MEDIA_TYPES } from '../config/formats.js';
import { NamespacePath } from '../config/namespaces.schemas.js';
import { answer, ApiOutcome } from '../config/outcomes.js';
import { ApiInput } from '../http/api-input.js';
import { BytesBody, Direct, validate } from '../http/index.js';
import { Exporter } from './exporter.js';
import { Importer } from './importer.js';
import { ExportQuery, IMPORT_BYTES_MAX, ImportQuery, ImportReport } from './transfer.schemas.js';

type TransferRequest = FastifyRequest<{ Params: { namespace: string }; Body: Buffer | undefined }>;

const FILE = { schema: { type: 'string', format: 'binary' } };
const FILE_TYPES = { ...MEDIA_TYPES, zip: 'application/zip', env: MEDIA_TYPES.text };

@ApiTags('config')
@Controller('v1')
export class TransferController {
  constructor(
    private readonly importer: Importer,
    private readonly exporter: Exporter,
  ) {}

  @Post('config-import/:namespace')
  @Requires('config:write', anyPart)
  @BytesBody(IMPORT_BYTES_MAX)
  @Direct()
  @ApiOperation({ summary: 'Import a file as one change, all or nothing' })
  @ApiInput({ path: NamespacePath, query: ImportQuery })
  @ApiConsumes('*/*')
  @ApiBody({ ...FILE, description: `At most ${IMPORT_BYTES_MAX} bytes` })
  @ApiOutcome(ImportReport)
  async import({ params, body, query, caller }: TransferRequest, reply: FastifyReply): Promise<ImportReport> {
    const report = await this.importer.import(params.namespace, body ?? NO_BYTES, validate(ImportQuery, query), caller);
    return answer(reply, report);
  }

  @Get('config-export/:namespace')
  @Requires('config:read', anyPart)
  @Linearizable()
  @Direct()
  @ApiOperation({ summary: 'Export the keys that the caller may read' })
  @ApiInput({ path: NamespacePath, query: ExportQuery })
  @ApiProduces('*/*')
  @ApiOkResponse({ ...FILE, description: '`Zabra-Secrets-Left-Out` counts the secrets that it lacks.' })
  async export({ params: { namespace }, query, caller }: TransferRequest, reply: FastifyReply): Promise<Buffer> {
    const wanted = validate(ExportQuery, query);
    const { bytes, revision, secretsLeftOut } = await this.exporter.export(namespace, wanted, caller);
    reply.type(FILE_TYPES[wanted.as]).headers({
      // The namespace exists, so its name is a plain one.
      'content-disposition': `attachment; filename="${namespace}.${wanted.as}"`,
      'zabra-revision': revision,
      'zabra-secrets-left-out': secretsLeftOut,
    });
    return bytes;
  }
}
