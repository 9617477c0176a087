import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ZnodeStore } from '../core/znode-store.js';

/** Well within the second after which the least patient resolvers ask again. */
const PATIENCE_MS = 500;

/** Brings this member up to date before it answers, for as long as the leader can be reached. */
@Injectable()
export class Freshness {
  private round: Promise<boolean> | null = null;
  private isCutOff = false;

  constructor(private readonly store: ZnodeStore) {}

  /** False if the answer will be stale. Once the leader has failed to confirm, nobody waits until it does again. */
  catchUp(): Promise<boolean> | false {
    if (this.store.status.role === 'looking') return false;
    this.round ??= nextTurn().then(() => this.confirm());
    return this.isCutOff ? false : this.round;
  }

  private confirm(): Promise<boolean> {
    this.round = null;
    return new Promise((resolve) => {
      const settle = (isConfirmed: boolean): void => {
        clearTimeout(timer);
        this.isCutOff = !isConfirmed;
        resolve(isConfirmed);
      };
      const timer = setTimeout(settle, PATIENCE_MS, false);
      this.store.confirm().then(
        () => settle(true),
        () => settle(false),
      );
    });
  }
}
