// Protocol bugs to plant in the running code, one at a time, to show that the simulator's checks can fail.
import { Op } from '#protocol';
import { Tree } from '#tree';
import { Membership, Zab } from '#zab';
import { Connection } from '../../libs/replica/src/clients/connection.js';
import { SessionDeadlines } from '../../libs/replica/src/leading/session-deadlines.js';
import { SessionOwners } from '../../libs/replica/src/leading/session-owners.js';
import { Follower } from '../../libs/zab/src/follower.js';
import { History } from '../../libs/zab/src/history.js';
import { Leader } from '../../libs/zab/src/leader.js';

/** `proceed` is the real method or getter, bound to `self`. */
type Replacement = (self: any, proceed: (...args: any[]) => any, ...args: any[]) => unknown;

function replace(owner: { prototype: object }, name: string, replacement: Replacement): void {
  const real = Object.getOwnPropertyDescriptor(owner.prototype, name);
  if (!real) throw new Error(`There is no ${name} to plant a bug in`);
  const part = real.get ? 'get' : 'value';
  Object.defineProperty(owner.prototype, name, {
    [part](...args: unknown[]) {
      return replacement(this, real[part].bind(this), ...args);
    },
  });
}

/** Planting lasts as long as the process. */
export const BUGS: Record<string, () => void> = {
  'ack-before-fsync': () =>
    replace(Follower, 'onProposal', (self, proceed, message) => {
      proceed(message);
      if (self.serving) self.channel.send({ kind: 'ack', zxid: message.batch.last });
    }),
  'leader-counts-its-unsynced-log': () =>
    replace(Leader, 'reachedByQuorum', (self, proceed, own, valueOf) =>
      proceed(Math.max(own, self.history.last), valueOf),
    ),
  'epoch-before-history': () =>
    replace(Follower, 'onDiff', (self, proceed, shared) => {
      void self.host.log.saveEpochs(self.epoch, self.epoch);
      proceed(shared);
    }),
  'new-leader-acked-before-fsync': () =>
    replace(Follower, 'onNewLeader', (self) => {
      void self.host.log.saveEpochs(self.epoch, self.epoch);
      self.phase = 'synced';
      self.channel.send({ kind: 'ackNewLeader', zxid: self.history.last });
    }),
  'promise-not-saved': () =>
    replace(Follower, 'onLeaderInfo', (self, proceed, epoch) => {
      const log = Object.create(self.host.log, { saveEpochs: { value: async () => {} } });
      const { host } = self;
      self.host = { ...host, log };
      proceed(epoch);
      self.host = host;
    }),
  'no-truncation': () => replace(History, 'truncateAfter', async () => {}),
  'minority-quorum': () =>
    replace(Membership, 'reachedByQuorum', (self, _proceed, valueOf) => Math.max(...self.voters.map(valueOf))),
  'observers-count': () =>
    replace(Leader, 'reachedByQuorum', (self, _proceed, own, valueOf) => {
      const reached = [own, ...[...self.learners.values()].map(valueOf)].sort((a, b) => b - a);
      return reached[self.history.membership.voters.length >> 1] ?? 0;
    }),
  'reconfig-without-the-old-quorum': () =>
    replace(Membership, 'reachedByQuorum', (self, proceed, valueOf) =>
      self.isJoint ? new Membership(self.version, self.members).reachedByQuorum(valueOf) : proceed(valueOf),
    ),
  'votes-ignore-the-log': () => {
    replace(Zab, 'status', (_self, proceed) => ({ ...proceed(), currentEpoch: 0, lastLogged: 0 }));
    replace(Leader, 'acceptsPromise', () => true);
  },
  'restart-applies-the-whole-log': () =>
    replace(History, 'recover', async (self, proceed) => {
      await proceed();
      self.commit(self.last);
    }),
  'counter-runs-over': () => replace(Leader, 'countersLeft', () => 1000),
  'sync-asks-no-quorum': () => replace(Leader, 'confirm', (_self, _proceed, confirmed) => confirmed()),
  'fuzzy-snapshot': () =>
    replace(Tree, 'snapshot', (self, proceed) => {
      const capture = proceed();
      self.state.nodes.beforeChange = null;
      return { next: () => capture.next(), close: () => capture.close() };
    }),
  'reads-overtake-writes': () =>
    replace(Connection, 'read', (self, _proceed, ...request) => (self.serve(...request), true)),
  'watches-lost-on-reconnect': () =>
    replace(Tree, 'read', (_self, proceed, opcode, ...rest) =>
      opcode === Op.SetWatches ? 0 : proceed(opcode, ...rest),
    ),
  'moved-session-still-writes': () => replace(SessionOwners, 'forget', () => {}),
  'sessions-never-expire': () => replace(SessionDeadlines, 'tick', () => {}),
};
