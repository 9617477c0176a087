import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ByteReader, MalformedInput } from '#base';
import { formatMember, Membership, parseMember, readMessage, readStatus } from '#zab';

const voters = (ids) => ids.map((id) => parseMember(id, `host${id}:2888:3888`));
const ids = fc.uniqueArray(fc.integer({ min: 1, max: 7 }), { minLength: 1 });
const subsets = Array.from({ length: 128 }, (_, bits) => bits << 1);
const quorumsOf = (membership) => subsets.filter((bits) => membership.hasQuorum((id) => (bits & (1 << id)) !== 0));

test('a quorum of a joint membership meets every quorum of the old and of the new one', () => {
  const overlap = fc.property(ids, ids, (before, after) => {
    const joint = quorumsOf(new Membership(1, voters(after), voters(before)));
    const plain = [before, after].flatMap((members) => quorumsOf(new Membership(0, voters(members))));
    expect(joint.length).toBeGreaterThan(0);
    expect(joint.every((one) => plain.every((other) => one & other))).toBe(true);
  });
  fc.assert(overlap, { seed: 1, numRuns: 100 });
});

test('a quorum has reached what its slowest member has, and observers add nothing', () => {
  const membership = new Membership(0, [...voters([1, 2, 3, 4]), parseMember(5, 'e:1:2:observer')]);
  expect(membership.reachedByQuorum((id) => id * 10)).toBe(20);
  expect(membership.hasQuorum((id) => id >= 3)).toBe(false);
});

describe('server lines', () => {
  test.each([
    ['a:2888:3888', 'a:2888:3888:participant'],
    [' a.example : 2888 : 3888 : Observer ; 2181 ', 'a.example:2888:3888:observer;0.0.0.0:2181'],
    ['[2001:db8::1]:2888:3888;[::1]:2181', '[2001:db8::1]:2888:3888:participant;[::1]:2181'],
  ])('%s is read, and survives the log', (line, shown) => {
    const membership = new Membership(2 ** 32 + 1, [parseMember(4, line)], voters([1]));
    expect(formatMember(membership.members[0])).toBe(shown);
    expect(Membership.decode(membership.encode())).toEqual(membership);
  });

  test.each([
    ['a:2888', /expected host:quorumPort/],
    ['2001:db8::1:2888:3888', /expected host:quorumPort/],
    ['a:2888:70000', /70000 is no port/],
    ['a:2888:2888', /must differ/],
    ['a:1:2|b:1:2', /one address/],
  ])('%s is refused with the cause', (line, cause) => {
    expect(() => parseMember(1, line)).toThrow(cause);
  });
});

test('random bytes from a peer are a message or malformed, never a crash', () => {
  const survives = fc.property(fc.nat(16), fc.uint8Array({ maxLength: 80, size: 'max' }), (kind, rest) => {
    for (const read of [readMessage, (input) => readStatus(1, input)]) {
      try {
        read(new ByteReader(Buffer.from([kind, ...rest])));
      } catch (error) {
        expect(error).toBeInstanceOf(MalformedInput);
      }
    }
  });
  fc.assert(survives, { seed: 1, numRuns: 2000 });
});
