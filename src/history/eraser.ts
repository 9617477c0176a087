import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Zxid } from '#base';
import { ZnodeStore } from '../core/znode-store.js';
import { Chore } from './chore.js';
import { allErasures, lastErasure } from './concealment.js';
import { HistoryDatabase } from './database.js';
import { HistoryFeed } from './feed.js';

/** Removes what the tree says is erased from this member's SQLite file, log and snapshots. Queries do not wait for it. */
@Injectable()
export class Eraser implements OnModuleDestroy {
  /** No file holds what was erased up to this revision. */
  doneThrough: Zxid = 0;
  private readonly chore = new Chore('Erasing config versions', () => this.erase());

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
    private readonly database: HistoryDatabase,
  ) {
    const ask = (): void => this.chore.ask();
    store.listen({ prefixes: [lastErasure.path], committed: ask, reset: ask });
  }

  onModuleDestroy(): void {
    this.chore.stop();
  }

  private async erase(): Promise<void> {
    const { count, revision } = lastErasure.read(this.store.tree);
    if (count === 0) return;
    const erasures = allErasures(this.store.tree);
    // The log goes first: until it has, a restart would replay the values.
    await this.store.purgeThrough(revision);
    await this.feed.settled();
    await this.database.writer.call('eraseVersions', erasures, count);
    this.doneThrough = revision;
  }
}
