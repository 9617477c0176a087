import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { consumersOf, decodeProvider } from './dubbo-format.js';

const decode = (url: string) => decodeProvider(encodeURIComponent(url));

test.each([
  ['dubbo://10.0.0.1:20880/a.B?side=provider', { address: '10.0.0.1', port: 20880, weight: 100, status: 'up' }],
  ['tri://[fd00::1]:50051/a.B?weight=7', { address: 'fd00::1', port: 50051, weight: 7 }],
  ['dubbo://fd00:0:0:0:0:0:0:1:20880/a.B', { address: 'fd00:0:0:0:0:0:0:1', port: 20880 }],
  ['dubbo://host:1/a.B?disabled=true&ssl-enabled=true', { status: 'out-of-service', secure: true }],
])('%s is a provider', (url, meaning) => {
  expect(decode(url)).toMatchObject(meaning);
});

test('credentials in the URL are left out', () => {
  const provider = decode('dubbo://user:hid@den@host:1/a.B?token=hidden&secretKey=hidden&methods=a,b&rule=x=1');
  expect(provider).toMatchObject({ address: 'host', metadata: { protocol: 'dubbo', methods: 'a,b', rule: 'x=1' } });
  expect(JSON.stringify(provider)).not.toMatch(/hid|den/);
});

test('any other name is flagged, and none throws', () => {
  expect(decodeProvider('%E0%A4%A')).toContain('not an encoded URL');
  expect(decode('dubbo://host/a.B')).toContain('host and port');
  const name = fc.string({ unit: 'binary' });
  const decodes = fc.property(
    fc.oneof(
      name,
      name.map((rest) => `a%3A%2F%2Fh%3A1%3F${rest}`),
    ),
    (name) => {
      expect(decodeProvider(name)).toBeTruthy();
    },
  );
  fc.assert(decodes, { seed: 3 });
});

const nameOf = (length: number) =>
  encodeURIComponent('a://h:1/a.B?x.application=no&application=app&p=').padEnd(length, 'x');

test('a name is read up to 16 KiB', () => {
  expect(decodeProvider(nameOf(16_384))).toMatchObject({ address: 'h' });
  expect(decodeProvider(nameOf(16_385))).toContain('longer than 16384');
});

test('the consumers are bounded by their number and by the length of their names', () => {
  const listed = (names: string[]) => consumersOf({ children: () => names }, 'a.B');
  expect(listed([nameOf(16_385), nameOf(100)])).toEqual([{ application: 'app', address: 'h:1' }]);
  expect(listed(Array(6000).fill(nameOf(100)))).toHaveLength(5000);
  expect(listed(Array(6000).fill(nameOf(16_384)))).toHaveLength(256);
});
