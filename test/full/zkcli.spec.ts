import { afterAll, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Authority } from '../support/certificates.js';
import { Ensemble, eventually } from '../support/ensemble.js';
import { writeInto } from '../support/scratch.js';

const ZKCLI = '/usr/share/zookeeper/bin/zkCli.sh';
// Debian's class path leaves out parts of Netty that the client needs for TLS.
const JARS = ['zookeeper', 'netty-codec', 'netty-resolver', 'netty-transport-native-unix-common'];
const CLASS_PATH = JARS.map((name) => `/usr/share/java/${name}.jar`).join(':');

/** Debian's zkCli.sh as one interactive session. It quits when its input ends. */
function openShell(address: string, flags: string[] = []) {
  const child = spawn(ZKCLI, ['-server', address], { env: { ...process.env, CLIENT_JVMFLAGS: flags.join(' ') } });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const prints = (pattern: RegExp) => eventually(() => expect(output).toMatch(pattern));
  return {
    prints,
    async run(command: string, answer: RegExp) {
      output = '';
      child.stdin.write(`${command}\n`);
      await prints(answer);
    },
    async quit() {
      if (!child.stdin.writableEnded) child.stdin.end('quit\n');
      await closed;
    },
  };
}

const shells: ReturnType<typeof openShell>[] = [];
afterAll(() => Promise.all(shells.map((shell) => shell.quit())));

test("ZooKeeper's shell works on two members of an ensemble", async () => {
  const ensemble = await Ensemble.start({ voters: 3 });
  shells.push(...(await ensemble.followers()).map((member) => openShell(member.address)));
  const [first, second] = shells;

  await first.run('ls /', /^\[(.*, )?zookeeper]$/m);
  await first.run('create /app one', /^Created \/app$/m);
  await first.run('create -e /app/alive', /^Created \/app\/alive$/m);
  await first.run('create -s /app/job-', /^Created \/app\/job-0000000001$/m);
  await first.run('create -e -s /app/lock-', /^Created \/app\/lock-0000000002$/m);
  await first.run('create /app again', /^Node already exists: \/app$/m);
  await first.run('get /app', /^one$/m);

  await second.run('sync /app', /Sync is OK/);
  await second.run('ls /app', /^\[alive, job-0000000001, lock-0000000002]$/m);
  await second.run('get -w /app', /^one$/m);
  await first.run('set -s /app two', /^dataVersion = 1$/m);
  await second.prints(/type:NodeDataChanged path:\/app/);
  await second.run('get /app', /^two$/m);
  await second.run('delete /app', /^Node not empty: \/app$/m);

  await first.quit();
  await second.run('delete /app/job-0000000001\nls /app', /^\[]$/m);
  await second.run('delete /app\nget /app', /Node does not exist: \/app|NoNode for \/app/);
  expect(await ensemble.members[0].fourLetters('ruok')).toBe('imok');
});

test('it connects with mutual TLS and SASL, from the same kinds of file as the server', async () => {
  const ensemble = await Ensemble.create();
  const [member] = ensemble.members;
  const authority = new Authority(ensemble.folder);
  const module = 'org.apache.zookeeper.server.auth.DigestLoginModule required';
  const password = String.raw`"a\\b \"c\" \101"`;
  const jaas = `Server { ${module} user_billing=${password}; };\nClient { ${module} username=billing password=${password}; };`;
  const shared = {
    'java.security.auth.login.config': writeInto(ensemble.folder, 'jaas.conf', jaas),
    'zookeeper.ssl.trustStore.location': authority.certFile,
    'zookeeper.ssl.trustStore.type': 'PEM',
  };
  const secureClientPort = await ensemble.ports.take();
  Object.assign(member.settings, shared, {
    secureClientPort,
    secureClientPortAddress: '127.0.0.1',
    sessionRequireClientSASLAuth: true,
    'ssl.keyStore.location': authority.issue('member').storeFile,
  });
  await member.start();

  const properties = Object.entries({
    ...shared,
    'zookeeper.client.secure': 'true',
    'zookeeper.clientCnxnSocket': 'org.apache.zookeeper.ClientCnxnSocketNetty',
    'zookeeper.ssl.keyStore.location': authority.issue('orders').storeFile,
  });
  const flags = ['-cp', CLASS_PATH, ...properties.map(([key, value]) => `-D${key}=${value}`)];
  const shell = openShell(`127.0.0.1:${secureClientPort}`, flags);
  shells.push(shell);
  await shell.run('whoami', /^(?=[^]*^x509: CN=orders$)(?=[^]*^sasl: billing$)/m);
});
