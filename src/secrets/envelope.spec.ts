import { expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { seal, sealedSize, unseal } from './envelope.js';

const dataKey = { number: 7, bytes: randomBytes(32) };
const keyOf = (number: number) => (number === 7 ? dataKey : undefined);
const ref = { namespace: 'prod', key: 'orders/db' };
// Rich in the bytes that padding is made of.
const values = fc
  .array(fc.constantFrom(0, 0x80, 0x41), { maxLength: 200, size: 'max' })
  .map((bytes) => Buffer.from(bytes));

test('any value comes back, and its size shows only in steps of 64 bytes', () => {
  const holds = fc.property(values, (value) => {
    const envelope = seal(dataKey, ref, value);
    expect(unseal(keyOf, ref, envelope)).toEqual(value);
    expect(envelope.length).toBe(sealedSize(value.length - (value.length % 64)));
    expect(envelope).not.toEqual(seal(dataKey, ref, value));
  });
  fc.assert(holds, { seed: 1 });
});

test('it opens for no other config key or data key, and not after any byte is changed or cut off', () => {
  const envelope = seal(dataKey, ref, Buffer.from('password'));
  expect(unseal(keyOf, { namespace: 'test', key: 'orders/db' }, envelope)).toBeNull();
  expect(unseal(keyOf, { namespace: 'prod/orders', key: 'db' }, envelope)).toBeNull();
  expect(unseal(() => ({ number: 7, bytes: randomBytes(32) }), ref, envelope)).toBeNull();
  for (let at = 0; at < envelope.length; at++) {
    const changed = Buffer.from(envelope);
    changed[at] ^= 1;
    expect([unseal(keyOf, ref, changed), unseal(keyOf, ref, envelope.subarray(0, at))]).toEqual([null, null]);
  }
});
