import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Zxid } from '#base';
import { ZnodeStore } from '../core/znode-store.js';
import { lastErasure } from '../history/concealment.js';
import { Eraser } from '../history/eraser.js';
import { readKeyring } from './keyring-record.js';
import { Keyring } from './keyring.js';
import type { MemberReport, SecretsStatus } from './secrets.schemas.js';

const CHECK_MS = 50;

interface Question {
  /** The revision of the last erasure. */
  readonly erasure: Zxid;
  readonly waitMs: number;
}

/** Asks each member which master keys it holds, and how far it has erased. */
@Injectable()
export class MemberReports {
  private readonly ask: (memberId: number, question: Question) => Promise<MemberReport>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly keyring: Keyring,
    private readonly eraser: Eraser,
  ) {
    this.ask = store.memberCall('secrets.report', (question: Question) => this.own(question));
  }

  async status(): Promise<SecretsStatus> {
    const record = readKeyring(this.store.tree);
    const keys = record && {
      masterKey: record.masterKey,
      dataKey: record.count,
      changedAt: new Date(record.changedAtMs).toISOString(),
    };
    return { keys: keys ?? null, members: await this.all() };
  }

  /** A member that is still erasing holds its answer back for up to `waitMs`. */
  all(waitMs = 0): Promise<MemberReport[]> {
    const erasure = lastErasure.read(this.store.tree).revision;
    const reportOf = (id: number): Promise<MemberReport> =>
      this.ask(id, { erasure, waitMs }).catch(({ message: problem }: Error) => {
        return { id, masterKeys: [], problem, erased: erasure === 0 };
      });
    return Promise.all(this.store.status.members.map(({ id }) => reportOf(id)));
  }

  private async own({ erasure, waitMs }: Question): Promise<MemberReport> {
    const isErased = (): boolean => this.eraser.doneThrough >= erasure;
    for (const until = performance.now() + waitMs; !isErased() && performance.now() < until;) await delay(CHECK_MS);
    return { id: this.store.status.memberId, ...this.keyring.inspect(), erased: isErased() };
  }
}
