import { expect, test } from '@jest/globals';
import { CONFIG_PATH, digestIdentity, ErrorCode } from '#protocol';
import { clientOf, inSession, read, write } from '../support/clients.js';
import { Ensemble, type Member, serverLines } from '../support/ensemble.js';
import { SteadyWriter } from '../support/steady-writer.js';

const SUPER = 'operator:reconfig-password';

const lineOf = (member: Member) => `server.${member.id}=${member.serverLine}`;

test('one member grows to three and a dead one is replaced, with writes running and none lost', async () => {
  const ensemble = await Ensemble.create({
    settings: {
      reconfigEnabled: true,
      standaloneEnabled: false,
      'DigestAuthenticationProvider.superDigest': digestIdentity(Buffer.from(SUPER)),
    },
  });
  const [one] = ensemble.members;
  Object.assign(one.settings, serverLines([one]));
  await one.start();
  await write(one, '/steady');

  async function join(present: Member[], leaving?: Member): Promise<Member> {
    const newcomer = await ensemble.add();
    Object.assign(newcomer.settings, serverLines([...present, newcomer]));
    await newcomer.start();
    const operator = await clientOf(await ensemble.leader());
    await operator.auth('digest', SUPER);
    const { data } = await operator.reconfig({ joining: lineOf(newcomer), leaving: leaving && `${leaving.id}` });
    expect(`${data}`).toContain(lineOf(newcomer));
    await writer.progress();
    return newcomer;
  }

  const writer = new SteadyWriter('/steady', () => ensemble.running);
  let survivors: Member[];
  try {
    await writer.progress();
    await expect((await clientOf(one)).reconfig({ joining: lineOf(one) })).rejects.toMatchObject({
      code: ErrorCode.NoAuth,
    });
    const two = await join([one]);
    const three = await join([one, two]);
    const operator = await clientOf(two);
    await operator.auth('digest', SUPER);
    // A wildcard is no other host, so it needs no clusterSecret.
    const port = await ensemble.ports.take(3);
    await operator.reconfig({ joining: `server.9=0.0.0.0:${port}:${port + 1}:observer;${port + 2}` });
    await operator.reconfig({ leaving: '9' });
    await one.kill();
    await writer.progress();
    const four = await join([one, two, three], one);

    // Under the old membership, three alone would be no majority. And no zoo.cfg holds the new one.
    await two.kill();
    await writer.progress();
    survivors = [three, four];
    await ensemble.killAll();
    await ensemble.start(survivors);
    await writer.progress();
  } finally {
    await writer.stop();
  }

  for (const member of survivors) {
    const children = await inSession(member, (client) => client.getChildren('/steady'));
    expect(children).toEqual(expect.arrayContaining(writer.acknowledged));
    const lines = (await read(member, CONFIG_PATH)).split('\n');
    expect(lines).toEqual([...ensemble.members.slice(1).map(lineOf), expect.stringMatching(/^version=[\da-f]+$/)]);
  }
});
