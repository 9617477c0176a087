import { beforeAll, describe, expect, test } from '@jest/globals';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { hashOf } from '../../../src/history/records.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { connectWire, requests } from '../../support/wire-client.js';
import {
  cli,
  configure,
  deleteFile,
  entriesOf,
  expectSameFiles,
  lockFile,
  ok,
  publish,
  publishMany,
  sql,
} from './support.js';

// Whatever creating the cluster records, entries 15 to 20 are versions of the key `first`.
let ensemble: Ensemble;
let members: Member[];
let missedRevisions: string[];
beforeAll(async () => {
  const settings = { snapCount: 20, preAllocSize: 16, reconfigEnabled: true, skipACL: true };
  ensemble = await Ensemble.start({ voters: 3, settings });
  members = ensemble.members;
  await publishMany(members[0], 'first', 20);
  await churn(members[0], 10);
});

async function churn(member: Member, times: number) {
  for (let n = 0; n < times; n++) {
    await ok(member, 'PUT', `/v1/services/default/cart/${n}`, { body: { address: '192.0.2.1', port: 8000 + n } });
    await ok(member, 'DELETE', `/v1/services/default/cart/${n}`);
  }
}

const verdict = async (member = members[0]) => (await ok(member, 'POST', '/v1/audit/verification')).json;
const faultsOf = ({ members }) => members.flatMap(({ id, faults }) => faults.map((fault) => ({ id, ...fault })));
const fills = (member: Member) => member.process.output.includes('The audit history is whole again');

async function expectSameHistory() {
  const [first, ...others] = await Promise.all(members.map((member) => entriesOf(member)));
  for (const other of others) expect(other).toEqual(first);
  await eventually(() => expectSameFiles(members));
  expect(await verdict()).toMatchObject({ sound: true });
}

describe('every member gives the same history', () => {
  test('after kill -9 of all in the middle of writes', async () => {
    const acknowledged = [];
    const writers = members.map(async (member) => {
      for (;;) acknowledged.push((await publish(member, `crash/${member.id}`, 'v')).json.revision);
    });
    const ended = Promise.allSettled(writers);
    await eventually(() => acknowledged.length > 100);
    await ensemble.killAll();
    await ended;
    await ensemble.start();
    await expectSameHistory();
    const revisions = (await entriesOf(members[0], 'target=crash')).map(({ revision }) => revision);
    expect(revisions).toEqual(expect.arrayContaining(acknowledged));
    expect(new Set(revisions).size).toBe(revisions.length);
  });

  test('after catching up by snapshot', async () => {
    const [away, other] = await ensemble.followers();
    await away.kill();
    await churn(other, 5);
    // More than the leader keeps of its log in memory.
    const client = await connectWire(other.clientPort);
    const ballast = [requests.create('/ballast', Buffer.alloc(1_000_000)), requests.delete('/ballast')];
    for (let n = 0; n < 6; n++) await client.multi(ballast);
    await client.close();
    missedRevisions = await publishMany(other, 'missed', 200);
    await away.start();
    expect((await ok(away, 'GET', '/v1/config/default/missed?version=3')).text).toBe('missed 3');
    await expectSameHistory();
    expect(away.process.output).toContain('by SNAP');
    await eventually(() => fills(away));
  });

  test('after joining with an empty disk', async () => {
    const [emptied] = await ensemble.followers();
    await emptied.wipe();
    await emptied.start();
    await expectSameHistory();
    await eventually(() => fills(emptied));
  });

  test('while its own SQLite takes no writes', async () => {
    const leader = await ensemble.leader();
    const unlock = lockFile(leader);
    await publish(leader, 'elsewhere', 'v');
    expect(await entriesOf(leader, 'target=elsewhere')).toHaveLength(1);
    unlock();
    await expectSameHistory();
  });

  test('with a deleted file: it takes no altered entry from a peer, and forwards queries meanwhile', async () => {
    const [lacking] = await ensemble.followers();
    const peers = members.filter((member) => member !== lacking);
    const [row] = sql(peers[0], 'SELECT * FROM audit_entry WHERE sequence = 15');
    const store = (peer, body) =>
      sql(peer, 'UPDATE audit_entry SET body = ?, hash = ? WHERE sequence = 15', body, hashOf(body));
    for (const peer of peers) store(peer, row.body.replace('127.0.0.1', '192.0.2.9'));
    await deleteFile(lacking);
    await lacking.start();
    await lacking.process.untilOutput(/its record 15 does not belong to the chain/);
    expect(sql(lacking, 'SELECT * FROM audit_entry WHERE sequence = 15')).toEqual([]);
    expect(await entriesOf(lacking)).toEqual(await entriesOf(peers[0]));

    store(await ensemble.leader(), row.body);
    await eventually(() => fills(lacking));
    expect(sql(lacking, 'SELECT * FROM audit_entry WHERE sequence = 15')).toEqual([row]);
    for (const peer of peers) store(peer, row.body);
    await expectSameHistory();
  });
});

