import { isIP } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { guardedHost } from './guard.js';

// Nothing here opens a socket or asks DNS: the guard is called as a function, with a resolver of the test's own.

const answering =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: isIP(address) }));

/** What a socket would be told to connect to. */
const lookUp = (host, resolver, options = { all: true }) =>
  new Promise((resolve, reject) =>
    guardedHost(host, resolver).lookup(host, options, (error, ...found) => (error ? reject(error) : resolve(found))),
  );

const REFUSED = [
  ['169.254.169.254', 'link-local'],
  ['169.254.0.0', 'link-local'],
  ['169.254.255.255', 'link-local'],
  ['fe80::1', 'link-local'],
  ['FEBF::1', 'link-local'],
  ['fe80::1%eth0.100', 'link-local'],
  ['::ffff:169.254.169.254', 'link-local'],
  ['0:0:0:0:0:ffff:a9fe:a9fe', 'link-local'],
  ['::a9fe:a9fe', 'link-local'],
  ['::ffff:0:a9fe:a9fe', 'link-local'],
  ['64:ff9b::169.254.169.254', 'link-local'],
  ['64:ff9b:1:a9fe:a9:fe00::', 'link-local'],
  ['64:ff9b:1:a9:fe:a9fe::', 'link-local'],
  ['64:ff9b:1:0:a9:fea9:fe00:0', 'link-local'],
  ['64:ff9b:1::a9fe:a9fe', 'link-local'],
  ['2002:a9fe:a9fe::1', 'link-local'],
  ['2001:0:1:2:3:4:5601:5601', 'link-local'],
  ['100.100.100.200', 'cloud-metadata'],
  ['64:ff9b::6464:64c8', 'cloud-metadata'],
  ['168.63.129.16', 'cloud-metadata'],
  ['192.0.0.192', 'cloud-metadata'],
  ['fd00:ec2::254', 'cloud-metadata'],
  ['fd20:ce::254', 'cloud-metadata'],
];

const ALLOWED = [
  '127.0.0.1',
  '::1',
  '10.0.0.7',
  '169.253.255.255',
  '169.255.0.0',
  '100.100.100.201',
  'fd00::1',
  '64:ff9b::10.0.0.7',
];

describe('the guard on outgoing calls', () => {
  test.each(REFUSED)('refuses %s as %s, given outright or behind a name', async (address, kind) => {
    expect(() => guardedHost(address, answering())).toThrow(`${address} is a ${kind} address`);
    await expect(lookUp('hooks.test', answering(address))).rejects.toThrow(
      `resolves to ${address}, which is a ${kind}`,
    );
  });

  test.each(ALLOWED)('allows %s', async (address) => {
    expect(guardedHost(address, answering()).host).toBe(address);
    expect(await lookUp('hooks.test', answering(address))).toEqual([[{ address, family: isIP(address) }]]);
  });

  test('refuses every link-local address in every spelling that a URL takes', () => {
    const octet = fc.integer({ min: 0, max: 255 });
    const property = fc.property(octet, octet, (c, d) => {
      const low = c * 256 + d;
      const whole = 0xa9fe0000 + low;
      const spellings = [
        `${whole}`,
        `0x${whole.toString(16)}`,
        `0251.0376.0${c.toString(8)}.0${d.toString(8)}`,
        `169.254.${low}`,
        `169.254.${c}.${d}.`,
        `%31%36%39.254.${c}.${d}`,
        `１６９。２５４。${c}。${d}`,
        `[::ffff:169.254.${c}.${d}]`,
        `[64:ff9b::a9fe:${low.toString(16)}]`,
      ];
      for (const spelling of spellings) {
        expect(() => guardedHost(new URL(`http://${spelling}/`).hostname, answering())).toThrow('link-local');
      }
    });
    fc.assert(property, { seed: 1 });
  });

  test('refuses a name if any one of its addresses is refused', async () => {
    await expect(lookUp('hooks.test', answering('10.0.0.7', '169.254.169.254'))).rejects.toThrow('link-local');
  });

  test('hands the socket the addresses it checked, and checks a changed answer again', async () => {
    const answers = ['10.0.0.7', '169.254.169.254'];
    const rebinding = () => answering(answers.shift())();
    expect(await lookUp('hooks.test', rebinding, { all: false })).toEqual(['10.0.0.7', 4]);
    await expect(lookUp('hooks.test', rebinding)).rejects.toThrow('link-local');
  });

  test('says so when a name has no address', async () => {
    await expect(lookUp('hooks.test', answering())).rejects.toThrow('hooks.test has no address');
  });
});
