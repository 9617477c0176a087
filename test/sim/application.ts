import { digestIdentity } from '#protocol';
import { Replica, type Application, type Environment, type ReplicaOptions } from '#replica';
import type { Principal, Tree } from '#tree';

export const SUPER_CREDENTIAL = 'super:simulated';
const ANYONE: Principal = {
  key: 'anyone',
  name: 'anyone',
  mayRead: () => true,
  mayWrite: () => true,
  leadsTo: () => true,
};

export type ReplicaSettings = Pick<ReplicaOptions, 'reconfigEnabled' | 'syncLimitMs' | 'snapCount' | 'counterMax'>;

/** The production replica under the least application: it lets everyone in, and logs each command as a note. */
export function createReplica(
  options: ReplicaSettings & Pick<ReplicaOptions, 'id' | 'members'>,
  environment: Environment,
  applied: (tree: Tree) => void,
): Replica {
  const application: Application = {
    gatekeeper: {
      ready: true,
      admit: () => ANYONE,
      find: () => ANYONE,
      refused() {},
      mayTry: () => true,
      failed() {},
      denied() {},
    },
    hook: { covers: () => false, amend() {} },
    observer: { covers: () => false, changed() {}, noted() {} },
    refusal: null,
    applied: () => applied(replica.tree),
    reset() {},
    flush: async () => {},
    execute(command, run) {
      run((transaction) => transaction.note('command', command.toString('latin1')));
      return Buffer.from(command.subarray(0, 8));
    },
    answer: async (question) => question,
    statusChanged() {},
    fourLetterWord: () => null,
  };
  const replica: Replica = new Replica(
    {
      ...options,
      standaloneEnabled: false,
      clusterSecret: 'simulated',
      initLimitMs: 2 * options.syncLimitMs,
      containerCheckIntervalMs: 60_000,
      containerMaxPerMinute: 10_000,
      tree: { skipAcl: false, extendedTypesEnabled: false, enforceQuota: false },
      clients: {
        minSessionTimeoutMs: 1000,
        maxSessionTimeoutMs: 60_000,
        frameBytesMax: 1 << 20,
        connectionsPerAddressMax: 0,
        connectionsMax: 0,
        readOnlyModeEnabled: false,
        superDigest: digestIdentity(Buffer.from(SUPER_CREDENTIAL)),
        superUsers: { sasl: [], x509: [] },
        saslUsers: null,
        requiredSchemes: [],
      },
    },
    environment,
    application,
  );
  return replica;
}
