import { Body, Controller, Delete, Get, Param, Post, Put } from '@nestjs/common';
import { ApiCreatedResponse, ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { anyPart, CurrentCaller, Linearizable, Requires, type Caller } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery, Written } from '../../http/common.schemas.js';
import { Direct, validate } from '../../http/index.js';
import { declareRoute } from '../../http/route.js';
import { Sessions } from './sessions.js';
import {
  SESSION_DRAFT_BYTES_MAX,
  SessionDraft,
  SessionOpened,
  SessionPath,
  SessionRenewed,
  SessionView,
} from './sessions.schemas.js';

@ApiTags('registry')
@Controller('v1/sessions')
export class SessionsController {
  constructor(private readonly sessions: Sessions) {}

  @Post()
  @Requires('service:register', anyPart)
  @declareRoute({ bodyBytesMax: SESSION_DRAFT_BYTES_MAX })
  @ApiOperation({ summary: 'Open a session, by which many instances can live' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiCreatedResponse({ standardSchema: SessionOpened })
  open(@Body({ schema: SessionDraft }) draft: SessionDraft, @CurrentCaller() caller: Caller): Promise<SessionOpened> {
    return this.sessions.open(draft, caller);
  }

  @Put(':id')
  @Requires('service:register', anyPart)
  @Direct()
  @ApiOperation({ summary: "Send a session's heartbeat" })
  @ApiInput({ path: SessionPath })
  @ApiOkResponse({ standardSchema: SessionRenewed })
  async heartbeat({ params, caller }: FastifyRequest): Promise<SessionRenewed> {
    const renewed = await this.sessions.heartbeat(validate(SessionPath, params).id, caller);
    // The leader checks a write's permission again, but not a heartbeat's. Any revocation has got here by now.
    caller.require('service:register', { partly: true });
    return renewed;
  }

  @Get(':id')
  @Requires('service:register', anyPart)
  @Linearizable()
  @ApiOperation({ summary: "List a session's instances" })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: SessionView })
  view(@Param({ schema: SessionPath }) { id }: SessionPath, @CurrentCaller() caller: Caller): SessionView {
    return this.sessions.view(id, caller);
  }

  @Delete(':id')
  @Requires('service:register', anyPart)
  @ApiOperation({ summary: 'Close a session, and deregister its instances' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  close(@Param({ schema: SessionPath }) { id }: SessionPath, @CurrentCaller() caller: Caller): Promise<Written> {
    return this.sessions.close(id, caller);
  }
}
