import { expect, test } from '@jest/globals';
import { passwordLimits, Throttle } from './throttle.js';

function admits(throttle: Throttle, nowMs: number, address: string, account = 'admin', device: string | null = null) {
  try {
    throttle.charge(passwordLimits(account, address, device), nowMs);
    return true;
  } catch {
    return false;
  }
}

const countOf = (length: number, admitted: (index: number) => boolean) =>
  Array.from({ length }, (_, index) => admitted(index)).filter(Boolean).length;

test('after five failures an address waits, for as long as it is told to, however often it knocks', () => {
  const throttle = new Throttle();
  expect(countOf(1000, () => admits(throttle, 0, '192.0.2.1'))).toBe(5);
  expect(() => throttle.charge(passwordLimits('admin', '192.0.2.1', null), 4000)).toThrow('try again in 6 s');
  expect(admits(throttle, 10_000, '192.0.2.1')).toBe(true);
});

test.each([null, 'browser'])('successes are limited for each account, whatever marks they earn (%s)', (device) => {
  const throttle = new Throttle();
  const limits = (index: number) => passwordLimits('admin', '192.0.2.1', device && `${device}${index}`);
  for (let index = 0; index < 30; index++) throttle.charge(limits(index), 0)(true);
  expect(() => throttle.charge(limits(30), 0)).toThrow('try again in 2 s');
  expect(countOf(10, () => admits(throttle, 0, '192.0.2.1', 'another'))).toBe(5);
});

test('an attempt that is taken back costs nothing', () => {
  const throttle = new Throttle();
  for (let count = 0; count < 100; count++) throttle.charge(passwordLimits('admin', '192.0.2.1', null), 0)();
  expect(countOf(10, () => admits(throttle, 0, '192.0.2.1'))).toBe(5);
});

test('an hour of guessing from one address never keeps another address out', () => {
  const throttle = new Throttle();
  for (let nowMs = 0; nowMs < 3600_000; nowMs += 1000) {
    admits(throttle, nowMs, '192.0.2.1');
    throttle.charge(passwordLimits('admin', '192.0.2.2', null), nowMs)();
  }
  expect(admits(throttle, 3600_000, '192.0.2.2')).toBe(true);
});

test('many addresses share one allowance for an account, but not with a browser that it has used', () => {
  const throttle = new Throttle();
  expect(countOf(200, (index) => admits(throttle, 0, `192.0.2.${index}`))).toBe(30);
  expect(admits(throttle, 0, '192.0.2.1', 'admin', 'laptop')).toBe(true);
});

test('one address cannot try many accounts, nor pose as many within its IPv6 network', () => {
  const throttle = new Throttle();
  expect(countOf(200, (index) => admits(throttle, 0, `2001:db8::${index}`, `account${index}`))).toBe(30);
});
