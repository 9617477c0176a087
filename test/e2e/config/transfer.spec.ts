import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import AdmZip from 'adm-zip';
import fc from 'fast-check';
import { accountWith, ok } from '../../support/calls.js';
import { Ensemble, runZabra, type Member } from '../../support/ensemble.js';

let ensemble: Ensemble;
let member: Member;
let namespace: string;
let namespaces = 0;

async function freshNamespace() {
  namespace = `n${++namespaces}`;
  await ok(member, 'PUT', `/v1/namespaces/${namespace}`, {});
}

beforeAll(async () => {
  ensemble = await Ensemble.start();
  [member] = ensemble.members;
});
beforeEach(freshNamespace);

const send = (query: string, body: string | Buffer, token?: string) =>
  member.http('POST', `/v1/config-import/${namespace}?${query}`, { body, token });
const fetchExport = (query = '', token?: string) =>
  member.http('GET', `/v1/config-export/${namespace}?${query}`, { token });
const keyUrl = (key: string) => `/v1/config/${namespace}/${key.split('/').map(encodeURIComponent).join('/')}`;
const put = (key: string, value: string | Buffer, query = '') => ok(member, 'PUT', `${keyUrl(key)}?${query}`, value);
const listed = async () => (await ok(member, 'GET', `/v1/config/${namespace}?limit=1000`)).keys;

async function stored(encoding: BufferEncoding = 'utf8') {
  const read = async ({ key }) => [key, (await member.http('GET', keyUrl(key))).bytes.toString(encoding)];
  return Object.fromEntries(await Promise.all((await listed()).map(read)));
}

/** The library would tidy a name that it is given, so each is set afterwards. */
function zipOf(files: Record<string, string | Buffer>): Buffer {
  const zip = new AdmZip();
  for (const [index, [name, value]] of Object.entries(files).entries()) {
    zip.addFile(`${index}`, Buffer.from(value)).entryName = name;
  }
  return zip.toBuffer();
}

describe('files of settings', () => {
  const SETTINGS = { 'orders/db.url': 'jdbc:x://h/库', 'orders/db.id': '127525757991925097', 'orders/log.json': 'on' };
  const FILES = {
    properties: '# pool\ndb.url = jdbc:x://h/\\u5e93\n\n! id\ndb.id:127525757991925097\nlog.json=on\n',
    env: '# pool\nexport db.url="jdbc:x://h/库"\n\ndb.id=127525757991925097 # id\nlog.json=\'on\'\n',
    yaml: '# pool\n---\ndb:\n  url: old\n  id: 127525757991925097\n---\ndb.url: jdbc:x://h/库\nlog: {json: on}\n---\n',
    json: '{\n"db": {"url": "jdbc:x://h/库", "id": 127525757991925097},\n"log.json": "on"\n}\n',
  };

  test.each(Object.keys(FILES))('%s imports the same with CRLF, a byte order mark or no last newline', async (from) => {
    const clean = FILES[from];
    for (const file of [clean, clean.replaceAll('\n', '\r\n'), `\ufeff${clean}`, clean.trimEnd()]) {
      await freshNamespace();
      expect((await send(`from=${from}&into=orders`, file)).json).toMatchObject({ status: 'published' });
      expect(await stored()).toEqual(SETTINGS);
    }
  });

  test("a document for a profile goes to that profile's layer", async () => {
    const file = 'hosts: [a, b]\n---\nspring.config.activate.on-profile: prod\nhosts: [c]\n';
    await send('from=yaml&into=orders', file);
    expect(await stored()).toEqual({ 'orders/hosts[0]': 'a', 'orders/hosts[1]': 'b', 'orders,prod/hosts[0]': 'c' });
    expect((await send('from=yaml', file)).json.detail).toMatch(/only for the profile "prod"/);
  });

  test.each([
    ['env', 'A=1\nno equals sign\n', /line 2.*NAME=value/],
    ['env', 'A="never closed\nB=2\n', /line 1.*quote closed/],
    ['env', 'A=1\nPASSWORD=abc#123\n', /line 2.*quote the value/],
    ['env', Buffer.from('\ufeffA=1\r\n', 'utf16le'), /not in UTF-8/],
    ['yaml', 'a: 1\n b: [\n', /line \d, column \d/],
    ['json', '[{"key": "a", "flags": 0, "value": ""}]', /from=consul/],
    ['properties', '# only a comment\n', /no key/],
  ])('a bad %s file is refused with the cause', async (from, file, cause) => {
    expect(await send(`from=${from}`, file)).toMatchObject({
      status: 422,
      json: { detail: expect.stringMatching(cause) },
    });
    expect(await listed()).toEqual([]);
  });

  test.each(['properties', 'env', 'yaml', 'json'])('what is exported as %s imports as it was', async (kind) => {
    const unit = fc.constantFrom(...'a1 \t\n#=:$"\\é库', '🙂');
    const values = fc.sample(fc.string({ unit, maxLength: 8 }), { seed: 1, numRuns: 60 });
    const texts = [...values.filter((value) => !value.endsWith('\\')), 'no', '0123', '1.10', "it's", ''];
    const settings = Object.fromEntries(texts.map((text, index) => [`app/k${index}`, text]));
    await send('from=json', JSON.stringify(settings));
    const { bytes } = await fetchExport(`as=${kind}&folder=app`);
    await freshNamespace();
    await send(`from=${kind}&into=app`, bytes);
    expect(await stored()).toEqual(settings);
  });
});

