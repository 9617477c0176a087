import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { selects } from './audience.js';

const audience = (rule) => ({ id: '7', labels: [], addresses: [], percent: 0, ...rule });
const client = (facts) => ({ id: 'c', address: null, labels: {}, ...facts });
const chosen = (rule) =>
  Array.from({ length: 2000 }, (_, i) => `orders-${i}`).filter((id) => selects(audience(rule), client({ id })));

test('a percentage takes about that share, and another canary takes other clients', () => {
  expect([chosen({ percent: 0 }).length, chosen({ percent: 100 }).length]).toEqual([0, 2000]);
  const first = chosen({ percent: 10 });
  expect(Math.abs(first.length - 200)).toBeLessThan(40);
  expect(chosen({ percent: 10, id: '8' }).filter((id) => first.includes(id)).length).toBeLessThan(40);
});

test('raising the percentage drops nobody', () => {
  const percent = fc.double({ min: 0, max: 100, noNaN: true });
  const keeps = fc.property(fc.string(), percent, percent, (id, a, b) => {
    const at = (percent) => selects(audience({ percent }), client({ id }));
    return !at(Math.min(a, b)) || at(Math.max(a, b));
  });
  fc.assert(keeps, { seed: 1 });
});

test('a client needs all the labels of one set', () => {
  const rule = audience({ labels: [{ zone: 'east', tier: 'web' }, { beta: '' }] });
  const sets = [{ zone: 'east', tier: 'web', more: 'x' }, { beta: '' }, { zone: 'east' }, {}];
  expect(sets.map((labels) => selects(rule, client({ labels })))).toEqual([true, true, false, false]);
});

test('addresses match singly and by network, in both families', () => {
  const rule = audience({ addresses: ['10.1.0.0/16', '192.168.0.9', 'fd00::/8'] });
  const addresses = ['10.1.2.3', '192.168.0.9', 'fd00::1', '10.2.0.1', '192.168.0.90', '::1', null];
  expect(addresses.filter((address) => selects(rule, client({ address })))).toEqual(addresses.slice(0, 3));
});
