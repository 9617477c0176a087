import { beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import {
  addAccount,
  button,
  confirm,
  keyView,
  link,
  pane,
  publish,
  replaceText,
  row,
  signIn,
  textOf,
  visitAs,
} from './browser.js';

let member: Member;

const pathOf = (key) => `/v1/config/default/${key.split('/').map(encodeURIComponent).join('/')}`;
const put = (key, body, query = '') => member.http('PUT', pathOf(key) + query, { body });
const get = (key) => member.http('GET', pathOf(key));

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
  await addAccount(member, 'editor', { role: 'editor' });
  await addAccount(member, 'viewer', { role: 'viewer' });
});

test('a key is created, edited, looked up in its history and deleted', async () => {
  const key = 'billing/limits.json';
  const [first, second] = ['[127525757991925097, 1.10]', '[127525757991925097, 1.10, "中文"]'];
  const page = await visitAs('editor', member, 'config');
  await button(page, 'New key').click();
  await page.getByLabel('Key', { exact: true }).fill(key);
  await pane(page).pressSequentially(first);
  await publish(page, 'First limits');
  await page.getByRole('heading', { name: key }).waitFor();
  expect((await get(key)).headers.get('zabra-format')).toBe('json');
  // The editor, and then its language, load after the page.
  const highlighted = pane(page).locator('.cm-line span');
  await highlighted.first().waitFor();
  expect(await highlighted.allTextContents()).toEqual(['127525757991925097', '1.10']);

  await pane(page).press('ControlOrMeta+a');
  await page.keyboard.type(second);
  await button(page, 'Review and publish').click();
  expect([await textOf(pane(page, 'Version 1')), await textOf(pane(page, 'Your text'))]).toEqual([first, second]);
  expect(await button(page, 'Publish').isDisabled()).toBe(true);
  await confirm(page, 'Publish', 'Add a name & more');
  await page.getByText('Published version 2').waitFor();
  expect((await get(key)).text).toBe(second);

  await page.getByRole('tab', { name: 'History' }).click();
  await link(row(page, 'Add a name & more'), 'Version 2').click();
  await page.reload();
  expect([await textOf(pane(page, 'Version 1')), await textOf(pane(page, 'Version 2'))]).toEqual([first, second]);
  await button(page, 'Close').click();

  await button(page, 'Delete').click();
  expect((await get(key)).status).toBe(200);
  await confirm(page, 'Delete', 'No longer read');
  await page.getByRole('heading', { name: 'Config' }).waitFor();
  expect((await get(key)).status).toBe(404);
  await page.goBack();
  await row(page, 'No longer read').getByText('Deleted').waitFor();
});

test('an edit changes no byte that the operator did not touch', async () => {
  const files = {
    'bytes/windows.properties': '\uFEFFport=80\r\ndir=C:\\new  \r\n',
    'bytes/mixed.txt': 'port: 80\n\tb: 0123\r\nc: "a\rb\u2028"\n# 中文 🦓',
  };
  const page = await visitAs('editor', member, 'config');
  for (const [key, stored] of Object.entries(files)) {
    await put(key, stored);
    await page.goto(keyView(key));
    await pane(page).press('End');
    await page.keyboard.type('80\n#');
    await publish(page, 'Another port');
    expect((await get(key)).bytes).toEqual(Buffer.from(stored.replace(/80(\r?\n)/, '8080$1#$1')));
  }
});

test('pasted lines take the line ending of the value', async () => {
  await put('bytes/pasted', 'a\r\n');
  const page = await visitAs('editor', member, keyView('bytes/pasted'));
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText('b\r\nc\n'));
  await pane(page).press('ControlOrMeta+End');
  await pane(page).press('ControlOrMeta+v');
  await publish(page, 'Two more');
  expect((await get('bytes/pasted')).text).toBe('a\r\nb\r\nc\r\n');
});

