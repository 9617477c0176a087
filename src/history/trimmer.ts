import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { ZnodeStore } from '../core/znode-store.js';
import { Chore } from './chore.js';
import { HistoryDatabase } from './database.js';
import { STREAMS } from './db/rows.js';
import { HistoryFeed } from './feed.js';
import { keyCut, keysWithCuts, namespacesWithCuts, TRIMMED_PATH, trimmedThrough } from './tree-state.js';

const KEYS_AT_ONCE = 500;

/** Deletes from this member's file what the tree says is trimmed. Queries do not wait for it. */
@Injectable()
export class Trimmer implements OnModuleDestroy {
  private readonly chore = new Chore('Trimming history', () => this.trim());

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
    private readonly database: HistoryDatabase,
  ) {
    store.listen({ prefixes: [TRIMMED_PATH], committed: () => this.trimFile(), reset: () => this.trimFile() });
  }

  trimFile(): void {
    this.chore.ask();
  }

  onModuleDestroy(): void {
    this.chore.stop();
  }

  private async trim(): Promise<void> {
    if (!this.store.tree.has(TRIMMED_PATH)) return;
    const { writer } = this.database;
    const through = trimmedThrough.read(this.store.tree);
    await this.feed.settled();
    for (const stream of STREAMS) await this.untilDone(() => writer.call('trimStream', stream, through[stream]));
    for (const namespace of namespacesWithCuts(this.store.tree)) {
      const keys = keysWithCuts(this.store.tree, namespace);
      while (keys.length > 0) {
        const cuts = keys.splice(0, KEYS_AT_ONCE).map((key) => keyCut(namespace, key).read(this.store.tree));
        await this.untilDone(() => writer.call('trimVersions', cuts));
      }
    }
  }

  private async untilDone(step: () => Promise<boolean>): Promise<void> {
    let isDone = false;
    while (!isDone && !this.chore.isStopped) isDone = await step();
  }
}
