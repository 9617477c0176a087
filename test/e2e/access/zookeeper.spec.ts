import { beforeAll, describe, expect, test } from '@jest/globals';
import { AddWatchMode, CreateMode, digestIdentity, ErrorCode, Op, OPEN_ACL, WatcherType } from '#protocol';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { connectWire, requests, type WireClient, type WireRequest } from '../../support/wire-client.js';
import { auditEntries, connectAs, enrol, ok, PASSWORD, putAccount } from './support.js';

type Step = [need: 'read' | 'write' | 'nothing', build: (path: string) => WireRequest];

/** These act on the connection or the ensemble, not on a path, and have tests of their own in this folder. */
const PATHLESS = ['Auth', 'Sasl', 'CloseSession', 'Reconfig'];

const OPERATIONS: Partial<Record<keyof typeof Op, Step>> = {
  Exists: ['read', (path) => requests.exists(path)],
  GetData: ['read', (path) => requests.getData(path)],
  GetAcl: ['read', (path) => requests.getAcl(path)],
  GetChildren: ['read', (path) => requests.getChildren(path)],
  GetChildren2: ['read', (path) => requests.getChildren2(path)],
  GetAllChildrenNumber: ['read', (path) => requests.getAllChildrenNumber(path)],
  MultiRead: ['read', (path) => requests.multiRead([requests.getData(path)])],
  Check: ['read', (path) => requests.multi([requests.check(path)])],
  AddWatch: ['read', (path) => requests.addWatch(path, AddWatchMode.Recursive)],
  Create: ['write', (path) => requests.create(`${path}/n`, 'x', { mode: CreateMode.EphemeralSequential })],
  Create2: ['write', (path) => requests.create(`${path}/n`, 'x', { mode: 2, opcode: Op.Create2 })],
  CreateTtl: ['write', (path) => requests.create(`${path}/n`, 'x', { mode: CreateMode.TtlSequential, ttlMs: 60_000 })],
  CreateContainer: ['write', (path) => requests.create(`${path}/container`, 'x', { mode: CreateMode.Container })],
  Delete: ['write', (path) => requests.delete(`${path}/container`)],
  SetData: ['write', (path) => requests.setData(path, 'x')],
  SetAcl: ['write', (path) => requests.setAcl(path, OPEN_ACL)],
  Multi: ['write', (path) => requests.multi([requests.setData(path, 'x')])],
  Sync: ['nothing', (path) => requests.sync(path)],
  Ping: ['nothing', () => requests.ping()],
  WhoAmI: ['nothing', () => requests.whoAmI()],
  GetEphemerals: ['nothing', (path) => requests.getEphemerals(path)],
};

const WATCH_OPERATIONS = ['SetWatches', 'SetWatches2', 'CheckWatches', 'RemoveWatches'];

const PLACES = {
  znode: '/walk',
  service: '/services/orders',
  config: '/zabra/namespaces/default/config/orders/url',
  prodService: '/zabra/namespaces/prod/services/orders',
  prodConfig: '/zabra/namespaces/prod/config/orders/url',
};
type Place = keyof typeof PLACES;

const ALL = Object.keys(PLACES) as Place[];
const WRITABLE: Place[] = ['znode', 'service', 'prodService'];

let member: Member;
let admin: WireClient;

async function errorOf(client: WireClient, request: WireRequest): Promise<number> {
  const { error, value } = await client.send(request);
  return error || (request.opcode === Op.Multi || request.opcode === Op.MultiRead ? value[0].error : error);
}

beforeAll(async () => {
  [member] = (await Ensemble.start({ settings: { extendedTypesEnabled: true } })).members;
  await ok(member.http('PUT', '/v1/namespaces/prod', { body: {} }));
  for (const namespace of ['default', 'prod']) {
    await ok(member.http('PUT', `/v1/config/${namespace}/orders/url`, { body: `of ${namespace}` }));
  }
  const instance = { address: '127.0.0.1', port: 80, ttlMs: 120_000 };
  await ok(member.http('PUT', '/v1/services/prod/orders/one', { body: instance }));
  admin = await connectAs(member, 'admin', member.adminToken);
  for (const path of ['/services', PLACES.znode, PLACES.service]) await admin.create(path);
});

test('the walk knows every operation of the protocol', () => {
  const walked = [...Object.keys(OPERATIONS), ...WATCH_OPERATIONS, ...PATHLESS];
  expect(walked.sort()).toEqual(Object.keys(Op).sort());
});