describe('zips', () => {
  test('litter is skipped and listed, and backslashes are folders', async () => {
    const files = {
      'orders\\a.yaml': 'a: 1\r\n',
      'cafe\u0301/b': 'b',
      '__MACOSX/orders/._a.yaml': 'x',
      '.DS_Store': 'x',
    };
    const { json } = await send('from=zip', zipOf(files));
    expect(json.skipped.map(({ name }) => name).sort()).toEqual(['.DS_Store', '__MACOSX/orders/._a.yaml']);
    expect(await stored()).toEqual({ 'orders/a.yaml': 'a: 1\r\n', 'caf\u00e9/b': 'b' });
  });

  test.each([
    ['no metadata', {}, 'text', ''],
    ['.meta.yml', { '.meta.yml': 'DEFAULT_GROUP.db.app=shop\r\n' }, 'text', ''],
    [
      '.metadata.yml',
      { '.metadata.yml': 'metadata:\n- {group: DEFAULT_GROUP, dataId: db, type: yaml, desc: 库}\n' },
      'yaml',
      '库',
    ],
  ])('a Nacos export with %s imports', async (_what, metadata, format, description) => {
    await send('from=nacos', zipOf({ 'DEFAULT_GROUP/db': 'a: 1', 'DEFAULT_GROUP/cipher-key': 'k', ...metadata }));
    expect(await listed()).toMatchObject([
      { key: 'DEFAULT_GROUP/cipher-key', secret: true },
      { key: 'DEFAULT_GROUP/db', format, description },
    ]);
  });

  test('an export imports with the same names, bytes, formats and descriptions', async () => {
    const names = ['a\\b', 'a%5Cb', '..\\up', 'a b', '.DS_Store', '.zabra.json/x', 'e\u0301', '订单/x'];
    for (const name of names) await put(name, name);
    await put('blob', Buffer.from([0xff, 0, 0xfe]), 'format=binary&description=Raw');
    await put('doc', '\ufeffa: 1\r\n', 'format=yaml');
    const facts = async () => [
      await stored('hex'),
      (await listed()).map(({ format, description }) => [format, description]),
    ];
    const before = await facts();
    const { bytes } = await fetchExport();
    expect((await send('from=zip', bytes)).json.status).toBe('unchanged');
    await freshNamespace();
    await send('from=zip', bytes);
    expect(await facts()).toEqual(before);
  });

  function understated(size: number): Buffer {
    const zip = zipOf({ bomb: Buffer.alloc(20 << 20) });
    zip.writeUInt32LE(size, 22);
    zip.writeUInt32LE(size, zip.lastIndexOf('PK\x01\x02') + 24);
    return zip;
  }

  test.each([
    ['a value past the limit', () => zipOf({ good: '1', big: Buffer.alloc((1 << 20) + 1) }), /limit of 1048576 bytes/],
    [
      'too much in all',
      () => zipOf(Object.fromEntries([...Array(65).keys()].map((n) => [`k${n}`, Buffer.alloc(1 << 20)]))),
      /limit of 67108864/,
    ],
    ['an entry larger than it says', () => understated(100), /"bomb" is damaged/],
    ['an entry that says it is empty', () => understated(0), /"bomb" is damaged/],
    ['a name that climbs', () => zipOf({ good: '1', '../up': '1' }), /cannot name a key/],
    ['a malformed document', () => zipOf({ good: '1', 'bad.json': '{' }), /"bad.json" is not valid JSON/],
    ['an export inside a folder', () => zipOf({ 'top/.metadata.yml': 'metadata: []', 'top/G/a': '1' }), /strip=1/],
    ['half of its bytes', () => zipOf({ good: '1' }).subarray(0, 40), /no readable zip/],
  ])('a zip with %s is refused whole', async (_what, zip, cause) => {
    expect((await send('from=zip', zip())).json.detail).toMatch(cause);
    expect(await listed()).toEqual([]);
  });
});

