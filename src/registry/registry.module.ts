import { Module } from '@nestjs/common';
import { InstanceWriter } from './instance-writer.js';
import { Marker } from './marks/marker.js';
import { Lapses } from './overrides/lapses.js';
import { OverridesController } from './overrides/overrides.controller.js';
import { Overrides } from './overrides/overrides.js';
import { Prober } from './probes/prober.js';
import { RawWrites } from './raw-writes.js';
import { Registrar } from './registrar.js';
import { RegistryIndex } from './registry-index.js';
import { RegistryController } from './registry.controller.js';
import { SessionsController } from './sessions/sessions.controller.js';
import { Sessions } from './sessions/sessions.js';
import { ServiceConfigurer } from './settings/service-configurer.js';
import { ServiceSettingsController } from './settings/settings.controller.js';
import { Timeline } from './timeline.js';

@Module({
  controllers: [RegistryController, SessionsController, OverridesController, ServiceSettingsController],
  providers: [
    RegistryIndex,
    Timeline,
    Marker,
    RawWrites,
    InstanceWriter,
    Registrar,
    Sessions,
    Overrides,
    Lapses,
    ServiceConfigurer,
    Prober,
  ],
  exports: [RegistryIndex],
})
export class RegistryModule {}
