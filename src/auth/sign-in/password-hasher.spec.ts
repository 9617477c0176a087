import { afterAll, expect, test } from '@jest/globals';
import { generatePassword } from './password-hash.js';
import { PasswordHasher, WAITING_MAX, WAITING_PER_ACCOUNT_MAX } from './password-hasher.js';

const hasher = new PasswordHasher();
afterAll(() => hasher.onModuleDestroy());

test('a password matches its own hash, however its accents were typed, and no other does', async () => {
  const hash = await hasher.hash('cr\u00e8me br\u00fbl\u00e9e');
  expect(hash).toMatch(/^\$scrypt\$ln=15,r=8,p=3\$/);
  expect(await hasher.verify('cre\u0300me bru\u0302le\u0301e', hash, 'stranger', 'editor')).toBe(true);
  expect(await hasher.verify('creme brulee', hash, 'stranger', 'editor')).toBe(false);
  expect(await hasher.verify('', null, 'stranger', 'editor')).toBe(false);
});

test('strangers past the bound are refused at once, and a known browser goes ahead of those who wait', async () => {
  const { password, passwordHash } = generatePassword();
  let asked = 0;
  const done: string[] = [];
  const ask = (asker: 'known' | 'stranger') =>
    hasher.verify(password, passwordHash, asker, `account${asked++}`).then(() => done.push(asker));
  const strangers = Array.from({ length: WAITING_MAX + 1 }, () => ask('stranger'));
  await expect(ask('stranger')).rejects.toMatchObject({ kind: 'throttled' });
  await Promise.all([...strangers, ask('known')]);
  expect(done.indexOf('known')).toBe(1);
});

test.each(['known', 'stranger'] as const)('one account cannot fill the line of the %s', async (asker) => {
  const { password, passwordHash } = generatePassword();
  const ask = (account: string) => hasher.verify(password, passwordHash, asker, account);
  const flood = Promise.allSettled(Array.from({ length: 2 * WAITING_MAX }, () => ask('busy')));
  expect(await ask('quiet')).toBe(true);
  expect((await flood).filter(({ status }) => status === 'fulfilled')).toHaveLength(1 + WAITING_PER_ACCOUNT_MAX);
});
