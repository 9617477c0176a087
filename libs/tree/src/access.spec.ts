import { beforeEach, describe, expect, test } from '@jest/globals';
import { AddWatchMode, CreateMode, ErrorCode, isWithin, OPEN_ACL, Permission, READ_ACL } from '#protocol';
import { ALL_FEATURES, type RigClient, TreeRig, UNRESTRICTED } from '../../../test/support/tree-rig.js';
import { requests } from '../../../test/support/wire-requests.js';
import { type Identity, Tree } from './index.js';
import { ACL_ENTRIES_MAX } from './limits.js';

const { create, setData, getData, getChildren, getAcl, exists, addWatch } = requests;
const { NoAuth, NoNode, InvalidAcl, Ok } = ErrorCode;

const SUPER: Identity = { scheme: 'super', id: '' };
const VALUE = Buffer.from('value');

const aclOf = (scheme: string, id: string, permissions: number = Permission.All) => [{ permissions, scheme, id }];

const readsOf = (path: string) => [
  ...[exists, getData, getChildren, requests.getChildren2].map((read) => read(path, true)),
  getAcl(path),
  requests.getAllChildrenNumber(path),
];
const writesOf = (path: string) => [
  create(`${path}/child`),
  setData(path, ''),
  requests.setAcl(path, OPEN_ACL),
  requests.delete(path),
];

let rig: TreeRig;
let root: RigClient;

beforeEach(() => {
  rig = new TreeRig();
  root = rig.connect([SUPER]);
});

describe('ACLs', () => {
  test.each<[Identity['scheme'], string, string, string]>([
    ['digest', 'reader:hash', 'reader:hash', 'reader:other'],
    ['sasl', 'reader', 'reader', 'writer'],
    ['x509', 'CN=reader,O=Example', 'CN=reader,O=Example', 'CN=writer,O=Example'],
    ['ip', '192.0.2.010', '192.0.2.10', '192.0.2.8'],
    ['ip', '192.0.2.0/25', '::ffff:192.0.2.127', '192.0.2.128'],
    ['ip', '2001:db8::/33', '2001:db8:7fff::1', '2001:db8:8000::1'],
    ['ip', '0.0.0.0/0', '203.0.113.1', '2001:db8::1'],
  ])('%s %s admits %s and not %s', (scheme, id, admitted, refused) => {
    root.ok(create('/a', '', { acl: aclOf(scheme, id) }));
    const errors = [admitted, refused].map((own) => rig.connect([{ scheme, id: own }]).error(getData('/a')));
    expect(errors).toEqual([Ok, NoAuth]);
  });

  test('an id of one scheme means nothing in another', () => {
    root.ok(create('/a', '', { acl: aclOf('digest', 'reader:hash') }));
    expect(rig.connect([{ scheme: 'sasl', id: 'reader:hash' }]).error(getData('/a'))).toBe(NoAuth);
  });

  test('auth stands for the identities that the caller proved, and only an administrator sees the hashes', () => {
    const identities: Identity[] = [
      { scheme: 'ip', id: '127.0.0.1' },
      { scheme: 'digest', id: 'owner:hash' },
      { scheme: 'sasl', id: 'owner' },
    ];
    const acl = [...aclOf('auth', ''), ...READ_ACL, ...READ_ACL];
    expect(rig.connect(identities.slice(0, 1)).error(create('/a', '', { acl }))).toBe(InvalidAcl);
    const owner = rig.connect(identities);
    owner.ok(create('/a', '', { acl }));
    const ids = (client: RigClient) => client.ok(getAcl('/a')).acl.map(({ id }) => id);
    expect([ids(owner), ids(rig.connect())]).toEqual([
      ['owner:hash', 'owner', 'anyone'],
      ['owner:x', 'owner', 'anyone'],
    ]);
  });

  test('a list is refused past its limit, and a shared one outlives the first of its nodes', () => {
    const many = Array.from({ length: ACL_ENTRIES_MAX + 1 }, (_, index) => aclOf('sasl', `user${index}`)[0]);
    expect(root.error(create('/a', '', { acl: many }))).toBe(InvalidAcl);
    for (const path of ['/a', '/b']) root.ok(create(path, '', { acl: many.slice(1) }));
    root.ok(requests.delete('/a'));
    expect(root.ok(getAcl('/b')).acl).toEqual(many.slice(1));
  });

  test('skipAcl turns them off', () => {
    const anyone = new TreeRig(new Tree({ ...ALL_FEATURES, skipAcl: true })).connect();
    anyone.ok(create('/a', '', { acl: aclOf('sasl', 'other') }));
    expect(anyone.error(setData('/a', ''))).toBe(Ok);
  });
});

