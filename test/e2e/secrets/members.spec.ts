import { beforeAll, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountWith, ok, publish } from '../../support/calls.js';
import { Ensemble, eventually, runZabra, type Member } from '../../support/ensemble.js';
import { sql } from '../history/support.js';
import { CONFIG, newPassword, placesOf } from './support.js';

let ensemble: Ensemble;
let a: Member, b: Member, c: Member;

const keyFileOf = (member: Member) => join(ensemble.folder, `${member.id}.key`);
const newKey = () => `${randomBytes(32).toString('base64')}\n`;
const get = (member: Member, key: string) => member.http('GET', `${CONFIG}/${key}`);
const erase = (key: string, version: string | number) =>
  a.http('POST', `/v1/config-erasure/default/${key}?version=${version}`);
const verify = () => ok(a, 'POST', '/v1/audit/verification');

beforeAll(async () => {
  ensemble = await Ensemble.create({ voters: 3, settings: { snapCount: 30 } });
  [a, b, c] = ensemble.members;
  for (const member of ensemble.members) member.settings.secretKeyFile = keyFileOf(member);
  await ensemble.start();
});

test('a member of an ensemble makes no key of its own, and says how to give it one', async () => {
  const { status, json } = await a.http('PUT', `${CONFIG}/db?secret`, { body: 'one' });
  expect([status, json.detail]).toEqual([503, expect.stringMatching(/1\.key does not exist.*openssl rand/)]);
  expect((await get(a, 'db')).status).toBe(404);
});

test('a member with another key refuses secrets, says why, serves all else, and is mended without a restart', async () => {
  const key = newKey();
  writeFileSync(keyFileOf(a), key);
  writeFileSync(keyFileOf(b), `\ufeff# The master key\r\n${Buffer.from(key, 'base64').toString('hex')} \r\n`);
  writeFileSync(keyFileOf(c), newKey());
  await publish(a, 'db?secret', 'one');
  expect((await get(b, 'db')).text).toBe('one');

  const { keys } = await ok(a, 'GET', '/v1/secrets');
  const why = new RegExp(
    `Member 3 refuses secrets: .*3\\.key holds the master key \\w+, but the cluster's is ${keys.masterKey}`,
  );
  for (const { status, json } of [await get(c, 'db'), await c.http('PUT', `${CONFIG}/db`, { body: 'two' })]) {
    expect([status, json.detail]).toEqual([503, expect.stringMatching(why)]);
  }
  await c.process!.untilOutput(why);
  expect(await runZabra(['secrets', 'status', a.configFile])).toEqual({ code: 1, output: expect.stringMatching(why) });
  await publish(c, 'open', 'value');

  writeFileSync(keyFileOf(c), key);
  await eventually(async () => expect((await get(c, 'db')).text).toBe('one'));
});

test('both keys are rotated while every member serves, and the old master key is then needed for nothing', async () => {
  let isRotating = true;
  const traffic = Promise.all(
    ensemble.members.map(async (member) => {
      for (let n = 0; isRotating; n++) {
        await publish(member, `busy/${member.id}?secret`, `${n}`);
        expect((await get(member, `busy/${member.id}`)).text).toBe(`${n}`);
      }
    }),
  );
  const before = (await ok(b, 'POST', '/v1/secrets/rotate-data-key')).keys;
  expect(before.dataKey).toBe(2);
  await publish(a, 'db', 'two');
  const wrappedBefore = `"masterKey":"${before.masterKey}","count"`;
  expect(placesOf(a, wrappedBefore)).not.toEqual([]);

  const rotate = () => a.http('POST', '/v1/secrets/rotate-master-key');
  expect((await rotate()).json.detail).toMatch(/already/);
  const key = newKey();
  for (const member of [a, b]) appendFileSync(keyFileOf(member), key);
  expect((await rotate()).json).toMatchObject({ status: 409, members: [3] });
  appendFileSync(keyFileOf(c), key);
  const { keys } = (await rotate()).json;
  expect([keys.dataKey, keys.masterKey === before.masterKey]).toEqual([3, false]);
  await publish(a, 'db', 'three');
  isRotating = false;
  await traffic;

  for (const member of ensemble.members) {
    await eventually(() => expect(placesOf(member, wrappedBefore)).toEqual([]));
    writeFileSync(keyFileOf(member), key);
  }
  await b.kill();
  await b.start();
  const values = await Promise.all([1, 2, 3].map(async (version) => (await get(b, `db?version=${version}`)).text));
  expect(values).toEqual(['one', 'two', 'three']);
  const { entries } = await ok(a, 'GET', '/v1/audit?target=secret-keys');
  expect(entries.map(({ action }) => action)).toEqual([
    'secret.rotate-master-key',
    'secret.rotate-data-key',
    'secret.create-key',
  ]);
});

test('a leaked value is erased from every file of every member, one that was down too, and the audit stays sound', async () => {
  const [leaked, kept] = [newPassword(), newPassword()];
  await publish(a, 'leak', kept);
  await publish(a, 'leak', `${'#'.repeat(9000)}\npassword=${leaked}\n`);
  await publish(a, 'leak', leaked);
  // Enough to put the value into a snapshot.
  await Promise.all(Array.from({ length: 40 }, (_, n) => publish(a, `filler/${n}`, `${n}`)));
  for (const member of ensemble.members) {
    await ok(member, 'GET', '/v1/audit?limit=1');
    await eventually(async () => {
      await publish(a, 'filler/more', '#'.repeat(2000));
      expect(placesOf(member, leaked).join()).toMatch(/^(?=.*\.log)(?=.*\.snapshot)(?=.*sqlite)/);
    });
  }
  await c.kill();
  await ensemble.leader();
  expect((await erase('leak', 3)).status).toBe(409);
  await ok(a, 'PUT', '/v1/config-secrecy/default/leak');
  const { token } = await accountWith(a, 'keeper', { role: 'editor', secrets: true });
  expect((await a.http('POST', '/v1/config-erasure/default/leak?version=2', { token })).status).toBe(403);
  for (const version of [2, 3]) expect((await erase('leak', version)).json).toMatchObject({ pending: [3] });
  for (const member of [a, b]) expect(placesOf(member, leaked)).toEqual([]);
  expect(placesOf(c, leaked)).not.toEqual([]);

  await c.start();
  await eventually(async () => (await ok(a, 'GET', '/v1/secrets')).members.every(({ erased }) => erased));
  expect(placesOf(c, leaked)).toEqual([]);
  await eventually(async () => expect(await verify()).toMatchObject({ sound: true }));
  for (const member of ensemble.members) {
    const answers = await Promise.all([1, 2, 3, 4].map((version) => get(member, `leak?version=${version}`)));
    expect(answers.map(({ status, text }) => (status === 200 ? text : status))).toEqual([kept, 410, 410, leaked]);
  }
  expect((await a.http('POST', '/v1/config-rollback/default/leak?version=3')).status).toBe(410);
  const { entries } = await ok(c, 'GET', '/v1/audit?target=leak&action=config');
  expect(entries.map(({ after }) => after.absent)).toEqual(['secret', 'erased', 'erased', 'secret']);
});

test('a new disk gets the history with its erasures, and a value that nobody erased is still missed', async () => {
  await c.wipe();
  await c.start();
  await eventually(async () => expect(await verify()).toMatchObject({ sound: true }));
  sql(b, `UPDATE config_version SET value = NULL, salt = NULL WHERE key = 'leak' AND version = 1`);
  expect((await verify()).members.map(({ faults }) => faults[0]?.problem)).toEqual([
    undefined,
    'has lost its value',
    undefined,
  ]);
});
