import { Body, Controller, Get, Param, Put } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { CurrentCaller, Linearizable, named, Requires, type Caller } from '../../auth/index.js';
import { ApiInput } from '../../http/api-input.js';
import { ReadQuery, WriteHeaders, WriteQuery, Written } from '../../http/common.schemas.js';
import { ServicePath } from '../registry.schemas.js';
import { ServiceConfigurer } from './service-configurer.js';
import { ServiceSettings } from './settings.schemas.js';

@ApiTags('registry')
@Controller('v1/service-settings/:namespace/:service')
export class ServiceSettingsController {
  constructor(private readonly configurer: ServiceConfigurer) {}

  @Get()
  @Requires('service:read', named('service'))
  @Linearizable()
  @ApiOperation({ summary: "Read a service's probe and protection threshold" })
  @ApiInput({ query: ReadQuery })
  @ApiOkResponse({ standardSchema: ServiceSettings })
  get(@Param({ schema: ServicePath }) ref: ServicePath): ServiceSettings {
    return this.configurer.get(ref);
  }

  @Put()
  @Requires('service:operate', named('service'))
  @ApiOperation({ summary: "Set a service's probe and protection threshold" })
  @ApiInput({ query: WriteQuery, headers: WriteHeaders })
  @ApiOkResponse({ standardSchema: Written })
  async put(
    @Param({ schema: ServicePath }) ref: ServicePath,
    @Body({ schema: ServiceSettings }) settings: ServiceSettings,
    @CurrentCaller() { origin }: Caller,
  ): Promise<Written> {
    const { revision } = await this.configurer.put({ ref, settings }, origin);
    return { revision: String(revision) };
  }
}
