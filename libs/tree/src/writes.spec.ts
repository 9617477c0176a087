import { beforeEach, describe, expect, test } from '@jest/globals';
import { CONFIG_PATH, CreateMode, ErrorCode, Op, OPEN_ACL, READ_ACL } from '#protocol';
import { ALL_FEATURES, type RigClient, TreeRig } from '../../../test/support/tree-rig.js';
import { requests, type WireRequest } from '../../../test/support/wire-requests.js';
import { dumpTree, Tree } from './index.js';
import { MULTI_OPERATIONS_MAX } from './limits.js';

const { create, setData, getData, exists, multi, check } = requests;

let rig: TreeRig;
let client: RigClient;

beforeEach(() => {
  rig = new TreeRig();
  client = rig.connect();
});

test('a Stat follows the changes to its node and its children', () => {
  const { stat } = client.ok(create('/a', 'one', { opcode: Op.Create2 }));
  const { czxid, ctime } = stat!;
  rig.timeMs += 5;
  client.ok(setData('/a', 'three'));
  client.ok(create('/a/b'));
  client.ok(create('/a/c'));
  client.ok(requests.delete('/a/b'));
  expect(client.ok(requests.setAcl('/a', OPEN_ACL, 0))).toEqual({
    ...{ czxid, mzxid: czxid + 1, pzxid: czxid + 4, ctime, mtime: ctime + 5 },
    ...{ version: 1, cversion: 3, aversion: 1, ephemeralOwner: 0n, dataLength: 5, numChildren: 1 },
  });
});

test('null, empty and binary data come back as they went in', () => {
  client.ok(create('/a'));
  for (const data of [null, Buffer.alloc(0), Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))]) {
    client.ok(setData('/a', data));
    expect(client.ok(getData('/a')).data).toEqual(data);
  }
});

test('every child create advances the sequence, and no delete does', () => {
  const next = (path: string) => client.ok(create(path, '', { mode: CreateMode.PersistentSequential })).path;
  client.ok(create('/queue'));
  expect(next('/queue/item-')).toBe('/queue/item-0000000000');
  client.ok(create('/queue/plain'));
  client.ok(requests.delete('/queue/plain'));
  expect(next('/queue/')).toBe('/queue/0000000002');
});

test.each<[string, WireRequest, number]>([
  ['an unknown mode', create('/missing/a', '', { mode: 7, acl: [] }), ErrorCode.BadArguments],
  ['a TTL out of range', create('/b', '', { mode: CreateMode.Ttl, ttlMs: 2 ** 40 }), ErrorCode.BadArguments],
  ['an empty ACL before a missing parent', create('/missing/a', '', { acl: [] }), ErrorCode.InvalidAcl],
  ['a missing parent before the path rules', create('/a//b'), ErrorCode.NoNode],
  ['the ACL before the path rules', create('/readable/.'), ErrorCode.NoAuth],
  ['a reserved character', create('/a/😀'), ErrorCode.BadArguments],
  ['creating the root', create('/'), ErrorCode.NodeExists],
  ['a child of an ephemeral node', create('/a/ephemeral/child'), ErrorCode.NoChildrenForEphemerals],
  ['deleting a built-in node', requests.delete('/zookeeper/quota'), ErrorCode.BadArguments],
  ['the version before the children', requests.delete('/a', 5), ErrorCode.BadVersion],
  ['deleting a parent', requests.delete('/a'), ErrorCode.NotEmpty],
  ['the ACL before the version', setData('/readable', '', 5), ErrorCode.NoAuth],
  ['a write to the membership', setData(CONFIG_PATH, ''), ErrorCode.NoAuth],
  ['a body cut short', { ...create('/b'), body: create('/b').body.subarray(0, 20) }, ErrorCode.Marshalling],
  ['a read in a multi', multi([create('/b'), getData('/a')]), ErrorCode.Marshalling],
  ['a multi that is too long', multi(Array(MULTI_OPERATIONS_MAX + 1).fill(setData('/a', ''))), ErrorCode.BadArguments],
])('%s is refused and changes nothing', (_, request, error) => {
  client.ok(create('/a'));
  client.ok(create('/a/ephemeral', '', { mode: CreateMode.Ephemeral }));
  client.ok(create('/readable', '', { acl: READ_ACL }));
  const before = dumpTree(rig.tree);
  expect(client.error(request)).toBe(error);
  expect(dumpTree(rig.tree)).toEqual(before);
});

