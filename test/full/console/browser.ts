import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import type { Member } from '../../support/ensemble.js';

const PASSWORD = 'a password for tests';

/** Chromium would otherwise call its maker's servers. */
const OFFLINE_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

let browser: Browser;
let faults: string[] = [];

beforeAll(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  if (!executablePath) throw new Error('chromium is not on PATH; "npm run test:full" installs it');
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', ...OFFLINE_FLAGS] });
});

// Every test also fails on a script error, a policy violation, an unexpected refusal or a request to another host.
afterEach(async () => {
  const found = faults;
  await Promise.all(browser.contexts().map((context) => context.close()));
  faults = [];
  expect(found).toEqual([]);
});

afterAll(() => browser?.close());

export async function addAccount(member: Member, name: string, ...grants: object[]): Promise<void> {
  const answer = await member.http('PUT', `/v1/accounts/${name}`, { body: { password: PASSWORD, grants } });
  if (answer.status >= 300) throw new Error(answer.text);
}

interface Visit {
  /** Failed requests that the test causes on purpose. A 401 is how the console learns that nobody is signed in. */
  failures?: RegExp;
}

/** Opens a view in a browser profile of its own. */
export async function visit(member: Member, view: string, { failures }: Visit = {}): Promise<Page> {
  const page = await browser.newPage({
    baseURL: `${member.url}/console/`,
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    timezoneId: 'Asia/Shanghai',
  });
  page.on('pageerror', (error) => faults.push(`${error.stack}`));
  page.on('console', (message) => {
    const text = message.text();
    const expected = text.startsWith('Failed to load resource') && (/status of 401/.test(text) || failures?.test(text));
    if (['error', 'warning'].includes(message.type()) && !expected) faults.push(`${text} (${message.location().url})`);
  });
  page.on('request', (request) => {
    if (new URL(request.url()).hostname !== '127.0.0.1') faults.push(`requested ${request.url()}`);
  });
  await page.goto(view);
  return page;
}

export async function signIn(page: Page, name: string, password = PASSWORD): Promise<void> {
  await page.getByLabel('Username').fill(name);
  await page.getByLabel('Password', { exact: true }).fill(password);
  await button(page, 'Sign in').click();
}

export async function visitAs(name: string, member: Member, view: string, options?: Visit): Promise<Page> {
  const page = await visit(member, view, options);
  await signIn(page, name);
  await button(page, name).waitFor();
  return page;
}

export const keyView = (key: string) => `config/key?${new URLSearchParams({ key })}`;

export const button = (scope: Page | Locator, name: string) => scope.getByRole('button', { name, exact: true });
export const link = (scope: Page | Locator, name: string) => scope.getByRole('link', { name, exact: true });
export const row = (page: Page, text: string | RegExp) => page.getByRole('row').filter({ hasText: text });

/** The editor, or one side of a diff. */
export const pane = (scope: Page | Locator, name = 'Value') => scope.getByRole('textbox', { name, exact: true });

export async function textOf(editor: Locator): Promise<string> {
  await editor.waitFor();
  return (await editor.locator('.cm-line').allTextContents()).join('\n');
}

export async function replaceText(page: Page, text: string): Promise<void> {
  await pane(page).press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

export async function confirm(page: Page, verb: string, reason: string): Promise<void> {
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Reason').fill(reason);
  await button(dialog, verb).click();
}

/** Returns once the server has accepted or refused it as stale. */
export async function publish(page: Page, reason: string): Promise<void> {
  await button(page, 'Review and publish').click();
  await confirm(page, 'Publish', reason);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}
