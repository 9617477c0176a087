import { describe, expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { scratchFolder, writeInto } from '../../test/support/scratch.js';
import { allAddresses } from './addresses.js';
import { prepareDataFolders } from './data-folder.js';
import { KEYS } from './keys.js';
import { loadSettings, type SettingsSources } from './load.js';
import { requireTrustSettings } from './trust.js';

const folder = scratchFolder();
writeInto(folder, 'myid', '\uFEFF 2 \r\n');

const loadFile = (content: string | Buffer, more?: SettingsSources) =>
  loadSettings({ file: writeInto(folder, 'zoo.cfg', content), ...more });
const load = (lines: string, more?: SettingsSources) => loadFile(`dataDir=${folder}\n${lines}\n`, more);
const settingsOf = async (lines: string, more?: SettingsSources) => (await load(lines, more)).settings;

const THREE = 'server.1=127.0.0.1:2881:3881\nserver.2=[::1]:2882:3882\nserver.3=127.0.0.1:2883:3883:observer';

describe('sources', () => {
  test('no configuration means one server on loopback in ./data', async () => {
    const { settings, notes } = await loadSettings({});
    expect(settings).toMatchObject({
      dataDir: resolve('data/zabra'),
      clientListeners: [{ host: '127.0.0.1', port: 2181, tls: null }],
      http: { host: '127.0.0.1', port: 8181, tls: null },
      trustedNetworks: ['127.0.0.0/8', '::1/128'],
      adminToken: null,
      replica: { id: 1, members: [], clusterSecret: null },
    });
    expect(notes).toEqual([]);
    await requireTrustSettings(settings);
  });

  test('a flag wins over a variable, and a variable over the file', async () => {
    const { values } = await settingsOf('tickTime=1\ninitLimit=1\nsyncLimit=1', {
      environment: { ZABRA_TICK_TIME: '2', ZABRA_INIT_LIMIT: '2', ZABRA_SYNC_LIMIT: '', SYNC_LIMIT: '9' },
      definitions: ['tickTime=3'],
    });
    expect([values.tickTime, values.initLimit, values.syncLimit]).toEqual([3, 2, 1]);
  });

  test('variables alone can describe an ensemble', async () => {
    const environment = { ZABRA_MYID: '2', ZABRA_SERVER_1: 'a:2888:3888', ZABRA_SERVER_2: 'b:2888:3888' };
    const { replica } = (await loadSettings({ environment })).settings;
    expect(replica).toMatchObject({ id: 2, members: [{ host: 'a' }, { host: 'b' }] });
  });

  test('members on one host count up from the default HTTP port, unless one is set', async () => {
    const servers = { ZABRA_SERVER_1: 'a:1:2', ZABRA_SERVER_2: 'b:1:2', ZABRA_SERVER_5: 'a:3:4' };
    const portOf = async (more) => (await loadSettings({ environment: { ...servers, ...more } })).settings.http.port;
    expect(await Promise.all(['1', '2', '5'].map((id) => portOf({ ZABRA_MYID: id })))).toEqual([8181, 8181, 8182]);
    expect(await portOf({ ZABRA_MYID: '5', ZABRA_HTTP_PORT: '8181' })).toBe(8181);
  });

  test('system properties work as keys, with or without their prefixes', async () => {
    const digest = `super:${'A'.repeat(27)}=`;
    const { replica, fourLetterWords } = await settingsOf(
      `DigestAuthenticationProvider.superDigest=${digest}\nzookeeper.extendedTypesEnabled=true\n-Dzookeeper.skipACL=yes
       -Djute.maxbuffer=0x400000\nreadonlymode.enabled=TRUE\nznode.container.checkIntervalMs=100
       superUser=root\nzookeeper.superUser.2=backup\n4lw.commands.whitelist=ruok, mntr`,
    );
    expect(replica).toMatchObject({
      containerCheckIntervalMs: 100,
      tree: { extendedTypesEnabled: true, skipAcl: true },
      clients: { superDigest: digest, frameBytesMax: 4 << 20, superUsers: { sasl: ['root', 'backup'] } },
    });
    expect([...fourLetterWords]).toEqual(['srvr', 'isro', 'ruok', 'mntr']);
  });

  test('spacing, separators, comments, order, line endings and a byte order mark change nothing', async () => {
    const lines = `dataDir=${folder}\ntickTime=500\nclientPort=2182\ntrustedNetworks=10.0.0.0/8, ::1\n${THREE}`;
    const clean = await loadFile(lines);
    const pairs = lines.split('\n').map((line) => line.split('='));
    const blank = fc.constantFrom('', ' ', '\t', '  ', '\u00a0');
    const style = fc.tuple(blank, fc.constantFrom('=', ' = ', ': ', '\t', '=\\\n  '), blank);
    const filler = fc.constantFrom('', '\n', ' \t\n', '# größe=1\n', '  ! a comment \\\n');
    await fc.assert(
      fc.asyncProperty(
        fc.shuffledSubarray(pairs, { minLength: pairs.length }),
        fc.array(fc.tuple(style, filler), { minLength: pairs.length }),
        fc.constantFrom('\n', '\r\n', '\r'),
        fc.constantFrom('', '\uFEFF'),
        async (order, styles, newline, mark) => {
          const written = order.map(([key, value], i) => {
            const [[before, separator, after], above] = styles[i];
            return above + before + key + separator + value + after;
          });
          expect(await loadFile(mark + written.join('\n').replaceAll('\n', newline))).toEqual(clean);
        },
      ),
      { seed: 1, numRuns: 100 },
    );
  });

  test('another encoding is refused in a value, and harmless in a comment', async () => {
    await expect(loadFile(Buffer.from('dataDir=/données', 'latin1'))).rejects.toThrow(/line 1 is not UTF-8/);
    await expect(loadFile(Buffer.from('\uFEFFdataDir=/a', 'utf16le'))).rejects.toThrow(/Save it as UTF-8/);
    const { settings } = await loadFile(Buffer.from('# données\ndataDir=/a', 'latin1'));
    expect(settings.dataDir).toBe('/a/zabra');
  });

  test('the manual lists every key', () => {
    const manual = readFileSync(new URL('../../docs/settings.md', import.meta.url), 'utf8');
    const listed = (key: string) =>
      manual.includes(`\`${key}\``) || manual.includes(`\`${key.replace('quorum.', '')}\``);
    expect(Object.keys(KEYS).filter((key) => !listed(key))).toEqual([]);
  });
});

describe('an ensemble', () => {
  test('limits count in ticks, and ports bind as in ZooKeeper', async () => {
    const settings = await settingsOf(`tickTime=100\ninitLimit=7\nclientPort=2182\ndataLogDir=/log\n${THREE}`);
    expect(settings).toMatchObject({
      clientListeners: [{ host: allAddresses(), port: 2182 }],
      http: { host: allAddresses() },
      storage: { snapshotDir: join(folder, 'zabra/snapshots'), logDir: '/log/zabra/log' },
      replica: {
        id: 2,
        members: [{ id: 1 }, { id: 2, host: '::1' }, { id: 3, role: 'observer' }],
        initLimitMs: 700,
        syncLimitMs: 500,
        clients: { minSessionTimeoutMs: 200, maxSessionTimeoutMs: 2000 },
      },
    });
  });

  test('dynamicConfigFile holds the server lines, and the client address comes from there', async () => {
    const lines = 'server.1=a:2888:3888\r\nserver.2=b:2888:3888:participant;[::1]:2190\r\nversion=100000000\r\n';
    const { settings, notes } = await load(`dynamicConfigFile=${writeInto(folder, 'dynamic', lines)}`);
    expect(settings).toMatchObject({ clientListeners: [{ host: '::1', port: 2190 }], http: { host: '::1' } });
    expect([settings.replica.members.length, notes]).toEqual([2, []]);
  });

  test('a lone server line opens peer ports only if the ensemble can grow', async () => {
    expect((await settingsOf('server.2=a:2888:3888')).replica.members).toEqual([]);
    expect((await settingsOf('server.2=a:2888:3888\nreconfigEnabled=true')).replica.members).toHaveLength(1);
  });
});

describe('refusals name the cause', () => {
  test.each([
    ['clientPort=21 81', /clientPort \(.*zoo.cfg line 2\) must be a whole number from 0 to 65535, but is "21 81"/],
    ['tickTime=2000 # ms', /comment after its value/],
    ['dataLogDir="/log"', /quotes/],
    ['dataLogDir=~/log', /full path/],
    ['dataLogDir=C:\\users', /backslash/],
    ['reconfigEnabled=ture', /true or false/],
    ['trustedNetworks=10.1/16', /CIDR/],
    ['minSessionTimeout=90000', /above maxSessionTimeout/],
    ['server.x=a:1:2', /member id/],
    ['server.2=a:2888', /expected host:quorumPort:electionPort.*line 2/],
    ['server.1=a:1:2\nserver.3=b:1:2', /id is 2, but the server lines name only 1, 3/],
    ['server.1=a:1:2\nserver.2=a:2:3', /server.1 and server.2 both use a:2/],
    ['server.2=a:1:2:observer', /at least one participant/],
    ['server.2=a:1:2;2181\nclientPort=2182', /clientPort is 2182, but server.2 says 2181/],
    ['server.2=a:1:2\ndynamicConfigFile=/dynamic', /belongs in \/dynamic/],
    [`dataDir=/nowhere\n${THREE}`, /\/nowhere\/myid is missing.*1, 2, 3/],
    ['enforce.auth.enabled=true', /needs enforce.auth.schemes/],
    ['sessionRequireClientSASLAuth=true', /JAAS/],
    ['java.security.auth.login.config=/nowhere', /Cannot read the JAAS file \/nowhere: ENOENT/],
    ['oidc.issuer=https://sso.example\noidc.clientId=zabra', /needs publicUrl/],
    ['quorum.auth.enableSasl=true', /SASL between members.*clusterSecret/],
    ['kerberos.removeHostFromPrincipal=true', /Kerberos/],
    ['ssl.quorum.crl=true', /revocation/],
    ['zookeeper.ssl.ocsp=true', /revocation/],
    ['authProvider.1=com.example.LdapProvider', /cannot load/],
    ['group.1=1:2:3', /hierarchical/],
    ['DigestAuthenticationProvider.digestAlg=SHA-256', /SHA1/],
  ])('%s', async (lines, message) => {
    await expect(load(lines)).rejects.toThrow(message);
  });

  test('protection asked for by a variable counts too, and other variables are only named', async () => {
    await expect(loadSettings({ environment: { ZABRA_QUORUM_AUTH_ENABLE_SASL: 'true' } })).rejects.toThrow(/SASL/);
    const { notes } = await loadSettings({
      environment: { ZABRA_GROUP: 'a', ZABRA_CLIENT_PORT: 'tcp://10.0.0.1:2181' },
    });
    expect(notes).toEqual(['These settings have no effect in Zabra: ZABRA_GROUP']);
  });

  test('a file must say where the data is', async () => {
    await expect(loadFile('clientPort=2181')).rejects.toThrow(/does not set dataDir/);
  });

  test('a secret is never quoted back', async () => {
    await expect(load('clusterSecret=too-short')).rejects.toThrow(/at least 16 characters\.$/);
  });
});

test('each key with no effect is named once', async () => {
  const { notes } = await load(
    `admin.enableServer=false\nadmin.enableServer=false\nforceSync=no\nssl.crl=false\nssl.keyStore.location=/k.pem
     authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider\nsnapCount=10\nsnapCount=20`,
  );
  expect(notes).toEqual([
    'These settings have no effect in Zabra: admin.enableServer, ssl.crl, authProvider.1',
    'forceSync has no effect: every write is synced before it is acknowledged',
    'These settings have no effect without secureClientPort: ssl.keyStore.location',
    expect.stringMatching(/^snapCount \(.* line 8\) has no effect: .* line 9 sets it again$/),
  ]);
});

describe('trust', () => {
  const refusal = async (lines: string) =>
    requireTrustSettings(await settingsOf(lines)).then(
      () => null,
      (error) => error.message,
    );
  const REMOTE = 'server.1=192.0.2.1:2888:3888\nserver.2=127.0.0.1:2888:3888';

  test('an open port and remote members each stop the start, and the printed lines fix it', async () => {
    const message = await refusal(REMOTE);
    expect(message).toMatch(/^trustedNetworks=.+$[^]*^clusterSecret=\w{48}$/m);
    expect(await refusal(`${REMOTE}\n${message.split('\n\n')[1]}`)).toBeNull();
  });

  test('loopback needs neither line, unless the peer ports are opened', async () => {
    expect(await refusal(`clientPortAddress=localhost\n${THREE}`)).toBeNull();
    expect(await refusal(`trustedNetworks=none\nquorumListenOnAllIPs=true\n${THREE}`)).toMatch(/clusterSecret=/);
  });

  test('a short adminToken passes only while HTTP stays on loopback', async () => {
    const lines = 'trustedNetworks=none\nadminToken=fifteen-letters';
    expect(await refusal(lines)).toMatch(/^adminToken must have at least 16 characters/);
    expect(await refusal(`${lines}!`)).toBeNull();
    expect(await refusal(`${lines}\nhttpAddress=127.0.0.1`)).toBeNull();
  });

  test('clusterSecretFile stands for clusterSecret', async () => {
    const lineFor = (secret: string) => `clusterSecretFile=${writeInto(folder, 'cluster.secret', secret)}`;
    const line = lineFor('\uFEFFsixteen-letters!\r\n');
    expect((await settingsOf(line)).replica.clusterSecret).toBe('sixteen-letters!');
    await expect(load(`${line}\nclusterSecret=sixteen-letters!`)).rejects.toThrow('both set');
    await expect(load(lineFor('\n'))).rejects.toThrow('at least 16 characters');
  });

  test('trustedNetworks takes addresses, ranges or none', async () => {
    expect((await settingsOf('trustedNetworks=none')).trustedNetworks).toEqual([]);
    const { trustedNetworks } = await settingsOf('trustedNetworks=10.0.0.7, fd00::/8');
    expect(trustedNetworks).toEqual(['10.0.0.7/32', 'fd00::/8']);
  });
});

test("ZooKeeper's files stop the start untouched until Zabra has its own beside them", async () => {
  const dataDir = scratchFolder();
  writeInto(dataDir, 'version-2/snapshot.0', 'ZKSN');
  const settings = await settingsOf(`dataDir=${dataDir}`);
  expect(() => prepareDataFolders(settings)).toThrow(`zabra import zookeeper ${dataDir}`);
  expect(readdirSync(dataDir)).toEqual(['version-2']);

  writeInto(dataDir, 'zabra/snapshots/manifest', '');
  expect(() => prepareDataFolders(settings)).not.toThrow();
});

test('a JAAS file with no Server section leaves SASL off, unless SASL is required', async () => {
  const line = `java.security.auth.login.config=${writeInto(folder, 'jaas.conf', '')}`;
  const { settings, notes } = await load(line);
  expect([settings.replica.clients.saslUsers, notes]).toEqual([null, [expect.stringContaining('SASL is off')]]);
  await expect(load(`${line}\nsessionRequireClientSASLAuth=true`)).rejects.toThrow('a section Server');
});
