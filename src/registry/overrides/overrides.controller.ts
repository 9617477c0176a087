import { Body, Controller, Get, Param, Patch } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { CurrentCaller, Linearizable, named, Requires, type Caller } from '../../auth/index.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery } from '../../http/common.schemas.js';
import { InstancePath, ServicePath } from '../registry.schemas.js';
import { Overrides } from './overrides.js';
import { EndpointPath, Overridden, OverrideChange, OverrideList } from './overrides.schemas.js';

@ApiTags('registry')
@Controller('v1/services/:namespace/:service')
export class OverridesController {
  constructor(
    private readonly store: ZnodeStore,
    private readonly overrides: Overrides,
  ) {}

  @Get('overrides')
  @Requires('service:read', named('service'))
  @Linearizable()
  @ApiOperation({ summary: 'List what operators have drained or reweighted, newest first' })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: OverrideList })
  list(@Param({ schema: ServicePath }) ref: ServicePath): OverrideList {
    return { revision: String(this.store.revision), overrides: this.overrides.list(ref) };
  }

  @Patch(':id/override')
  @Requires('service:operate', named('service'))
  @ApiOperation({ summary: 'Drain, undrain or reweight an instance' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Overridden })
  changeInstance(
    @Param({ schema: InstancePath }) ref: InstancePath,
    @Body({ schema: OverrideChange }) change: OverrideChange,
    @CurrentCaller() caller: Caller,
  ): Promise<Overridden> {
    return this.change(ref, change, caller);
  }

  @Patch('overrides/:address/:port')
  @Requires('service:operate', named('service'))
  @ApiOperation({ summary: 'Drain, undrain or reweight an address and port, with or without an instance' })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Overridden })
  changeEndpoint(
    @Param({ schema: EndpointPath }) ref: EndpointPath,
    @Body({ schema: OverrideChange }) change: OverrideChange,
    @CurrentCaller() caller: Caller,
  ): Promise<Overridden> {
    return this.change(ref, change, caller);
  }

  private async change(ref: InstancePath | EndpointPath, change: OverrideChange, caller: Caller): Promise<Overridden> {
    const { result, revision } = await this.overrides.change({ ref, change }, caller.origin);
    return { ...result, revision: String(revision) };
  }
}
