// Programs on other people's clients, against three members. install.d/clients.sh builds them.
import { beforeAll, expect, test } from '@jest/globals';
import { fileURLToPath } from 'node:url';
import { Ensemble, eventually } from '../../support/ensemble.js';
import { writeInto } from '../../support/scratch.js';
import { runProgram } from './program.js';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const built = (path: string) => here(`../../../.cache/clients/${path}`);

const JAAS = 'Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_billing="billing-secret"; };';

let ensemble: Ensemble;

beforeAll(async () => {
  const settings = { extendedTypesEnabled: true, 'readonlymode.enabled': true, 'znode.container.checkIntervalMs': 100 };
  ensemble = await Ensemble.create({ voters: 3, settings });
  const jaasFile = writeInto(ensemble.folder, 'jaas.conf', JAAS);
  for (const member of ensemble.members) member.settings['java.security.auth.login.config'] = jaasFile;
});

const actions = {
  /** The others elect a leader without it, and then it comes back. */
  async 'kill-leader'() {
    await (await ensemble.leader()).kill();
    await ensemble.leader();
    await ensemble.start();
  },
  async 'leave-first-alone'() {
    const [first, ...others] = ensemble.members;
    await Promise.all(others.map((member) => member.kill()));
    await eventually(async () => (await first.mode()) === 'read-only');
  },
  'start-all': () => ensemble.start(),
};

async function stepsOf(command: string[], env?: NodeJS.ProcessEnv): Promise<string[]> {
  await ensemble.start();
  return runProgram([...command, ensemble.connectString], actions, env);
}

test("Curator's recipes hold across the death of the leader", async () => {
  const java = ['java', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'];
  const steps = await stepsOf([...java, '-cp', `${built('curator')}:${built('curator/lib/*')}`, 'Recipes']);
  expect(steps).toEqual(['InterProcessMutex', 'LeaderLatch', 'CuratorCache']);
});

test('kazoo', async () => {
  const steps = await stepsOf(['python3', '-B', here('with_kazoo.py')], { PYTHONPATH: built('kazoo') });
  expect(steps).toEqual(['nodes', 'access', 'words', 'failover', 'read_only']);
});

test('go-zookeeper', async () => {
  expect(await stepsOf([built('with-go')])).toEqual(['nodes', 'words', 'failover']);
});

test('the C client', async () => {
  expect(await stepsOf([built('with-c')])).toEqual(['nodes', 'access', 'failover']);
});

test('node-zookeeper-client', async () => {
  expect(await stepsOf([process.execPath, here('with-node.js')])).toEqual(['nodes', 'access', 'failover']);
});
