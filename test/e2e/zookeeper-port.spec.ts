import { beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { CreateMode, ErrorCode, EventType, Op } from '#protocol';
import { accountWith, ok } from '../support/calls.js';
import { Ensemble, eventually, type Member } from '../support/ensemble.js';
import { connectWire, requests } from '../support/wire-client.js';

let ensemble: Ensemble;
let leader: Member;
let followers: Member[];

beforeAll(async () => {
  const settings = { minSessionTimeout: 500, 'znode.container.checkIntervalMs': 100, extendedTypesEnabled: true };
  ensemble = await Ensemble.start({ voters: 3, settings });
  leader = await ensemble.leader();
  followers = await ensemble.followers();
});

describe('order', () => {
  test.each(['leader', 'follower'])(
    'on a %s, a pipelined read sees the writes before it and none after',
    async (on) => {
      const client = await connectWire((on === 'leader' ? leader : followers[0]).clientPort);
      const { path } = await client.create(`/order-${on}`, '0');
      const kinds = fc.sample(
        fc.constantFrom('write', 'write', 'read', 'read', 'read', 'refused', 'sync', 'multiRead'),
        {
          seed: 1,
          numRuns: 3000,
        },
      );
      let written = 0;
      const expected = [];
      const replies = kinds.map(async (kind) => {
        expected.push(
          { write: written + 1, read: `${written}`, multiRead: `${written}`, refused: -103, sync: '/' }[kind],
        );
        if (kind === 'write') return (await client.setData(path, `${++written}`)).version;
        if (kind === 'read') return `${(await client.getData(path)).data}`;
        if (kind === 'multiRead') return `${(await client.multiRead([requests.getData(path)]))[0].value.data}`;
        return kind === 'sync' ? client.sync('/') : (await client.send(requests.setData(path, 'no', 1e6))).error;
      });
      expect(await Promise.all(replies)).toEqual(expected);
    },
  );

  test('after sync, one member shows what another has acknowledged', async () => {
    const [writer, reader] = await Promise.all(followers.map((member) => connectWire(member.clientPort)));
    await writer.create('/synced');
    for (let round = 1; round <= 200; round++) {
      await writer.setData('/synced', `${round}`);
      const [, { stat }] = await Promise.all([reader.sync(), reader.getData('/synced')]);
      expect(stat.version).toBe(round);
    }
  });

  test("a watch event comes before the writer's own reply", async () => {
    const client = await connectWire(followers[0].clientPort);
    await client.create('/watched');
    const [armed, changed] = await Promise.all(
      [requests.getData('/watched', true), requests.setData('/watched', 'x')].map((request) => client.send(request)),
    );
    expect([armed.eventsBefore, changed.eventsBefore]).toEqual([0, 1]);
    expect(client.events).toMatchObject([{ type: EventType.DataChanged, path: '/watched', zxid: changed.zxid }]);
  });

  test('nothing pipelined behind closeSession takes effect', async () => {
    const client = await connectWire(followers[0].clientPort);
    const orphan = requests.create('/orphan', '', { mode: CreateMode.Ephemeral });
    const replies = await Promise.all([requests.closeSession(), orphan].map((request) => client.send(request)));
    expect(replies.map(({ error }) => error)).toEqual([ErrorCode.Ok, ErrorCode.ConnectionLoss]);
    const other = await connectWire(leader.clientPort);
    await expect(other.exists('/orphan')).rejects.toMatchObject({ code: ErrorCode.NoNode });
  });
});

describe('sessions', () => {
  test('a wrong password is refused, and leaves the rightful connection alone', async () => {
    const client = await connectWire(followers[0].clientPort);
    const session = { id: client.session.id, password: Buffer.alloc(16, 7) };
    const impostor = await connectWire(followers[0].clientPort, { session });
    expect(impostor.session).toMatchObject({ id: 0n, timeoutMs: 0 });
    expect(await client.create('/still-mine')).toEqual({ path: '/still-mine' });
  });

  test('once a session has moved, its old connection cannot write', async () => {
    const old = await connectWire(followers[0].clientPort);
    const moved = await connectWire(followers[1].clientPort, { session: old.session });
    await expect(old.create('/late')).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
    expect(await moved.create('/late')).toEqual({ path: '/late' });
  });

  test("revoking a token ends its client's session, so that its locks are freed", async () => {
    const { id, token } = await accountWith(leader, 'lock-holder', { role: 'editor', znode: '/' });
    const [holder, other] = await Promise.all(followers.map((member) => connectWire(member.clientPort)));
    await holder.auth('digest', `lock-holder:${token}`);
    await holder.create('/held', '', { mode: CreateMode.Ephemeral });
    await ok(leader, 'DELETE', `/v1/tokens/${id}`);
    await holder.closed;
    // Well within the session's 30 s.
    await eventually(() => expect(other.exists('/held')).rejects.toMatchObject({ code: ErrorCode.NoNode }), 20_000);
    expect((await holder.resume(leader.clientPort)).session.timeoutMs).toBe(0);
  });

  test('a client that has seen more than the member is turned away', async () => {
    const ahead = connectWire(leader.clientPort, { lastZxid: 2 ** 50 });
    await expect(ahead).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
  });

  test('the leader sweeps emptied containers and old TTL nodes', async () => {
    const client = await connectWire(followers[0].clientPort);
    await client.create('/swept');
    await client.create('/swept/unused', '', { mode: CreateMode.Container });
    await client.create('/swept/emptied', '', { mode: CreateMode.Container });
    await client.multi([requests.create('/swept/emptied/child'), requests.delete('/swept/emptied/child')]);
    await client.create('/swept/old', '', { mode: CreateMode.Ttl, ttlMs: 1 });
    await eventually(async () => expect(await client.getChildren('/swept')).toEqual(['unused']));
  });
});

describe('bad input and overload', () => {
  test('an unknown opcode is refused after the replies that are due, and ends the connection', async () => {
    const client = await connectWire(followers[0].clientPort);
    const unknown = { ...requests.exists('/'), opcode: 77 };
    const replies = await Promise.all([requests.create('/before-unknown'), unknown].map((one) => client.send(one)));
    expect(replies).toMatchObject([{ error: ErrorCode.Ok }, { error: ErrorCode.Unimplemented, zxid: -1 }]);
    await client.closed;
  });

  test('a request past jute.maxbuffer ends the connection, and the log names the limit', async () => {
    const client = await connectWire(leader.clientPort);
    await expect(client.create('/huge', Buffer.alloc(1 << 20))).rejects.toMatchObject({ code: -4 });
    await eventually(() => expect(leader.output).toMatch(/jute.maxbuffer is 1048575/));
  });

  test('random bodies, and random bytes on every port, stop no member', async () => {
    const noise = fc.sample(fc.uint8Array({ minLength: 4, maxLength: 64, size: 'max' }), { seed: 2, numRuns: 600 });
    const opcodes = Object.values(Op).filter((op) => ![Op.Check, Op.Auth, Op.Sasl, Op.CloseSession].includes(op));
    const client = await connectWire(followers[0].clientPort);
    for (const [index, bytes] of noise.entries()) {
      const request = { opcode: opcodes[index % opcodes.length], body: Buffer.from(bytes), decode: (at) => at.rest() };
      expect((await client.send(request)).error).not.toBe(ErrorCode.ConnectionLoss);
    }
    for (const port of [leader.clientPort, leader.quorumPort, leader.electionPort]) {
      for (const [index, bytes] of noise.slice(0, 30).entries()) {
        const framed = Buffer.from([0, 0, 0, bytes.length, ...bytes]);
        await buffer(connect(port, '127.0.0.1').end(index % 2 ? framed : bytes)).catch(() => {});
      }
    }
    expect(await client.create('/after-noise')).toEqual({ path: '/after-noise' });
    expect(ensemble.running).toHaveLength(3);
  });

  test('a client that does not read is not served ahead, and loses nothing when it reads again', async () => {
    const [slow, other] = await Promise.all([1, 2].map(() => connectWire(leader.clientPort)));
    await slow.create('/large', Buffer.alloc(500_000));
    slow.socket.pause();
    const reads = Array.from({ length: 200 }, () => slow.getData('/large').then(({ data }) => data.length));
    const last = slow.create('/after-the-reads');
    await other.setData('/large', Buffer.alloc(500_000));
    await expect(other.exists('/after-the-reads')).rejects.toMatchObject({ code: ErrorCode.NoNode });
    slow.socket.resume();
    expect(await Promise.all(reads)).toEqual(Array(200).fill(500_000));
    await last;
  });

  test('more writes than a member may have in flight wait their turn', async () => {
    const clients = await Promise.all(Array.from({ length: 12 }, () => connectWire(followers[0].clientPort)));
    await clients[0].create('/flooded');
    const value = Buffer.alloc(900_000);
    await Promise.all(clients.flatMap((client) => Array.from({ length: 6 }, () => client.setData('/flooded', value))));
    expect((await clients[0].exists('/flooded')).version).toBe(72);
  });
});

test('the four-letter words keep the layouts that clients and agents parse', async () => {
  const client = await connectWire(leader.clientPort);
  await client.create('/reported', '', { mode: CreateMode.Ephemeral });
  await client.getData('/reported', true);
  const sid = `0x${client.session.id.toString(16)}`;
  const version = String.raw`3\.9\.[\w.-]+, built on \d\d/\d\d/\d{4} \d\d:\d\d UTC`;
  const counts = String.raw`Latency min/avg/max: \d+/[\d.]+/\d+\nReceived: \d+\nSent: \d+\nConnections: \d+\nOutstanding: \d+\nZxid: 0x[\da-f]+\nMode: leader\nNode count: \d+\nProposal sizes last/min/max: \d+/\d+/\d+\n$`;
  const layouts = {
    ruok: '^imok$',
    isro: '^rw$',
    srvr: `^Zookeeper version: ${version}\n${counts}`,
    stat: String.raw`^Zookeeper version: ${version}\nClients:\n( /127.0.0.1:\d+\[1]\(queued=\d+,recved=\d+,sent=\d+\)\n)+\n${counts}`,
    cons: String.raw`sid=${sid},lop=GETD,est=\d+,to=30000,lcxid=0x2,lzxid=0x[\da-f]+,lresp=\d+,llat=\d+,minlat=\d+,avglat=\d+,maxlat=\d+\)\n`,
    mntr: String.raw`^zk_version\t${version}\nzk_server_state\tleader\n[^]*zk_synced_followers\t2\n`,
    conf: String.raw`^clientPort=${leader.clientPort}\n[^]*serverId=${leader.id}\n[^]*membership: \n(server\.\d=.*\n){3}version=0$`,
    envi: `^Environment:\nzookeeper.version=${version}\n`,
    wchs: '^1 connections watching 1 paths\nTotal watches:1\n$',
    wchc: `^${sid}\n\t/reported\n\n$`,
    wchp: `^/reported\n\t${sid}\n\n$`,
    dump: `Sessions with Ephemerals \\(1\\):\n${sid}:\n\t/reported\n`,
  };
  for (const [word, layout] of Object.entries(layouts)) expect(await leader.fourLetters(word)).toMatch(RegExp(layout));
});

test('without room on its disk a server refuses growth, and still deletes', async () => {
  const single = await Ensemble.start();
  const [member] = single.members;
  await (await connectWire(member.clientPort)).multi(['/a', '/b'].map((path) => requests.create(path)));
  await member.kill();
  member.settings.minFreeDiskMb = 2 ** 30;
  await member.spawn().untilOutput(/Refusing writes: a member's disk/);
  await eventually(async () =>
    expect((await member.http('PUT', '/v1/config/default/a', { body: '' })).status).toBe(507),
  );
  const client = await connectWire(member.clientPort);
  await expect(client.create('/c')).rejects.toMatchObject({ code: ErrorCode.QuotaExceeded });
  await client.delete('/a');
  await client.multi([requests.delete('/b')]);
  expect(await client.getChildren('/')).toEqual(['zookeeper']);
});

test('a member whose data comes from another ensemble is kept out, and neither side loses anything', async () => {
  const mixed = await Ensemble.create({ voters: 3 });
  const [veteran, ...fresh] = mixed.members;
  const { settings } = veteran;
  veteran.settings = Object.fromEntries(Object.entries(settings).filter(([key]) => !key.startsWith('server.')));
  for (const path of ['/first-epoch', '/second-epoch']) {
    await veteran.start();
    await (await connectWire(veteran.clientPort)).create(path);
    await veteran.kill();
  }
  await mixed.start(fresh);
  const client = await connectWire(fresh[0].clientPort);
  await client.create('/theirs');
  veteran.settings = settings;
  await veteran.spawn().untilOutput(/Ignoring member \d: its data comes from another ensemble/);
  await eventually(() => expect(fresh[0].output).toMatch(/Ignoring member 1/));
  expect((await client.getChildren('/')).sort()).toEqual(['theirs', 'zookeeper']);
  expect(await veteran.mode()).toBeNull();
  await mixed.close();
});

test('a leader that is cut off answers no sync', async () => {
  const client = await connectWire(leader.clientPort);
  for (const follower of followers) follower.freeze();
  const closed = once(client.socket, 'close');
  await expect(client.sync()).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
  await closed;
  const write = await leader.http('PUT', '/v1/config/default/cut-off', { body: 'x' });
  expect(write.status).toBe(503);
});
