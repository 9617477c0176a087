import { expect, test } from '@jest/globals';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { read, write } from '../support/clients.js';
import { Ensemble } from '../support/ensemble.js';
import { writeInto } from '../support/scratch.js';

const HOSTS_FILE = fileURLToPath(new URL('../support/hosts-file.cjs', import.meta.url));
const clusterSecret = 'the-secret-of-this-ensemble';

test('a member with another clusterSecret, or with none, is refused and told why', async () => {
  const ensemble = await Ensemble.create({ voters: 3, settings: { clusterSecret } });
  const [one, two, stranger] = ensemble.members;
  await ensemble.start([one, two]);
  await write(one, '/private');
  for (const secret of ['the-secret-of-another-ensemble', undefined]) {
    stranger.settings.clusterSecret = secret;
    const run = stranger.spawn();
    await run.untilOutput(/WARN.*another clusterSecret/);
    await run.untilOutput(/waiting for a quorum/);
    expect(run.output.match(/WARN.*No clusterSecret/g) ?? []).toHaveLength(secret ? 0 : 1);
    expect((await stranger.http('GET', '/readyz', { token: null })).status).toBe(503);
    expect((await stranger.http('GET', '/readyz?stale', { token: null })).status).toBe(503);
    expect(await stranger.stop()).toBe(0);
  }
  expect(one.output + two.output + stranger.output).not.toMatch(/the-secret/);
  await ensemble.close();
});

test("host names may resolve late, a member's own included, and may change", async () => {
  const ensemble = await Ensemble.create({ voters: 2, settings: { clusterSecret } });
  const [one, two] = ensemble.members;
  const hosts = join(ensemble.folder, 'hosts.json');
  const publish = (names: object) => renameSync(writeInto(ensemble.folder, 'hosts.new', JSON.stringify(names)), hosts);
  publish({});
  for (const member of ensemble.members) {
    member.env = { NODE_OPTIONS: `--require "${HOSTS_FILE}"`, TEST_HOSTS: hosts };
    member.settings['server.1'] = `one.test:${one.quorumPort}:${one.electionPort}`;
    member.settings['server.2'] = `two.test:${two.quorumPort}:${two.electionPort}`;
  }
  await Promise.all(ensemble.members.map((member) => member.spawn().untilOutput(/waiting for a quorum/)));
  expect([await one.mode(), await two.mode()]).toEqual([null, null]);

  publish({ 'one.test': '127.0.0.1', 'two.test': '127.0.0.1' });
  await ensemble.leader();
  await write(one, '/late', 'resolved');

  await two.kill();
  publish({ 'one.test': '127.0.0.1', 'two.test': '::1' });
  await two.start();
  expect(await read(two, '/late')).toBe('resolved');
  await ensemble.close();
});