describe('verification names the first bad record', () => {
  async function tampered(change: (member: Member) => void, check: () => Promise<void>) {
    const tables = ['audit_entry', 'config_version', 'timeline_event'];
    for (const table of tables) sql(members[1], `CREATE TABLE saved_${table} AS SELECT * FROM ${table}`);
    change(members[1]);
    try {
      await check();
    } finally {
      for (const table of tables) {
        sql(members[1], `REPLACE INTO ${table} SELECT * FROM saved_${table}`);
        sql(members[1], `DROP TABLE saved_${table}`);
      }
    }
  }

  const readdressed = `body = replace(body, '127.0.0.1', '192.0.2.9')`;
  test.each([
    [`UPDATE audit_entry SET ${readdressed} WHERE sequence IN (16, 17, 19)`, 'does not match its hash'],
    ['DELETE FROM audit_entry WHERE sequence = 16', 'is missing'],
    ['DELETE FROM audit_entry WHERE sequence >= 16', 'is missing'],
    ['UPDATE audit_entry SET timeMs = 0 WHERE sequence = 16', 'has columns that differ from its body'],
    [`UPDATE audit_entry SET afterValue = x'00' WHERE sequence = 16`, 'has a value that does not match its digest'],
    [`UPDATE config_version SET value = x'00' WHERE sequence = 16`, 'config version that does not match its digest'],
    [`UPDATE config_version SET ${readdressed} WHERE sequence = 16`, 'config version that differs from it'],
    ['DELETE FROM config_version WHERE sequence = 16', 'has lost its config version'],
    [
      `UPDATE timeline_event SET body = json_set(body, '$.actor', 'other') WHERE sequence = 16`,
      'differs from member 1',
    ],
  ])('%s', (statement, problem) =>
    tampered(
      (member) => sql(member, statement),
      async () => {
        const found = await verdict(members[2]);
        expect(found.sound).toBe(false);
        expect(faultsOf(found)).toMatchObject([{ id: 2, sequence: '16', problem: expect.stringContaining(problem) }]);
      },
    ),
  );

  test('a chain rewritten from one entry onwards, on the member that is asked', async () => {
    const rewrite = (member: Member) => {
      let previous;
      for (const row of sql(member, 'SELECT * FROM audit_entry WHERE sequence >= 16')) {
        const body = JSON.stringify({ ...JSON.parse(row.body), ...(previous ? { previous } : { actor: 'other' }) });
        previous = hashOf(body);
        sql(member, 'UPDATE audit_entry SET body = ?, hash = ? WHERE sequence = ?', body, previous, row.sequence);
        sql(member, 'UPDATE config_version SET body = ? WHERE sequence = ?', body, row.sequence);
      }
    };
    await tampered(rewrite, async () => {
      const { code, output } = await cli(members[1], 'verify');
      expect(output).toContain("Member 1: sound\nMember 2: audit entry 16 differs from member 1's\nMember 3: sound");
      expect(code).toBe(1);
    });
    expect((await cli(members[1], 'verify')).code).toBe(0);
  });
});

