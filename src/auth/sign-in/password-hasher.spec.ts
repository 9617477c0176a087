import { afterAll, expect, test } from '@jest/globals';
import { generatePassword } from './password-hash.js';
import { PasswordHasher, WAITING_MAX } from './password-hasher.js';

const hasher = new PasswordHasher();
afterAll(() => hasher.onModuleDestroy());

test('a password matches its own hash, however its accents were typed, and no other does', async () => {
  const hash = await hasher.hash('cr\u00e8me br\u00fbl\u00e9e');
  expect(hash).toMatch(/^\$scrypt\$ln=15,r=8,p=3\$/);
  expect(await hasher.verify('cre\u0300me bru\u0302le\u0301e', hash, 'stranger')).toBe(true);
  expect(await hasher.verify('creme brulee', hash, 'stranger')).toBe(false);
  expect(await hasher.verify('', null, 'stranger')).toBe(false);
});

test('strangers past the bound are refused at once, and a known browser goes ahead of those who wait', async () => {
  const { password, passwordHash } = generatePassword();
  const done: string[] = [];
  const ask = (asker: 'known' | 'stranger') =>
    hasher.verify(password, passwordHash, asker).then(() => done.push(asker));
  const strangers = Array.from({ length: WAITING_MAX + 1 }, () => ask('stranger'));
  await expect(ask('stranger')).rejects.toMatchObject({ kind: 'throttled' });
  await Promise.all([...strangers, ask('known')]);
  expect(done.indexOf('known')).toBe(1);
});