test('a binary value is offered as a download and never as text', async () => {
  const bytes = Buffer.from([0xff, 0xfe, 0x00, 0x0d, 0x0a]);
  await put('tls/store.txt', bytes);
  const page = await visitAs('editor', member, keyView('tls/store.txt'));
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, 'Download it').click()]);
  expect(readFileSync(await download.path())).toEqual(bytes);
  expect(await pane(page).count()).toBe(0);
});

test('a stale save is refused, shows what changed, and can be published on top of it', async () => {
  await put('race', 'a=1');
  const page = await visitAs('editor', member, keyView('race'), { failures: /412/ });
  await replaceText(page, 'a=mine');
  await put('race', 'a=theirs', '?description=Theirs');
  await page.getByText('This key has changed').waitFor();
  await publish(page, 'Too late');
  const refusal = page.getByRole('alert').filter({ hasText: 'Your save was refused' });
  expect([await textOf(pane(refusal, 'Version 1')), await textOf(pane(refusal, 'Version 2'))]).toEqual([
    'a=1',
    'a=theirs',
  ]);
  expect([await textOf(pane(page)), (await get('race')).text]).toEqual(['a=mine', 'a=theirs']);

  await button(page, 'Continue from version 2').click();
  await publish(page, 'Having seen theirs');
  expect((await get('race')).text).toBe('a=mine');
  expect((await member.http('GET', '/v1/config/default?prefix=race')).json.keys).toMatchObject([
    { version: 3, description: 'Theirs' },
  ]);
});

test('a new key never overwrites one that exists, whatever it is called', async () => {
  await put('taken', 'first');
  const page = await visitAs('editor', member, 'config/new', { failures: /412/ });
  await replaceText(page, 'second');
  for (const [key, cause] of [
    ['taken', /exists/],
    ['other/../taken', /cannot have/],
  ]) {
    await page.getByLabel('Key', { exact: true }).fill(key);
    await button(page, 'Review and publish').click();
    await confirm(page, 'Publish', 'A mistake');
    await page.getByRole('alert').getByText(cause).waitFor();
    await button(page, 'Cancel').click();
  }
  expect([await textOf(pane(page)), (await get('taken')).text]).toEqual(['second', 'first']);
});

test('a publish whose answer was lost can be repeated, and happens once', async () => {
  await put('lost', 'old');
  const page = await visitAs('editor', member, keyView('lost'), { failures: /ERR_CONNECTION_RESET/ });
  await replaceText(page, 'new');
  const loseAnswer = async (route) => {
    await route.fetch();
    await route.abort('connectionreset');
  };
  await page.route(/reason=/, loseAnswer, { times: 1 });
  await button(page, 'Review and publish').click();
  await confirm(page, 'Publish', 'Once');
  await page.getByRole('dialog').getByText('does not answer').waitFor();
  await button(page, 'Publish').click();
  await page.getByText('Published version 2').waitFor();
  expect((await get('lost')).headers.get('etag')).toBe('"2"');
});

test('unsaved text survives other pages, an ended login and a reload', async () => {
  await put('draft', 'old');
  const page = await visitAs('editor', member, keyView('draft'));
  await replaceText(page, 'an hour of work');
  await link(page.getByRole('navigation'), 'Config').click();
  await link(row(page, 'Unsaved'), 'draft').click();
  // Setting a password ends the account's logins.
  await addAccount(member, 'editor', { role: 'editor' });
  await page.getByText('Your login has ended').waitFor();
  await page.reload();
  await signIn(page, 'editor');
  await publish(page, 'At last');
  expect((await get('draft')).text).toBe('an hour of work');
});

