import { Global, Module } from '@nestjs/common';
import { ReplicatedStore } from './replicated-store.js';
import { ZnodeStore } from './znode-store.js';

/** Runs this member's replica on real sockets, files and timers. */
@Global()
@Module({ providers: [{ provide: ZnodeStore, useClass: ReplicatedStore }], exports: [ZnodeStore] })
export class CoreModule {}
