import { beforeEach, expect, test } from '@jest/globals';
import { CreateMode, ErrorCode } from '#protocol';
import { ALL_FEATURES, TreeRig } from '../../../test/support/tree-rig.js';
import { requests } from '../../../test/support/wire-requests.js';
import { type Change, dumpTree, type PlanHook, type Transaction, Tree } from './index.js';

const [EMPTY, ONE, TWO] = ['', 'one', 'two'].map((text) => Buffer.from(text));

let rig: TreeRig;

beforeEach(() => {
  rig = new TreeRig();
});

function openSession(): number {
  rig.run((transaction) => transaction.openSession('service', 5000));
  return rig.tree.zxid;
}

test('a transaction reads its own changes and those in flight, which the tree does not yet show', () => {
  rig.run((transaction) => ['~/a/kept', '~/a/gone'].forEach((path) => transaction.put(path, ONE)));
  rig.propose((planner) => planner.run((transaction) => transaction.put('~/a/😀 in flight', ONE)));
  rig.propose((planner) =>
    planner.run((transaction) => {
      transaction.remove('~/a/gone');
      transaction.put('~/a/kept', TWO);
      expect(transaction.children('~/a').sort()).toEqual(['kept', '😀 in flight']);
      expect(transaction.get('~/a/kept')).toMatchObject({ data: TWO, version: 1, modified: transaction.zxid });
    }),
  );
  expect(rig.tree.view.children('~/a').sort()).toEqual(['gone', 'kept']);
});

test('code that throws leaves nothing behind, in the log or for the next transaction', () => {
  const before = dumpTree(rig.tree);
  rig.commit((planner) => {
    const failing = (transaction: Transaction) => {
      transaction.put('/a/b', ONE, { session: transaction.openSession('service', 5000) });
      throw new Error('refused');
    };
    expect(() => planner.run(failing)).toThrow('refused');
    planner.run((transaction) =>
      expect([transaction.has('/a'), transaction.session(transaction.zxid)]).toEqual([false, undefined]),
    );
  });
  expect(dumpTree(rig.tree)).toEqual(before);
});

test('a transaction cannot be written to once it is proposed', () => {
  let kept: Transaction;
  rig.run((transaction) => (kept = transaction));
  expect(() => kept.put('/late', ONE)).toThrow('only while it is being planned');
});

test('a node passes to a new session and survives the end of the old one', () => {
  const [first, second] = [openSession(), openSession()];
  for (const session of [first, second]) rig.run((transaction) => transaction.put('/a/b', ONE, { session }));
  rig.run((transaction) => transaction.put('/a/b', TWO));
  rig.run((transaction) => transaction.closeSession(first));
  expect(rig.tree.view.get('/a/b')).toMatchObject({ session: second, data: TWO, version: 1 });
});

test('no ZooKeeper client can resume the session of a feature', () => {
  const wireId = Buffer.alloc(8);
  wireId.writeBigInt64BE(BigInt(openSession()));
  expect(rig.commit((planner) => planner.resumeSession(wireId, EMPTY, 5000)).error).toBe(ErrorCode.SessionExpired);
});

test.each<[string, (transaction: Transaction) => void, number]>([
  ['an illegal path', (transaction) => transaction.put('/new/..', ONE), ErrorCode.BadArguments],
  ['an empty private name', (transaction) => transaction.put('~/new//a', ONE), ErrorCode.BadArguments],
  ['half a surrogate pair', (transaction) => transaction.put('~/\ud83d', ONE), ErrorCode.BadArguments],
  ['an unknown session', (transaction) => transaction.put('/new/a', ONE, { session: 9 }), ErrorCode.SessionExpired],
  ['an ephemeral ancestor', (transaction) => transaction.put('/a/b/c/d', ONE), ErrorCode.NoChildrenForEphemerals],
  ['removing a parent', (transaction) => transaction.remove('/a'), ErrorCode.NotEmpty],
  ['removing a root', (transaction) => transaction.remove('~'), ErrorCode.BadArguments],
])('%s throws before anything is changed', (_, fill, code) => {
  const session = openSession();
  rig.run((transaction) => transaction.put('/a/b', ONE, { session }));
  const before = dumpTree(rig.tree);
  rig.run((transaction) => expect(() => fill(transaction)).toThrow(expect.objectContaining({ code })));
  expect(dumpTree(rig.tree)).toEqual(before);
});

