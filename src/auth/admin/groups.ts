import { Injectable } from '@nestjs/common';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { clusterTarget } from '../audit-terms.js';
import type { GroupView } from '../auth.schemas.js';
import { groups } from '../records.js';
import { AccessCommands, type AccessCommand } from './access-commands.js';

const GROUPS_MAX = 1000;

/** What the members of a single sign-on provider's groups are granted. */
@Injectable()
export class Groups {
  readonly put: AccessCommand<GroupView, void>;
  readonly remove: AccessCommand<string, void>;

  constructor(
    private readonly store: ZnodeStore,
    commands: AccessCommands,
    audit: AuditRecorder,
  ) {
    this.put = commands.define('access.put-group', (transaction, { name, ...after }, origin) => {
      const before = groups.get(transaction, name);
      if (!before && groups.count(transaction) >= GROUPS_MAX) {
        throw new Problem('conflict', `There are already ${GROUPS_MAX} groups`);
      }
      groups.put(transaction, name, after);
      const action = before ? 'group.update' : 'group.create';
      audit.record(transaction, origin, { action, target: clusterTarget(`groups/${name}`), before, after });
    });
    this.remove = commands.define('access.remove-group', (transaction, name, origin) => {
      const before = groups.get(transaction, name);
      if (!before) throw new Problem('not-found', `There is no group "${name}"`);
      groups.remove(transaction, name);
      audit.record(transaction, origin, { action: 'group.delete', target: clusterTarget(`groups/${name}`), before });
    });
  }

  list(): GroupView[] {
    const { tree } = this.store;
    const names = groups.keys(tree).sort();
    return names.map((name) => ({ name, grants: groups.get(tree, name)?.grants ?? [] }));
  }
}