test.each<[string, object[] | null, Place[], Place[]]>([
  ['anonymous', null, ['znode', 'service', 'config'], ['znode', 'service']],
  ['viewer', [{ role: 'viewer' }], ALL, []],
  ['service', [{ role: 'service' }], ALL, WRITABLE],
  ['editor', [{ role: 'editor' }], ALL, WRITABLE],
  ['approver', [{ role: 'approver' }], ALL, []],
  ['administrator', [{ role: 'administrator' }], ALL, WRITABLE],
  ['worker', [{ role: 'worker' }], [], []],
  ['prod', [{ role: 'editor', namespace: 'prod' }], ['prodService', 'prodConfig'], ['prodService']],
  ['billing', [{ role: 'editor', config: 'billing', service: 'order', znode: '/wal' }], [], []],
])('every operation as %s', async (name, grants, readable, writable) => {
  const client = grants
    ? await connectAs(member, name, (await enrol(member, name, grants)).token)
    : await connectWire(member.clientPort);
  const [seen, expected] = [{}, {}] as Record<string, unknown>[];
  for (const place of ALL) {
    const path = PLACES[place];
    const may = { read: readable.includes(place), write: writable.includes(place), nothing: true };
    for (const [operation, [need, build]] of Object.entries(OPERATIONS)) {
      seen[`${operation} ${path}`] = await errorOf(client, build(path));
      expected[`${operation} ${path}`] = may[need] ? ErrorCode.Ok : ErrorCode.NoAuth;
    }
    // A watch that is set again fires at once if its node changed, which tells that the node exists.
    const before = client.events.length;
    await client.setWatches(0, { data: [path] });
    await client.setWatches(0, { exist: [path], persistent: [path] });
    seen[`watches ${path}`] = [
      client.events.length - before,
      await errorOf(client, requests.checkWatches(path, WatcherType.Persistent)),
      await errorOf(client, requests.removeWatches(path, WatcherType.Any)),
    ];
    expected[`watches ${path}`] = may.read ? [2, 0, 0] : [0, ErrorCode.NoWatcher, ErrorCode.NoWatcher];
  }
  expect(seen).toEqual(expected);
  await client.close();
});

test('reading all of /zabra, and asking for the private tree, gives no account, token or hash', async () => {
  await putAccount(member, 'hashed', { password: PASSWORD });
  for (const client of [await connectWire(member.clientPort), admin]) {
    const found: string[] = [];
    const walk = async (path: string) => {
      const { error, value } = await client.send(requests.getData(path));
      if (error) return;
      found.push(`${path}=${value!.data}`);
      for (const child of await client.getChildren(path)) await walk(`${path === '/' ? '' : path}/${child}`);
    };
    for (const root of ['/', '/zabra', '~', '~/access', '/~/access', '/zabra/../~']) await walk(root);
    expect(found).toContain(`${PLACES.config}=of default`);
    expect(found.includes(`${PLACES.prodConfig}=of prod`)).toBe(client === admin);
    expect(found.join('\n')).not.toMatch(/~|admin|hashed|scrypt|digest|zabra_/);
  }
  for (const word of ['dump', 'wchp', 'wchc', 'cons', 'conf', 'envi']) {
    expect(await member.fourLetters(word)).not.toMatch(new RegExp(`~/|scrypt|${member.adminToken}`));
  }
});

describe('a digest', () => {
  test("that is no account's stays anonymous, and is an identity for ACLs", async () => {
    const [owner, other] = [await connectAs(member, 'app', 'secret'), await connectWire(member.clientPort)];
    await owner.create('/guarded', 'x', {
      acl: [{ ...OPEN_ACL[0], scheme: 'digest', id: digestIdentity(Buffer.from('app:secret')) }],
    });
    expect(await errorOf(owner, requests.getData('/guarded'))).toBe(ErrorCode.Ok);
    expect(await errorOf(owner, requests.getData(PLACES.prodConfig))).toBe(ErrorCode.NoAuth);
    for (const client of [other, admin])
      expect(await errorOf(client, requests.getData('/guarded'))).toBe(ErrorCode.NoAuth);
  });

  test("needs the account's own token, and a password will not do", async () => {
    await putAccount(member, 'person', { password: PASSWORD, grants: [{ role: 'viewer' }] });
    for (const secret of [PASSWORD, member.adminToken]) {
      const client = await connectAs(member, 'person', secret);
      expect(await errorOf(client, requests.getData(PLACES.prodConfig))).toBe(ErrorCode.NoAuth);
    }
    await eventually(async () => {
      const [entry] = await auditEntries(member, 'actor=person&outcome=refused');
      expect(entry).toMatchObject({ action: 'auth.sign-in', door: 'zookeeper', address: '127.0.0.1' });
    });
  });
});

test('a narrow account creates the parents of its nodes, and can do nothing else to them', async () => {
  const { token } = await enrol(member, 'locker', [{ role: 'service', znode: '/apps/locker' }]);
  const client = await connectAs(member, 'locker', token);
  expect(await errorOf(client, requests.exists('/apps'))).toBe(ErrorCode.NoNode);
  for (const path of ['/apps', '/apps/locker', '/apps/locker/lock']) await client.create(path);
  for (const request of [
    requests.getChildren('/apps'),
    requests.setAcl('/apps', OPEN_ACL),
    requests.create('/apps/x'),
  ]) {
    expect(await errorOf(client, request)).toBe(ErrorCode.NoAuth);
  }
});

test("editing anonymous's grants changes what open connections and their watches see", async () => {
  const client = await connectWire(member.clientPort);
  await client.addWatch('/', AddWatchMode.Recursive);
  await putAccount(member, 'anonymous', { grants: [{ role: 'viewer', znode: '/' }] });
  expect(await errorOf(client, requests.setData(PLACES.znode, 'x'))).toBe(ErrorCode.NoAuth);
  expect(await errorOf(client, requests.getData(PLACES.config))).toBe(ErrorCode.NoAuth);
  await admin.setData(PLACES.service, 'hidden');
  await admin.setData(PLACES.znode, 'seen');
  expect(await client.nextEvent()).toMatchObject({ path: PLACES.znode });

  expect((await member.http('DELETE', '/v1/accounts/anonymous')).status).toBe(409);
  expect((await member.http('PUT', '/v1/accounts/anonymous', { body: { password: PASSWORD } })).status).toBe(409);
  await putAccount(member, 'anonymous', { disabled: true });
  await client.closed;
});