test('pruning stops at a parent with data, with children, or named as the limit', () => {
  const paths = ['~/limit/a/b', '~/limit/data', '~/limit/data/a/b', '~/other/a/b', '~/limit/two/a/b', '~/limit/two/c'];
  rig.run((transaction) => paths.forEach((path) => transaction.put(path, ONE)));
  rig.run((transaction) => {
    for (const path of paths.filter((path) => path.endsWith('/b'))) transaction.remove(path, path.slice(0, 7));
  });
  const { view } = rig.tree;
  expect(['~/limit', '~/limit/data', '~/limit/two'].map((path) => view.children(path).sort())).toEqual([
    ['data', 'two'],
    [],
    ['c'],
  ]);
  expect(view.get('~/other')?.childCount).toBe(0);
});

test('a hook sees the covered changes of valid requests and expiry, and adds to their transaction', () => {
  const seen: [string[], boolean][] = [];
  const hook: PlanHook = {
    covers: (path) => path.startsWith('/audited'),
    amend(transaction, changes, caller) {
      seen.push([changes.map(({ kind, path }) => `${kind} ${path}`), caller !== null]);
      transaction.put('/audited-last', Buffer.from(`${transaction.zxid}`));
    },
  };
  rig = new TreeRig(new Tree(ALL_FEATURES), hook);
  const client = rig.connect();
  const parts = [requests.create('/audited', '', { mode: CreateMode.Ephemeral }), requests.create('/plain')];
  expect(client.ok(requests.multi(parts))).toHaveLength(2);
  client.ok(requests.multi([requests.setData('/audited', ''), requests.check('/missing')]));
  rig.commit((planner) => planner.expireSession(client.sessionId));
  expect(seen).toEqual([
    [['created /audited'], true],
    [['deleted /audited'], false],
  ]);
  expect(`${rig.tree.view.get('/audited-last')?.data}`).toBe(`${rig.tree.zxid}`);
});

test('a rewrite is part of the write: one version, the true size in the reply, and undone with a failed multi', () => {
  rig = new TreeRig(new Tree(ALL_FEATURES), {
    covers: (path) => path !== '/plain',
    amend: () => {},
    rewrite(transaction, path, data) {
      transaction.put(`~/sent${path}`, data);
      return Buffer.from(`<${data}>`);
    },
  });
  const client = rig.connect();
  const dataAt = (...paths: string[]) => paths.map((path) => rig.tree.view.get(path)?.data.toString());
  client.ok(
    requests.multi([requests.create('/a', 'x'), requests.setData('/a', 'y', 0), requests.create('/plain', 'x')]),
  );
  expect(client.ok(requests.setData('/a', 'z', 1))).toMatchObject({ version: 2, dataLength: 3 });
  client.ok(requests.multi([requests.setData('/a', 'lost'), requests.check('/missing')]));
  expect(dataAt('/a', '~/sent/a', '/plain')).toEqual(['<z>', 'z', 'x']);
});

test.each(['amend', 'rewrite'])('a hook that throws in %s undoes the request', (step) => {
  const fail = () => {
    throw new Error('throttled');
  };
  rig = new TreeRig(new Tree(ALL_FEATURES), { covers: () => true, amend: () => {}, [step]: fail });
  const plan = rig.connect().plan(requests.create('/a'));
  rig.commit((planner) => {
    expect(() => plan(planner)).toThrow('throttled');
    planner.run((transaction) => expect(transaction.has('/a')).toBe(false));
  });
  expect(rig.tree.view.has('/a')).toBe(false);
});

test('an observer hears of sessions, notes and covered changes in order', () => {
  const heard: unknown[] = [];
  const hear = (what: unknown) => heard.push(what);
  rig.tree.observer = {
    covers: (path) => path === '/a/b',
    changed: hear,
    noted: hear,
    sessionOpened: hear,
    sessionClosed: hear,
  };
  const session = openSession();
  rig.run((transaction) => {
    transaction.put('/a/b', ONE, { session });
    transaction.note('topic', 'text');
    transaction.put('/a/b', TWO);
    transaction.closeSession(session);
  });
  const change = (kind: Change['kind'], before: Buffer | null, after: Buffer | null) => ({
    kind,
    path: '/a/b',
    before,
    after,
  });
  expect(heard).toEqual([
    { id: session, timeoutMs: 5000, owner: 'service' },
    change('created', null, ONE),
    { topic: 'topic', text: 'text' },
    change('changed', ONE, TWO),
    change('deleted', TWO, null),
    session,
  ]);
});