test('odd names stay distinct, and markup in a name, description or value stays text', async () => {
  const markup = '<img src=x onerror=alert(1)>';
  const keys = ['odd/a/b', 'odd/a%b', 'odd/a%2Fb', 'odd/a\\b', 'odd/a b', 'odd/a+b?c#d&e', `odd/${markup}`];
  for (const key of keys) await put(key, `value of ${key}`, `?${new URLSearchParams({ description: markup })}`);
  const page = await visitAs('viewer', member, 'config?search=odd');
  for (const key of keys) {
    await row(page, markup).getByRole('link', { name: key, exact: true }).click();
    expect(await textOf(pane(page))).toBe(`value of ${key}`);
    expect(await page.locator('main img[src=x]').count()).toBe(0);
    await page.goBack();
  }
});

test('a viewer reads a value and cannot change it', async () => {
  await put('fixed', 'as it is');
  const page = await visitAs('viewer', member, keyView('fixed'));
  await pane(page).pressSequentially('changed');
  expect(await textOf(pane(page))).toBe('as it is');
  await page.getByText('Your role may read config but not change it').waitFor();
  expect(await button(page, 'Delete').isDisabled()).toBe(true);
});

test('the list is picked by namespace, paged and filtered', async () => {
  await member.http('PUT', '/v1/namespaces/staging', { body: {} });
  const names = Array.from({ length: 60 }, (_, index) => `app/key-${index + 100}`);
  await Promise.all(names.map((name) => member.http('PUT', `/v1/config/staging/${name}`, { body: 'x' })));
  const page = await visitAs('viewer', member, 'config');
  const shows = (expected) =>
    eventually(async () => expect(await page.getByRole('row').getByRole('link').allTextContents()).toEqual(expected));
  await page.getByRole('combobox', { name: 'Namespace' }).click();
  await page.getByRole('option', { name: 'staging' }).click();
  await shows(names.slice(0, 50));
  await link(page, 'Next page').click();
  await shows(names.slice(50));
  await page.getByLabel('Filter keys').fill('KEY-10');
  await shows(names.slice(0, 10));
  await page.reload();
  await shows(names.slice(0, 10));
});

test('in a protected namespace, a save and a deletion say that they wait for approval', async () => {
  await member.http('PUT', '/v1/namespaces/guarded');
  await member.http('PUT', '/v1/config/guarded/limit', { body: 'stable' });
  await member.http('PUT', '/v1/namespaces/guarded/protection');
  const page = await visitAs('editor', member, `${keyView('limit')}&namespace=guarded`);
  await replaceText(page, 'proposed');
  await button(page, 'Review and publish').click();
  await confirm(page, 'Publish', 'Raise it');
  await page.getByText('Waiting for approval').waitFor();
  expect(await page.getByText('Published version').count()).toBe(0);
  await eventually(async () => (await textOf(pane(page))) === 'stable');

  await button(page, 'Delete').click();
  await confirm(page, 'Delete', 'Unused');
  await page.getByText('Waiting for approval').nth(1).waitFor();
  expect(await textOf(pane(page))).toBe('stable');
  expect((await member.http('GET', '/v1/config-releases/guarded')).json.releases).toHaveLength(2);
});

test('a secret is shown masked, with no editor to save a mask from, and its value never reaches the browser', async () => {
  await put('vault/password', 'earlier-password');
  await put('vault/password', 'present-password', '?secret');
  await addAccount(member, 'keeper', { role: 'editor', secrets: true });
  const page = await visitAs('keeper', member, keyView('vault/password'));
  await page.getByText('This value is secret').waitFor();
  expect(await button(page, 'Review and publish').count()).toBe(0);
  await page.getByRole('tab', { name: 'History' }).click();
  await link(page, 'Version 2').click();
  await link(page, 'Download version 2').waitFor();
  expect(await page.content()).not.toMatch(/(earlier|present)-password/);

  // Reads are recorded in order, so once this one is there, any by the page would be too.
  expect((await get('vault/password')).text).toBe('present-password');
  const readers = async () =>
    (await member.http('GET', '/v1/audit?action=secret.read')).json.entries.map(({ actor }) => actor);
  await eventually(async () => expect(await readers()).toEqual(['admin']));
});