test('a Consul export imports, whatever its flags', async () => {
  const file =
    '[{"key":"a/","flags":0,"value":""},{"key":"a/b","flags":18446744073709551615,"value":"5bqT"},{"key":"c","flags":0,"value":""}]';
  expect((await send('from=consul', file)).json.skipped).toEqual([{ name: 'a/', reason: 'It is a folder' }]);
  expect(await stored()).toEqual({ 'a/b': '库', c: '' });
});

test('a conflict stops the whole import, unless it is told to skip or overwrite', async () => {
  await send('from=env', 'same=1\nother=old\n');
  const file = 'same=1\nother=new\nfresh=1\n';
  const plan = { created: ['fresh'], unchanged: ['same'], conflicts: ['other'] };
  expect((await send('from=env&dryRun', file)).json).toMatchObject({ status: 'checked', ...plan });
  expect(await send('from=env', file)).toMatchObject({ status: 409, json: { conflicts: ['other'] } });
  expect(await stored()).toEqual({ same: '1', other: 'old' });
  expect((await send('from=env&onConflict=skip', file)).json).toMatchObject({ status: 'published', ...plan });
  expect((await send('from=env&onConflict=overwrite', file)).json.versions).toEqual([{ key: 'other', version: 2 }]);
  expect(await stored()).toEqual({ same: '1', other: 'new', fresh: '1' });
});

test('in a protected namespace an import is a draft', async () => {
  await ok(member, 'PUT', `/v1/namespaces/${namespace}/protection`);
  expect(await send('from=env', 'a=1')).toMatchObject({ status: 202, json: { status: 'draft' } });
  expect(await listed()).toEqual([]);
});

test('grants and secrecy hold for both directions', async () => {
  await send('from=env&into=orders', 'open=1');
  await send('from=env&into=orders&secret', 'password=planted-in-an-import');
  await send('from=env&into=billing', 'open=2');
  const { token } = await accountWith(member, 'orders-editor', { role: 'editor', namespace, config: 'orders' });
  const exported = await fetchExport('as=json', token);
  expect([exported.json, exported.headers.get('zabra-secrets-left-out')]).toEqual([{ 'orders/open': '1' }, '1']);
  const zipped = new AdmZip((await fetchExport()).bytes).getEntries().map((entry) => entry.getData());
  expect(Buffer.concat(zipped).toString()).not.toContain('planted');
  expect((await fetchExport('as=json&secrets')).json['orders/password']).toBe('planted-in-an-import');
  expect((await fetchExport('as=json&secrets', token)).status).toBe(403);
  expect((await send('from=env&into=billing', 'open=2', token)).status).toBe(403);
  const guess = await send('from=env&into=orders&dryRun', 'password=planted-in-an-import', token);
  expect(guess.json.conflicts).toEqual(['orders/password']);
});

test('the command line moves a folder in and out', async () => {
  const [source, copy] = ['in', 'out'].map((name) => join(ensemble.folder, name));
  mkdirSync(join(source, 'orders'), { recursive: true });
  writeFileSync(join(source, 'orders/application.yaml'), 'a: 1\r\n');
  const run = (verb: string, path: string) => runZabra(['config', verb, path, member.configFile, '-n', namespace]);
  expect(await run('import', source)).toMatchObject({ code: 0, output: expect.stringMatching(/create +orders\/app/) });
  expect((await run('export', copy)).code).toBe(0);
  expect(readFileSync(join(copy, 'orders/application.yaml'), 'utf8')).toBe('a: 1\r\n');
  expect(await run('export', copy)).toMatchObject({ code: 1, output: expect.stringMatching(/not empty/) });
});