describe('grants', () => {
  let granted: string;
  let scoped: RigClient;

  beforeEach(() => {
    rig = new TreeRig(new Tree({ ...ALL_FEATURES, skipAcl: true }));
    root = rig.connect();
    granted = '/team/app';
    const within = (path: string) => isWithin(path, granted);
    scoped = rig.connect([SUPER], {
      ...UNRESTRICTED,
      mayRead: within,
      mayWrite: within,
      leadsTo: (path) => path === '/team',
    });
  });

  test('outside them nothing tells whether a node exists, not even to the super user with ACLs off', () => {
    root.ok(create('/present'));
    for (const path of ['/present', '/absent']) {
      const all = [...readsOf(path), ...writesOf(path), create(path), addWatch(path, AddWatchMode.Recursive)];
      expect(all.map((request) => scoped.error(request))).toEqual(all.map(() => NoAuth));
      expect(scoped.ok(requests.multi([requests.check(path)]))[0].error).toBe(NoAuth);
      expect(scoped.ok(requests.multiRead([getData(path)]))[0].error).toBe(NoAuth);
      scoped.ok(requests.setWatches(0, { data: [path], exist: [path], child: [path] }));
    }
    expect(scoped.error(getChildren(''))).toBe(NoAuth);
    expect([scoped.events, rig.tree.counts.watches]).toEqual([[], 0]);
  });

  test('a parent of a grant may be looked for and made, but only bare', () => {
    expect(scoped.error(exists('/team'))).toBe(NoNode);
    const dressed = [
      create('/team', 'data'),
      create('/team', '', { acl: READ_ACL }),
      create('/team', '', { mode: CreateMode.Ephemeral }),
    ];
    expect(dressed.map((request) => scoped.error(request))).toEqual([NoAuth, NoAuth, NoAuth]);
    expect(
      [create('/team'), create('/team/app'), getChildren('/team')].map((request) => scoped.error(request)),
    ).toEqual([Ok, Ok, NoAuth]);
  });

  test('a sequence number cannot carry a node out of the grant', () => {
    root.ok(create('/team'));
    expect(scoped.error(create('/team/app', '', { mode: CreateMode.PersistentSequential }))).toBe(NoAuth);
  });

  test('events stop when the grant is withdrawn', () => {
    scoped.ok(addWatch('/team/app', AddWatchMode.Recursive));
    for (const path of ['/team', '/team/app']) root.ok(create(path));
    granted = '/other';
    root.ok(create('/team/app/later'));
    expect(scoped.takeEvents()).toEqual(['created /team/app']);
  });
});

describe('the three parts of the tree', () => {
  const put = (path: string, options = {}) => rig.run((transaction) => transaction.put(path, VALUE, options));

  test('a private node gets the same answers as a missing one', () => {
    const probe = (path: string) => {
      const watch = requests.setWatches(0, { data: [path], exist: [path], child: [path], recursive: [path] });
      const all = [...readsOf(path), ...writesOf(path), create(path), requests.multiRead([getData(path)]), watch];
      const outcomes = all.map((request) => root.send(request));
      return [outcomes, root.events.splice(0).map(({ type }) => type)];
    };
    put('~/accounts/admin');
    for (const path of ['~/accounts/admin', '~/accounts']) expect(probe(path)).toEqual(probe('?/missing'));
    expect(probe('~')).toEqual(probe('?'));
  });

  test('no watch, count, quota or list of ephemeral nodes reaches a private node', () => {
    const before = rig.tree.counts;
    for (const path of ['/', '', '~', '~/a']) root.ok(addWatch(path, AddWatchMode.Recursive));
    put('~/a', { session: root.sessionId });
    expect([root.events, root.ok(requests.getEphemerals('~')), root.ok(requests.getEphemerals())]).toEqual([
      [],
      [],
      [],
    ]);
    expect({ ...rig.tree.counts, watches: 0 }).toEqual(before);
  });

  test('/zabra is there by path, and not from the root', () => {
    const rootStat = root.ok(exists('/'));
    const [everything, published] = [rig.connect(), rig.connect()];
    everything.ok(addWatch('/', AddWatchMode.Recursive));
    published.ok(addWatch('/zabra', AddWatchMode.Recursive));
    put('/zabra/config/key', { readOnly: true });
    expect(root.ok(getData('/zabra/config/key')).data).toEqual(VALUE);
    expect(root.ok(requests.getChildren2('/'))).toEqual({ children: ['zookeeper'], stat: rootStat });
    expect(['/', '/zabra'].map((path) => root.ok(requests.getAllChildrenNumber(path)))).toEqual([3, 2]);
    expect([everything.events.length, published.events.length]).toEqual([0, 2]);
  });

  test.each(['/zabra/config/key', '/services/orders/one'])('the super user cannot change the read-only %s', (path) => {
    put(path, { readOnly: true, containerParents: path.startsWith('/services') });
    const writes = [...writesOf(path), create('/zabra'), create('/zabra/other'), requests.delete('/zabra')];
    expect(writes.map((request) => root.error(request))).toEqual(writes.map(() => NoAuth));
  });

  test.each(['/services', '/zabra/namespaces/prod/services'])(
    'clients register beside a read-only node in %s',
    (registry) => {
      put(`${registry}/orders/one`, { readOnly: true, containerParents: true });
      expect(rig.connect().error(create(`${registry}/orders/two`))).toBe(Ok);
    },
  );
});