describe('retention', () => {
  const versionsOf = async (member, key) =>
    (await ok(member, 'GET', `/v1/config-versions/default/${key}?limit=500`)).json.versions.map((one) => one.version);

  test('trims each store alike on all members, one that was away included, and the chain still verifies', async () => {
    const [away, other] = await ensemble.followers();
    await away.kill();
    const { members: verdicts } = await verdict(other);
    expect(verdicts.filter(({ unchecked }) => unchecked)).toMatchObject([{ id: away.id }]);

    const limits = { audit: { maxEntries: 250 }, configVersions: { maxPerKey: 150 }, timeline: { maxEntries: 4 } };
    await configure(other, limits);
    await eventually(async () => expect(await entriesOf(other)).toHaveLength(250));
    await configure(other, { audit: { maxEntries: null }, configVersions: { maxPerKey: null } });
    await away.start();
    await expectSameHistory();

    expect(await versionsOf(away, 'missed')).toEqual(Array.from({ length: 150 }, (_, i) => 200 - i));
    expect((await entriesOf(away, 'target=missed'))[149]).toMatchObject({
      before: { version: 50, absent: 'trimmed' },
      after: { text: 'missed 51' },
    });
    const sizes = ['audit_entry', 'timeline_event'].map((table) => sql(away, `SELECT 1 FROM ${table}`).length);
    expect(sizes).toEqual([251, 4]);
  });

  test("by age never removes a key's last 100 versions, which a new member gets without their entries", async () => {
    await configure(members[0], { audit: { maxAgeDays: 1e-9 }, configVersions: { maxAgeDays: 1e-9 } });
    await eventually(async () => expect(await entriesOf(members[0], 'kind=config')).toEqual([]));
    await configure(members[0], { audit: { maxAgeDays: null } });
    const [emptied] = await ensemble.followers();
    await emptied.wipe();
    await emptied.start();
    await expectSameHistory();
    expect(await versionsOf(emptied, 'missed')).toHaveLength(100);
    expect((await ok(emptied, 'GET', '/v1/config/default/first?version=1')).text).toBe('first 1');
    expect((await emptied.http('GET', '/v1/config/default/missed?version=100')).status).toBeGreaterThanOrEqual(400);
  });

  test('lets a stream resume from the last trimmed version, and starts an older one over', async () => {
    // The test before has just emptied this member, so it has no changes in memory to resume from.
    const [restarted] = await ensemble.followers();
    async function firstEvent(headers = {}) {
      const response = await fetch(`${restarted.url}/v1/watch/default?config=missed`, {
        headers: { authorization: `Bearer ${ensemble.adminToken}`, ...headers },
      });
      const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { id, event, data } of events) return { id, event, ...JSON.parse(data) };
    }
    const { id, revision } = await firstEvent();
    const resume = (version) => firstEvent({ 'last-event-id': id.replace(revision, missedRevisions[version - 1]) });
    expect(await resume(100)).toMatchObject({ event: 'change', config: [{ version: 101, value: 'missed 101' }] });
    expect(await resume(99)).toMatchObject({ event: 'snapshot', config: [{ version: 200 }] });
  });
});

test('a change of membership is always audited', async () => {
  const [leaving, staying] = await ensemble.followers();
  const client = await connectWire(staying.clientPort);
  await client.reconfig({ leaving: `${leaving.id}` });
  const [entry] = await entriesOf(staying, 'action=cluster.reconfigure');
  expect(entry).toMatchObject({ actor: 'anonymous', door: 'zookeeper', target: { name: 'membership' } });
  expect(entry.before.text).toContain(`server.${leaving.id}=`);
  expect(entry.after.text).not.toContain(`server.${leaving.id}=`);
  await client.disconnect();
});
