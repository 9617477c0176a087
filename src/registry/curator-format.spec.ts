import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { TreeRig } from '../../test/support/tree-rig.js';
import { decodeInstance, encodeInstance } from './curator-format.js';
import { readInstanceNode, saysTheSame } from './instance-node.js';
import { placeAt, placeOf } from './instance-paths.js';
import { Registration } from './registry.schemas.js';

const decode = (json: unknown) => decodeInstance(Buffer.from(JSON.stringify(json)));
const base = { address: 'host', port: 80 };

test('a stored registration is recognised when it is repeated, and no other is', () => {
  const name = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('__proto__', 'constructor', 'instance_status', '1'),
  );
  const registration = fc
    .record({
      address: fc.oneof(fc.ipV4(), fc.ipV6(), fc.constant('a.b-c')),
      port: fc.integer({ min: 1, max: 65_535 }),
      weight: fc.double({ min: 0, max: 10_000, noNaN: true }),
      metadata: fc.dictionary(name, fc.string({ unit: 'binary' })),
      secure: fc.boolean(),
      tags: fc.option(fc.subarray(['blue', '金丝雀']), { nil: undefined }),
      zone: fc.constantFrom(undefined, 'east'),
      status: fc.constantFrom(undefined, 'up', 'starting'),
      probe: fc.constantFrom(undefined, { type: 'tcp' }),
    })
    .map((body) => Registration.safeParse(JSON.parse(JSON.stringify(body))).data!)
    .filter(Boolean);
  fc.assert(
    fc.property(registration, (sent) => {
      const rig = new TreeRig();
      const place = placeOf({ namespace: 'default', service: 'orders', id: 'one' });
      const data = encodeInstance(place, sent, { timeMs: 0, persistent: true });
      rig.run((tx) => tx.put(place.path, data, { readOnly: true }));
      const node: any = readInstanceNode(rig.tree.view, place);
      expect(node.instance).toMatchObject({ ...sent, metadata: expect.anything() });
      expect(node.instance.metadata).toEqual(sent.metadata);
      expect(saysTheSame(node, sent)).toBe(true);
      const changes = [
        { port: sent.port + 1 },
        { address: 'other' },
        { weight: 10_001 },
        { secure: !sent.secure },
        { tags: ['other'] },
        { version: '2' },
        { probe: sent.probe ? undefined : ({ type: 'tcp' } as any) },
        { metadata: { ...sent.metadata, extra: '' } },
      ];
      for (const change of changes) expect(saysTheSame(node, { ...sent, ...change })).toBe(false);
    }),
    { seed: 2, numRuns: 100 },
  );
});

test.each([
  [
    { ...base, payload: null },
    { port: 80, secure: false, weight: 1, metadata: {}, status: 'up' },
  ],
  [{ ...base, payload: 'any class', future: true }, { status: 'up' }],
  [
    { ...base, sslPort: 443 },
    { port: 443, secure: true },
  ],
  [{ ...base, enabled: false }, { status: 'out-of-service' }],
  [{ ...base, payload: { metadata: { instance_status: 'up' } } }, { status: 'up' }],
  [{ ...base, payload: { metadata: { instance_status: ' ' } } }, { status: 'up' }],
  [{ ...base, payload: { metadata: { instance_status: 'DOWN' } } }, { status: 'down' }],
  [{ ...base, payload: { metadata: { instance_status: 'UNKNOWN' } } }, { status: 'out-of-service' }],
  [
    { ...base, payload: { metadata: { weight: 7, nothing: null } } },
    { weight: 7, metadata: { weight: '7' } },
  ],
  [{ ...base, payload: { metadata: { weight: 'heavy' } } }, { weight: 1 }],
])('%j is read as Curator and Spring mean it', (json, meaning) => {
  expect(decode(json)).toMatchObject(meaning);
});

test.each([
  [null, 'not an object'],
  [{ port: 80 }, '"address"'],
  [{ address: 'host' }, '"port" or "sslPort"'],
  [{ ...base, port: 70_000 }, '"port"'],
  [{ ...base, payload: 'x'.repeat(200_000) }, '128 KiB'],
])('the node %# is flagged with the cause', (json, cause) => {
  expect(decode(json)).toContain(cause);
});

test('no data makes the decoder throw, which on the apply path would stop the member', () => {
  const odd = fc.record({
    address: fc.constant('host'),
    port: fc.constant(1),
    payload: fc.record({ metadata: fc.jsonValue() }),
  });
  const data = fc.oneof(
    fc.uint8Array(),
    fc.json(),
    odd.map((json) => JSON.stringify(json)),
  );
  const deep = `{"address":"h","port":1,"payload":{"metadata":{"a":${'['.repeat(60_000)}${']'.repeat(60_000)}}}}`;
  const decodes = fc.property(data, (bytes) => expect(JSON.stringify(decodeInstance(Buffer.from(bytes)))).toBeTruthy());
  fc.assert(decodes, { seed: 4, numRuns: 500, examples: [[deep]] });
});

test('only a node two levels beneath a registry root is an instance', () => {
  for (const namespace of ['default', 'east']) {
    const ref = { namespace, service: 'services', id: '10.0.0.1:80' };
    expect(placeAt(placeOf(ref).path)).toMatchObject(ref);
  }
  const others = [
    '/services/a',
    '/services/a/b/c',
    '/servicesx/a/b',
    '/zabra/namespaces/east/config/a/b',
    '/zabra/namespaces/default/services/a/b',
    '/dubbo/a/consumers/b',
    '/dubbo/config/providers/b',
  ];
  expect(others.map(placeAt)).toEqual(others.map(() => null));
});

test('the address, the metadata and the tags each have a limit, which marks do not count against', () => {
  const saying = (metadata: object) => decode({ ...base, payload: { metadata } });
  const entries = (length: number) => Object.fromEntries(Array.from({ length }, (_, index) => [`k${index}`, '']));
  const tags = (count: number) => ({ tags: ` ${'a, '.repeat(count)}` });
  expect(decode({ ...base, address: 'a'.repeat(255) })).toMatchObject({ port: 80 });
  expect(decode({ ...base, address: 'a'.repeat(256) })).toContain('longer than 255');
  const marks = { weight: '1', instance_status: 'DOWN', 'zabra.replaced': '{}' };
  expect(saying({ ...entries(1024), ...marks })).toMatchObject(base);
  expect(saying(entries(1025))).toContain('more than 1024 entries');
  expect(saying(tags(256))).toMatchObject(base);
  expect(saying(tags(257))).toContain('more than 256 tags');
  expect([256, 257].map((count) => Registration.safeParse({ ...base, metadata: tags(count) }).success)).toEqual([
    true,
    false,
  ]);
});
