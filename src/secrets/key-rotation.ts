import { Injectable } from '@nestjs/common';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Origin } from '../core/znode-store.js';
import { readKeyring } from './keyring-record.js';
import { Keyring } from './keyring.js';
import { MemberReports } from './member-reports.js';

@Injectable()
export class KeyRotation {
  constructor(
    private readonly store: ZnodeStore,
    private readonly keyring: Keyring,
    private readonly reports: MemberReports,
  ) {}

  async dataKey(origin: Origin): Promise<void> {
    await this.store.confirm();
    await this.keyring.rotate(origin);
  }

  /** To the last key in this member's file. The data key changes too: the old master key has opened all so far. */
  async masterKey(origin: Origin, force: boolean): Promise<void> {
    await this.store.confirm();
    const next = this.keyring.masterKeys().at(-1)!;
    if (next.id === readKeyring(this.store.tree)?.masterKey) {
      const remedy = "Add a new one as the last line of every member's secretKeyFile";
      throw new Problem('conflict', `The master key is ${next.id} already. ${remedy}`);
    }
    const lacking = (await this.reports.all()).filter(({ masterKeys }) => !masterKeys.includes(next.id));
    if (lacking.length > 0 && !force) {
      const causes = lacking.map(({ id, problem }) => problem ?? `Member ${id} lacks it.`).join(' ');
      throw new Problem('conflict', `Every member must hold the new master key ${next.id} first. ${causes}`, {
        members: lacking.map(({ id }) => id),
      });
    }
    await this.keyring.rotate(origin, next);
  }
}
