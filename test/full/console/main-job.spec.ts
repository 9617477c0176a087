import { afterAll, expect, test } from '@jest/globals';
import { fork } from 'node:child_process';
import { Ensemble, eventually } from '../../support/ensemble.js';
import { addAccount, button, keyView, link, pane, publish, replaceText, row, textOf, visitAs } from './browser.js';

const KEY = 'orders/application.yaml';
const PATH = `/v1/config/default/${KEY}`;
const VALUES = ['timeout: 5s\n', 'timeout: 10s\n', 'timeout: 10s\nretries: 3\n'];
const INSTANCES = '/v1/services/default/orders';

let service;
afterAll(() => service?.kill('SIGKILL'));

test('a service, two editors and three members live through the loss of the leader, then of everything', async () => {
  const ensemble = await Ensemble.start({ voters: 3 });
  const leader = await ensemble.leader();
  const [one, other] = await ensemble.followers();
  await addAccount(leader, 'operator', { role: 'editor' });
  await addAccount(leader, 'second-editor', { role: 'editor' });
  await addAccount(leader, 'orders', { role: 'service', namespace: 'default' });
  const { token } = (await leader.http('POST', '/v1/tokens', { body: { account: 'orders', name: 'main' } })).json;
  await leader.http('PUT', PATH, { body: VALUES[0] });

  // A service registers and watches a key. It talks to the leader, so that it will have to move.
  const received = [];
  const heartbeats = [];
  service = fork(new URL('orders-service.js', import.meta.url), [token, leader.url, one.url, other.url], {
    execArgv: [],
  });
  service.on('message', ({ value, heartbeat }) => (heartbeat ? heartbeats.push(heartbeat) : received.push(value)));
  await eventually(() => expect(received).toEqual(VALUES.slice(0, 1)));
  await eventually(() => heartbeats.length > 0);
  const { instances } = (await one.http('GET', INSTANCES)).json;
  expect(instances).toMatchObject([{ id: 'orders-1', port: 8080 }]);

  // Two editors open version 1 on different members. The first publishes, and the service gets the value.
  const operator = await visitAs('operator', one, keyView(KEY), { failures: /503/ });
  const second = await visitAs('second-editor', other, keyView(KEY), { failures: /412|503/ });
  await replaceText(second, 'timeout: 1s\n');
  await replaceText(operator, VALUES[1]);
  await publish(operator, 'Payments are slow');
  await eventually(() => expect(received).toEqual(VALUES.slice(0, 2)));

  // The second one's save is stale, and is refused.
  await publish(second, 'Fail fast');
  await second.getByText('Your save was refused').waitFor();
  expect(await textOf(pane(second))).toBe('timeout: 1s\n');
  expect((await other.http('GET', PATH)).text).toBe(VALUES[1]);
  await button(second, 'Discard changes').click();
  await link(second, 'Services').click();
  await link(second, 'orders').click();
  await row(second, 'orders-1').waitFor();

  // The leader dies. The next edit arrives, and the instance outlives its whole TTL without registering anew.
  await leader.kill();
  await ensemble.leader();
  const beforeFailover = heartbeats.length;
  await replaceText(operator, VALUES[2]);
  await publish(operator, 'Retry as well');
  await eventually(() => expect(received).toEqual(VALUES));
  await eventually(() => heartbeats.length > beforeFailover + 11);
  expect(heartbeats.filter((outcome) => outcome !== 'renewed')).toEqual(['registered']);
  for (const member of [one, other]) expect((await member.http('GET', INSTANCES)).json.instances).toEqual(instances);
  expect(await row(second, 'orders-1').count()).toBe(1);

  // The service dies, and its instance leaves the open page.
  service.kill('SIGKILL');
  await second.getByText('No instances').waitFor();
  expect((await one.http('GET', INSTANCES)).json.instances).toEqual([]);

  // Every member dies. The old leader comes back with a log that lacks the last edit.
  await Promise.all([operator.close(), second.close()]);
  const audit = (await one.http('GET', '/v1/audit?limit=1000')).json.entries;
  await ensemble.killAll();
  await ensemble.start();

  const audits = [];
  for (const member of ensemble.members) {
    const live = await member.http('GET', PATH);
    expect([live.headers.get('etag'), live.text]).toEqual(['"3"', VALUES[2]]);
    for (const [index, value] of VALUES.entries()) {
      expect((await member.http('GET', `${PATH}?version=${index + 1}`)).text).toBe(value);
    }
    expect((await member.http('GET', INSTANCES)).json.instances).toEqual([]);
    audits.push((await member.http('GET', '/v1/audit?limit=1000')).json.entries);
  }
  expect(audits[0].slice(-audit.length)).toEqual(audit);
  expect(audits).toEqual([audits[0], audits[0], audits[0]]);
  expect(audit.map(({ sequence }) => Number(sequence)).reverse()).toEqual(audit.map((_, index) => index + 1));
  expect(audit.filter(({ action, outcome }) => action === 'config.publish' && outcome === 'done')).toMatchObject([
    {
      actor: 'operator',
      door: 'console',
      reason: 'Retry as well',
      before: { text: VALUES[1] },
      after: { text: VALUES[2] },
    },
    {
      actor: 'operator',
      door: 'console',
      reason: 'Payments are slow',
      before: { text: VALUES[0] },
      after: { text: VALUES[1] },
    },
    { door: 'http', before: null, after: { text: VALUES[0] } },
  ]);
});