test('a multi sees its own changes, and a failed one leaves none', () => {
  const parts = [create('/a'), setData('/a', 'x', 0), check('/a', 1), create('/a/b')];
  const failed = client.ok(multi([...parts, requests.delete('/a'), create('/c')]));
  expect(failed.map(({ error }) => error)).toEqual([0, 0, 0, 0, ErrorCode.NotEmpty, ErrorCode.RuntimeInconsistency]);
  expect(client.error(exists('/a'))).toBe(ErrorCode.NoNode);
  expect(client.ok(multi(parts)).map(({ opcode }) => opcode)).toEqual([Op.Create, Op.SetData, Op.Check, Op.Create]);
});

test('a multiRead fails entry by entry, and is refused before its reply grows without bound', () => {
  client.ok(create('/large', Buffer.alloc(1_000_000)));
  const results = client.ok(requests.multiRead([getData('/missing'), requests.getChildren('/large')]));
  expect(results.map(({ error }) => error)).toEqual([ErrorCode.NoNode, ErrorCode.Ok]);
  expect(client.error(requests.multiRead(Array(100).fill(getData('/large'))))).toBe(ErrorCode.BadArguments);
});

test('a child list is current after every change, also when its node takes the place of a deleted one', () => {
  const children = (path: string) => client.ok(requests.getChildren(path)).sort();
  for (const path of ['/a', '/a/x', '/a/y']) client.ok(create(path));
  expect([children('/a'), children('/a')]).toEqual([
    ['x', 'y'],
    ['x', 'y'],
  ]);
  client.ok(multi([requests.delete('/a/x'), create('/a/z')]));
  expect(children('/a')).toEqual(['y', 'z']);
  client.ok(multi([...['/a/y', '/a/z', '/a'].map((path) => requests.delete(path)), create('/b'), create('/b/w')]));
  expect(children('/b')).toEqual(['w']);
});

test('a path thousands of names deep is counted and watched without recursion', () => {
  rig.run((transaction) => transaction.put('/d'.repeat(4000), Buffer.alloc(0)));
  client.ok(requests.addWatch('/d', 1));
  client.ok(setData('/d'.repeat(4000), 'x'));
  expect(client.events).toHaveLength(1);
  expect(client.ok(requests.getAllChildrenNumber('/d'))).toBe(3999);
});

test('the membership node has version -1 and answers as reconfig does', () => {
  const { body } = rig.commit((planner) => planner.setEnsembleConfig('version=1', null));
  expect(body.toString('latin1', 4, 13)).toBe('version=1');
  expect(client.ok(exists(CONFIG_PATH))).toMatchObject({ version: -1, aversion: -1, mzxid: rig.tree.zxid });
  expect(rig.planner.mayReconfigure(client.caller)).toBe(false);
  expect(rig.planner.mayReconfigure(rig.connect([{ scheme: 'super', id: '' }]).caller)).toBe(true);
});

describe('sessions', () => {
  const wireId = () => Buffer.from(client.sessionId.toString(16).padStart(16, '0'), 'hex');
  const resume = (password: Buffer) => rig.commit((planner) => planner.resumeSession(wireId(), password, 4000));

  test('only the right password resumes one, and its new timeout is kept', () => {
    for (const wrong of [Buffer.alloc(16), Buffer.alloc(0)]) expect(resume(wrong).error).toBe(ErrorCode.SessionExpired);
    expect(resume(Buffer.alloc(16, 7)).body.subarray(4, 12)).toEqual(wireId());
    expect(rig.tree.view.session(client.sessionId)?.timeoutMs).toBe(4000);
  });

  test('its ephemeral nodes are listed by plain prefix, or all for a blank one', () => {
    client.ok(create('/ab', '', { mode: CreateMode.Ephemeral }));
    const prefixes = ['/a', ' / ', '', null, '/b', '/\u00a0'];
    expect(prefixes.map((prefix) => client.ok(requests.getEphemerals(prefix)).length)).toEqual([1, 1, 1, 1, 0, 0]);
  });

  test('a close takes the ephemeral nodes that are still in flight, and refuses what follows it', () => {
    rig.propose(client.plan(create('/before', '', { mode: CreateMode.Ephemeral })));
    rig.propose((planner) => planner.expireSession(client.sessionId));
    expect(client.error(create('/after', '', { mode: CreateMode.Ephemeral }))).toBe(ErrorCode.SessionExpired);
    expect(rig.tree.view.children('/')).toEqual(['zookeeper']);
    expect(resume(Buffer.alloc(16, 7)).error).toBe(ErrorCode.SessionExpired);
  });

  test('one with 100,000 ephemeral nodes closes in one small transaction', () => {
    const many = multi(Array(50_000).fill(create('/member-', '', { mode: CreateMode.EphemeralSequential })));
    rig.commit(client.plan(many));
    rig.propose(client.plan(many));
    rig.propose(client.plan(requests.closeSession()));
    expect(rig.inFlight[1].bytes.length).toBeLessThan(100);
    rig.applyNext();
    expect(rig.tree.counts.ephemerals).toBe(100_000);
    rig.applyNext();
    expect(rig.tree.counts).toEqual(new Tree(ALL_FEATURES).counts);
  });
});

