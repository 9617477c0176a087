import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { generatePassword } from '../../../src/auth/sign-in/password-hash.js';
import { Ensemble, eventually, runZabra, type Member } from '../../support/ensemble.js';
import { auditEntries, CookieJar, enrol, ok, PASSWORD, putAccount } from './support.js';

const printedPasswords = (output: string) => [...output.matchAll(/password\W+(\w{20})\b/gi)].map((match) => match[1]);
const fileOf = ({ dataDir }: Member, name: string) => join(dataDir, 'zabra', name);

let member: Member;
let other: Member;
let firstPassword: string;

beforeAll(async () => {
  [member, other] = await Promise.all([Ensemble.start(), Ensemble.start()].map(async (one) => (await one).members[0]));
  [firstPassword] = printedPasswords(member.output);
  await putAccount(member, 'editor', { password: PASSWORD, grants: [{ role: 'editor' }] });
});

describe('a console login', () => {
  test('is a cookie that no script reads and no other site uses', async () => {
    const browser = new CookieJar();
    const { json, headers } = await browser.signIn(member, ' admin ', firstPassword);
    expect(json).toMatchObject({
      name: 'admin',
      kind: 'local',
      permissions: expect.arrayContaining(['access:manage']),
    });
    for (const line of headers.getSetCookie()) expect(line).toMatch(/; HttpOnly; SameSite=Strict$/);

    const forged = { token: null, headers: { cookie: browser.header, origin: 'http://127.0.0.1:1' } };
    expect((await member.http('PUT', '/v1/config/default/forged', { ...forged, body: 'x' })).status).toBe(403);
    const body = { username: 'editor', password: PASSWORD };
    expect((await member.http('POST', '/v1/auth/sign-in', { ...forged, body })).status).toBe(403);
    const preflight = await member.http('OPTIONS', '/v1/config/default/forged', forged);
    expect(preflight.headers.has('access-control-allow-origin')).toBe(false);

    await ok(browser.http(member, 'PUT', '/v1/config/default/own', 'x'));
    expect(await auditEntries(member, 'actor=admin&door=console&outcome=done')).toMatchObject([
      { action: 'config.publish' },
      { action: 'auth.sign-in' },
    ]);
    await eventually(async () => {
      expect(await auditEntries(member, 'outcome=refused&search=header')).toMatchObject([
        { actor: 'admin', target: { name: 'POST /v1/auth/sign-in' } },
        { actor: 'admin', target: { name: expect.stringContaining('PUT /v1/config') } },
      ]);
    });
  });

  test('or a token of one installation is nothing to another', async () => {
    const browser = new CookieJar();
    await ok(browser.signIn(member, 'admin', firstPassword));
    const { token: local } = JSON.parse(readFileSync(fileOf(member, 'local-credential.json'), 'utf8'));
    expect((await browser.http(other, 'GET', '/v1/cluster')).status).toBe(401);
    expect((await browser.signIn(other, 'admin', firstPassword)).status).toBe(401);
    for (const token of [member.adminToken, local, (await enrol(member, 'travel', [{ role: 'viewer' }])).token]) {
      await ok(member.http('GET', '/v1/cluster', { token }));
      expect((await other.http('GET', '/v1/cluster', { token })).status).toBe(401);
    }
  });

  test('ends when its password is changed elsewhere', async () => {
    await putAccount(member, 'changer', { password: PASSWORD });
    const [here, elsewhere] = [new CookieJar(), new CookieJar()];
    for (const browser of [here, elsewhere]) await ok(browser.signIn(member, 'changer'));
    const change = (currentPassword: string, newPassword: string) =>
      here.http(member, 'PUT', '/v1/auth/password', { currentPassword, newPassword });
    expect((await change(PASSWORD, 'short')).json.detail).toContain('at least 12 characters');
    expect((await change('not the password', 'the next password')).status).toBe(403);
    await ok(change(PASSWORD, 'the next password'));
    await ok(here.http(member, 'GET', '/v1/auth/me'));
    expect((await elsewhere.http(member, 'GET', '/v1/auth/me')).status).toBe(401);
    expect((await elsewhere.signIn(member, 'changer')).status).toBe(401);
    await ok(elsewhere.signIn(member, 'changer', 'the next password'));
  });
});

test('guesses are throttled and audited as one, and do not keep out a browser that was here before', async () => {
  const { password } = await ok(member.http('POST', '/v1/accounts/target/recovery'));
  const [known, stranger] = [new CookieJar(), new CookieJar()];
  await ok(known.signIn(member, 'target', password));
  const guesses = [];
  while (guesses.length < 20) guesses.push(await stranger.signIn(member, 'target', 'a guess'));
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(5);
  const throttled = await stranger.signIn(member, 'target', password);
  expect([throttled.status, throttled.headers.get('retry-after')]).toEqual([429, expect.stringMatching(/^\d+$/)]);
  await ok(known.signIn(member, 'target', password));

  expect((await stranger.http(member, 'GET', '/v1/auth/me')).status).toBe(401);
  const unknown = await stranger.signIn(member, 'typed-in-the-wrong-box', 'a guess');
  expect(unknown.json).toEqual(guesses.find(({ status }) => status === 401)!.json);
  await eventually(async () => {
    const refusals = await auditEntries(member, 'actor=target&outcome=refused');
    expect(refusals.reduce((sum, { count }) => sum + count, 0)).toBe(21);
    expect(refusals.length).toBeLessThan(10);
  });
  const refused = JSON.stringify(await auditEntries(member, 'outcome=refused'));
  expect(refused).not.toMatch(/wrong-box|no token and no login/);
  await ok(member.http('DELETE', '/v1/accounts/target'));
});

