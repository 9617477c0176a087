import { afterEach, expect, test } from '@jest/globals';
import { AddWatchMode, CreateMode, digestIdentity, ErrorCode, EventType, Op } from '#protocol';
import { ApacheZooKeeper } from '../support/apache-zookeeper.js';
import { Ensemble, eventually } from '../support/ensemble.js';
import { connectWire, requests } from '../support/wire-client.js';
import { Comparison, SUPER_CREDENTIAL } from './differential/comparison.js';

const OPERATIONS = Number(process.env.DIFFERENTIAL_OPERATIONS ?? 20_000);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);

const A_DAY_MS = 86_400_000;

const SETTINGS = {
  'DigestAuthenticationProvider.superDigest': digestIdentity(Buffer.from(SUPER_CREDENTIAL)),
  extendedTypesEnabled: true,
  enforceQuota: true,
  maxSessionTimeout: 600_000,
};

/** The two servers would sweep at different moments. */
const NO_SWEEPS = { 'znode.container.checkIntervalMs': A_DAY_MS };

/** ZooKeeper knows these two schemes only when it is told to. */
const ALL_SCHEMES = {
  'authProvider.1': 'org.apache.zookeeper.server.auth.SASLAuthenticationProvider',
  'authProvider.2': 'org.apache.zookeeper.server.auth.X509AuthenticationProvider',
};

let zooKeeper: ApacheZooKeeper | undefined;
let zabra: Ensemble | undefined;
afterEach(() => Promise.all([zooKeeper?.close(), zabra?.close()]));

test.each([
  { member: 'a single server', voters: 1 },
  { member: 'a follower', voters: 3 },
])(
  '$member gives the same replies and events as Apache ZooKeeper to the same random operations',
  async ({ voters }) => {
    zooKeeper = await ApacheZooKeeper.start({
      settings: { ...SETTINGS, ...ALL_SCHEMES, forceSync: 'no' },
      properties: NO_SWEEPS,
    });
    zabra = await Ensemble.start({ voters, settings: { ...SETTINGS, ...NO_SWEEPS } });
    const [member] = voters === 1 ? zabra.members : await zabra.followers();
    const comparison = new Comparison(zooKeeper.clientPort, member.clientPort, SEED);

    await comparison.run(OPERATIONS);

    const { operations, events, outcomes } = comparison;
    process.stdout.write(`Seed ${SEED}: ${operations} replies and ${events} events were equal\n`);
    const reached = [...outcomes.keys()].map((outcome) => outcome.split(':').map(Number));
    expect(reached.map(([opcode]) => opcode)).toEqual(expect.arrayContaining(Object.values(Op)));
    const { Marshalling, BadArguments, NoNode, NoAuth, BadVersion, NoChildrenForEphemerals } = ErrorCode;
    const { NodeExists, NotEmpty, InvalidAcl, NoWatcher, QuotaExceeded } = ErrorCode;
    expect(reached.map(([, error]) => error)).toEqual(
      expect.arrayContaining([
        Marshalling,
        BadArguments,
        NoNode,
        NoAuth,
        BadVersion,
        NoChildrenForEphemerals,
        NodeExists,
        NotEmpty,
        InvalidAcl,
        NoWatcher,
        QuotaExceeded,
      ]),
    );
    expect(events).toBeGreaterThan(OPERATIONS / 20);
  },
  120_000 + OPERATIONS * 10,
);

test('both servers sweep the same containers and TTL nodes', async () => {
  const oftenSwept = { 'znode.container.checkIntervalMs': 100 };
  zooKeeper = await ApacheZooKeeper.start({ settings: SETTINGS, properties: oftenSwept });
  zabra = await Ensemble.start({ settings: { ...SETTINGS, ...oftenSwept } });
  const container = (path: string) => requests.create(path, '', { mode: CreateMode.Container });
  const lease = (path: string, ttlMs: number) => requests.create(path, '', { mode: CreateMode.Ttl, ttlMs });

  for (const port of [zooKeeper.clientPort, zabra.members[0].clientPort]) {
    const client = await connectWire(port);
    await client.multi([
      ...[container('/never-used'), container('/in-use'), requests.create('/in-use/child')],
      ...[lease('/long', A_DAY_MS), lease('/parent', 1), requests.create('/parent/child')],
      ...[
        container('/outer'),
        container('/outer/inner'),
        lease('/outer/inner/short', 1),
        requests.create('/outer/inner/held'),
      ],
    ]);
    await client.addWatch('/outer', AddWatchMode.Persistent);
    await client.delete('/outer/inner/held');
    await eventually(() => client.events.length === 2);
    expect(client.events.map(({ type }) => type)).toEqual([EventType.ChildrenChanged, EventType.Deleted]);
    expect((await client.getChildren('/')).sort()).toEqual(['in-use', 'long', 'never-used', 'parent', 'zookeeper']);
    await client.close();
  }
});
