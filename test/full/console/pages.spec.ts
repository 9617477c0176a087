import { beforeAll, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import {
  addAccount,
  button,
  confirm,
  keyView,
  link,
  pane,
  replaceText,
  row,
  signIn,
  textOf,
  visit,
  visitAs,
} from './browser.js';

let ensemble: Ensemble;
let member: Member;

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 3 });
  [member] = ensemble.members;
  await addAccount(member, 'operator', { role: 'administrator' });
});

test('a link asks for a sign-in, then opens its view; signing out closes it', async () => {
  const page = await visit(member, 'audit?actor=operator');
  await signIn(page, 'operator', 'not the password');
  await page
    .getByRole('alert')
    .getByText(/password/)
    .waitFor();
  expect(await link(page, 'Use single sign-on').count()).toBe(0);
  await signIn(page, 'operator');
  expect(await page.getByLabel('Actor').inputValue()).toBe('operator');

  await button(page, 'operator').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await button(page, 'Sign in').waitFor();
  await page.reload();
  await button(page, 'Sign in').waitFor();
});

test('the theme follows the system until one is picked', async () => {
  const page = await visitAs('operator', member, '');
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.locator('html[data-mantine-color-scheme=dark]').waitFor();
  await button(page, 'Use the light theme').click();
  await page.reload();
  await page.locator('html[data-mantine-color-scheme=light]').waitFor();
});

test('the command on an empty page fills it, with no reload', async () => {
  const page = await visitAs('operator', member, '');
  for (const [section, name] of [
    ['Services', 'orders'],
    ['Config', 'orders/application.yaml'],
  ]) {
    await link(page, section).click();
    await page.getByRole('heading', { name: section }).waitFor();
    const command = await page.locator('pre').textContent();
    execFileSync('sh', ['-c', command], {
      env: { PATH: process.env.PATH, ZABRA_TOKEN: member.adminToken },
      stdio: 'pipe',
    });
    await link(page, name).waitFor();
  }
});

test('services and their instances follow what happens on another member', async () => {
  const instance = (method, id, port) =>
    ensemble.members[1].http(method, `/v1/services/default/search/${id}`, {
      body: port && { address: '10.0.0.7', port, ttlMs: 600_000, metadata: { zone: '<b>west</b>' } },
    });
  const page = await visitAs('operator', member, 'services');
  // With the page's polling off, only the watch stream can bring a change.
  await page.addInitScript('window.setInterval = () => 0');
  await page.reload();
  await page.getByText('Live').waitFor();
  await instance('PUT', 'search-1', 9001);
  await row(page, 'search').getByText('1 of 1').waitFor();
  await link(page, 'search').click();
  await row(page, '10.0.0.7:9001').getByText('zone=<b>west</b>').waitFor();
  await page.getByText('Live').waitFor();
  await instance('PUT', 'search-2', 9002);
  await row(page, 'search-2').waitFor();
  await page.getByLabel('Filter instances').fill(':9002');
  await row(page, 'search-1').waitFor({ state: 'detached' });
  await instance('DELETE', 'search-2');
  await page.getByText('No instance matches').waitFor();
});

test('the audit is paged, filtered, searched, opened and exported', async () => {
  for (let n = 1; n <= 55; n++)
    await member.http('PUT', `/v1/config/default/audited?reason=step${n}x`, { body: `n=${n}` });
  const page = await visitAs('operator', member, 'audit');
  const shows = (count) => eventually(async () => expect(await page.locator('tbody tr').count()).toBe(count));
  await page.getByLabel('Target').fill('audited');
  await page.waitForURL(/target=audited/);
  await link(page, 'Next page').click();
  await shows(5);
  await page.getByLabel('Search').fill('step7x');
  await shows(1);

  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Export JSON Lines').click()]);
  expect(JSON.parse(readFileSync(await download.path(), 'utf8'))).toMatchObject({ reason: 'step7x' });
  const [csv] = await Promise.all([page.waitForEvent('download'), link(page, 'Export CSV').click()]);
  expect(readFileSync(await csv.path(), 'utf8').match(/step\d+x/g)).toEqual(['step7x']);

  await row(page, 'step7x').locator('time').click();
  await page.reload();
  expect([await textOf(pane(page, 'Before: version 6')), await textOf(pane(page, 'After: version 7'))]).toEqual([
    'n=6',
    'n=7',
  ]);
  await button(page, 'Close').click();

  // The browser's clock is eight hours ahead of UTC.
  await page.getByLabel('Until').fill('2020-01-01T08:00');
  await page.getByText('No entry matches').waitFor();
  expect(new URL(page.url()).searchParams.get('to')).toBe('2020-01-01T00:00:00.000Z');
});

test('an account lands in its own namespace, and is told what it may not see', async () => {
  await member.http('PUT', '/v1/namespaces/team', { body: {} });
  await member.http('PUT', '/v1/config/team/theirs', { body: 'x' });
  await addAccount(member, 'team-viewer', { role: 'viewer', namespace: 'team' });
  const page = await visitAs('team-viewer', member, 'config', { failures: /403/ });
  await link(page, 'theirs').waitFor();
  await link(page, 'Audit').click();
  await page.getByText('Your role does not allow this').waitFor();
});

test('without a quorum pages show the local copy and say so, and work again once it is back', async () => {
  await member.http('PUT', '/v1/config/default/last-known', { body: 'on' });
  const page = await visitAs('operator', member, keyView('last-known'), { failures: /503/ });
  await Promise.all(ensemble.members.slice(1).map((other) => other.kill()));
  const notice = page.getByRole('alert').filter({ hasText: 'own copy' });
  await notice.waitFor();

  await page.goto('services');
  await link(page, 'search').waitFor();
  await link(page, 'Audit').click();
  await link(page, 'last-known').click();
  expect(await textOf(pane(page))).toBe('on');
  expect(await notice.count()).toBe(1);
  await replaceText(page, 'off');
  await button(page, 'Review and publish').click();
  await confirm(page, 'Publish', 'During the outage');
  await page.getByText('That did not go through').waitFor();

  await ensemble.start([ensemble.members[1]]);
  await notice.waitFor({ state: 'detached' });
  await button(page, 'Publish').click();
  await page.getByText('Published version 2').waitFor();
});

test('a page outlives a restart of the member that serves it', async () => {
  await ensemble.start();
  await member.http('PUT', '/v1/config/default/restarted', { body: 'before' });
  const page = await visitAs('operator', member, keyView('restarted'), { failures: /503|net::ERR_/ });
  await pane(page).waitFor();
  await member.kill();
  const notice = page.getByRole('alert').filter({ hasText: 'what was last loaded' });
  await notice.waitFor();
  expect(await textOf(pane(page))).toBe('before');

  await ensemble.leader();
  await ensemble.members[1].http('PUT', '/v1/config/default/restarted', { body: 'after' });
  await ensemble.start();
  await notice.waitFor({ state: 'detached' });
  await pane(page).getByText('after').waitFor();
});