test("a browser's mark ends with the password, and counts for nothing while the account is disabled", async () => {
  const reset = async () => (await ok(member.http('POST', '/v1/accounts/marked/recovery'))).password;
  const browser = new CookieJar();
  const password = await reset();
  await ok(browser.signIn(member, 'marked', password));
  for (let guess = 0; guess < 5; guess++) await new CookieJar().signIn(member, 'marked', 'a guess');
  await ok(browser.signIn(member, 'marked', password));
  await putAccount(member, 'marked', { disabled: true });
  expect((await browser.signIn(member, 'marked', password)).status).toBe(429);
  expect((await browser.signIn(member, 'marked', await reset())).status).toBe(429);
  await ok(member.http('DELETE', '/v1/accounts/marked'));
});

test('a token of more than 90 days takes an administrator', async () => {
  const browser = new CookieJar();
  await ok(browser.signIn(member, 'editor'));
  const inDays = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString();
  for (const expiresAt of [null, inDays(91)]) {
    const { status, json } = await browser.http(member, 'POST', '/v1/tokens', { name: 'long', expiresAt });
    expect([status, json.detail]).toEqual([400, expect.stringContaining('within 90 days')]);
  }
  await ok(browser.http(member, 'POST', '/v1/tokens', { name: 'usual' }));
  await ok(browser.http(member, 'POST', '/v1/tokens', { name: 'longest', expiresAt: inDays(90) }));
  for (const account of ['editor', 'admin']) {
    await ok(member.http('POST', '/v1/tokens', { body: { account, name: 'endless', expiresAt: null } }));
  }
});

test('a reset leaves tokens alone, unless recover-login is told to revoke them', async () => {
  const { token } = await enrol(member, 'leaked', []);
  const statusAfter = async (...flags: string[]) => {
    expect((await runZabra(['recover-login', member.configFile, '--user', 'leaked', ...flags])).code).toBe(0);
    return (await member.http('GET', '/v1/auth/me', { token })).status;
  };
  expect(await statusAfter()).toBe(200);
  expect(await statusAfter('--revoke-tokens')).toBe(401);
  expect(await auditEntries(member, 'action=token.revoke&target=leaked')).toMatchObject([{ actor: 'local' }]);
  await ok(member.http('DELETE', '/v1/accounts/leaked'));
});

test('the last administrator cannot be removed, even by two who remove each other at once', async () => {
  for (const body of [
    { disabled: true },
    { grants: [] },
    { grants: [{ role: 'administrator', namespace: 'default' }] },
  ]) {
    expect((await member.http('PUT', '/v1/accounts/admin', { body })).json.detail).toContain('last administrator');
  }
  expect((await member.http('DELETE', '/v1/accounts/admin')).status).toBe(409);

  await ok(other.http('POST', '/v1/accounts/second/recovery'));
  const { token } = await enrol(other, 'robot', [{ role: 'administrator' }]);
  const answers = await Promise.all(
    ['admin', 'second'].map((name) => other.http('DELETE', `/v1/accounts/${name}`, { token })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([204, 409]);
});

test('whoever can read the data folder recovers a lost login', async () => {
  expect(statSync(fileOf(other, 'local-credential.json')).mode & 0o777).toBe(0o600);
  const recovery = await runZabra(['recover-login', other.configFile]);
  expect(recovery.code).toBe(0);
  const browser = new CookieJar();
  await ok(browser.signIn(other, 'admin', printedPasswords(recovery.output)[0]));
  const { entries } = await ok(browser.http(other, 'GET', '/v1/audit?door=cli'));
  expect(entries).toMatchObject([{ actor: 'local', target: { name: 'admin' }, reason: 'recover-login' }]);

  await other.stop();
  const down = await runZabra(['recover-login', other.configFile]);
  expect(down).toEqual({ code: 1, output: expect.stringContaining('Is it running?') });
});

test('the first password is printed once, and no file holds a password or a token', async () => {
  const { token } = await enrol(member, 'on-disk', []);
  await member.stop();
  member.env.ZABRA_ADMIN_TOKEN = 'a-token-that-comes-too-late';
  await member.start();
  expect(printedPasswords(member.output)).toEqual([firstPassword]);
  expect((await member.http('GET', '/v1/auth/me', { token: member.env.ZABRA_ADMIN_TOKEN })).status).toBe(401);
  await ok(member.http('GET', '/v1/auth/me', { token }));

  const files = readdirSync(member.dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))));
  expect(stored.includes('on-disk')).toBe(true);
  expect([firstPassword, PASSWORD, token, member.adminToken].filter((secret) => stored.includes(secret))).toEqual([]);
});

test('a first password that a crash kept from being printed is printed at the next start', async () => {
  const login = generatePassword();
  const leaveUnprinted = () =>
    writeFileSync(fileOf(other, 'first-login.json'), JSON.stringify({ format: 1, ...login }));
  await other.wipe();
  mkdirSync(fileOf(other, ''), { recursive: true });
  // First as if it had crashed before the cluster was created, then as if after.
  for (let start = 0; start < 2; start++) {
    leaveUnprinted();
    await other.start();
    expect(printedPasswords(other.process!.output)).toEqual([login.password]);
    await ok(new CookieJar().signIn(other, 'admin', login.password));
    await eventually(() => !existsSync(fileOf(other, 'first-login.json')));
    await other.kill();
  }
});
