import { Module } from '@nestjs/common';
import { RegistryModule } from '../registry/registry.module.js';
import { Authority } from './authority.js';
import { Catalog } from './catalog.js';
import { DnsServer } from './dns-server.js';
import { Freshness } from './freshness.js';
import { Responder } from './responder.js';

/** Imported only when `dnsPort` is set, so that other members keep no catalog. */
@Module({ imports: [RegistryModule], providers: [Catalog, Authority, Freshness, Responder, DnsServer] })
export class DnsModule {}