describe('sweeps', () => {
  const due = () => rig.planner.dueNodes(rig.timeMs, 10);

  test('a container is due once it has had a child and has none', () => {
    client.ok(create('/container', '', { mode: CreateMode.Container }));
    expect(due()).toEqual([]);
    client.ok(multi([create('/container/a'), requests.delete('/container/a')]));
    expect(due()).toEqual(['/container']);
    rig.propose(client.plan(create('/container/b')));
    expect(due()).toEqual([]);
    expect(rig.commit((planner) => planner.sweep('/container')).error).toBe(ErrorCode.NotEmpty);
    client.ok(requests.delete('/container/b'));
    rig.commit((planner) => planner.sweep('/container'));
    expect(rig.tree.view.has('/container')).toBe(false);
  });

  test('a TTL node is due once it is unchanged for longer than its TTL', () => {
    client.ok(create('/lease', '', { mode: CreateMode.Ttl, ttlMs: 100 }));
    rig.timeMs += 60;
    client.ok(setData('/lease', ''));
    rig.timeMs += 100;
    expect(due()).toEqual([]);
    rig.timeMs += 1;
    expect(due()).toEqual(['/lease']);
    expect(client.ok(exists('/lease')).ephemeralOwner).toBe(0n);
  });

  test('TTL nodes need extended types', () => {
    const plain = new TreeRig(new Tree({ ...ALL_FEATURES, extendedTypesEnabled: false })).connect();
    expect(plain.error(create('/lease', '', { mode: CreateMode.Ttl, ttlMs: 100 }))).toBe(ErrorCode.Unimplemented);
  });
});

describe('quotas', () => {
  const QUOTA = '/zookeeper/quota/a';
  const usage = () => client.ok(getData(`${QUOTA}/zookeeper_stats`));

  function setQuota(limits: string) {
    client.ok(multi([create('/a', '12345'), create(QUOTA), create(`${QUOTA}/zookeeper_limits`, limits)]));
    client.ok(create(`${QUOTA}/zookeeper_stats`));
  }

  test('usage starts from what is there and follows every change, with no new version', () => {
    setQuota('count=1,bytes=1');
    const other = rig.connect();
    other.ok(create('/a/b', '123', { mode: CreateMode.Ephemeral }));
    client.ok(setData('/a', '1'));
    expect(`${usage().data}`).toBe('count=2,bytes=4');
    other.ok(requests.closeSession());
    expect(usage()).toMatchObject({ data: Buffer.from('count=1,bytes=1'), stat: { version: 0 } });
  });

  test('passing a soft limit is logged once a minute, and refuses nothing', () => {
    setQuota('count=1,bytes=-1');
    for (const path of ['/a/b', '/a/c', '/a/d']) {
      client.ok(create(path));
      rig.timeMs += 30_000;
    }
    expect(rig.warnings).toEqual(
      [2, 4].map((count) => `/a is over its soft quota: count=${count}, where the limit is 1`),
    );
  });

  test('a hard limit counts the writes in flight', () => {
    setQuota('count=-1,bytes=-1=;byteHardLimit=9;countHardLimit=2');
    rig.propose(client.plan(create('/a/b')));
    expect(client.error(create('/a/c'))).toBe(ErrorCode.QuotaExceeded);
    expect([client.error(setData('/a/b', '12345')), client.error(setData('/a/b', '1234'))]).toEqual([
      ErrorCode.QuotaExceeded,
      0,
    ]);
  });

  test('limits that make no sense, and a quota on no path, are refused', () => {
    setQuota('count=1');
    expect(client.error(setData(`${QUOTA}/zookeeper_limits`, 'count=few'))).toBe(ErrorCode.BadArguments);
    expect(client.error(create('/zookeeper/quota/zookeeper_limits', 'count=1'))).toBe(ErrorCode.BadArguments);
  });
});
