import { expect, test } from '@jest/globals';
import { Ensemble, eventually, runZabra } from '../../support/ensemble.js';
import { auditEntries, CookieJar, enrol, ok, putAccount } from './support.js';

test('without room, an administrator still gets in, takes access back and frees room', async () => {
  const [member] = (await Ensemble.start()).members;
  const [revoked, disabled] = [await enrol(member, 'revoked', []), await enrol(member, 'editor', [{ role: 'editor' }])];
  const [key, instance] = ['/v1/config/default/large', '/v1/services/default/cart/1'];
  await ok(member.http('PUT', key, { body: 'x' }));
  await ok(member.http('PUT', instance, { body: { address: '127.0.0.1', port: 80, ttlMs: 120_000 } }));
  await member.stop();
  member.settings.minFreeDiskMb = 2 ** 30;
  await member.spawn().untilOutput(/^ +Console /m);
  await eventually(async () => expect((await member.http('PUT', key, { body: 'y' })).status).toBe(507));
  expect((await member.http('POST', '/v1/tokens', { body: { name: 'new' } })).status).toBe(507);
  expect((await member.http('GET', '/v1/audit/export', { token: disabled.token })).status).toBe(507);

  const { output } = await runZabra(['recover-login', member.configFile]);
  await ok(new CookieJar().signIn(member, 'admin', /Password +(\w+)/.exec(output)![1]));
  await ok(member.http('DELETE', `/v1/tokens/${revoked.id}`));
  await putAccount(member, 'editor', { disabled: true });
  for (const { token } of [revoked, disabled]) expect((await member.http('GET', key, { token })).status).toBe(401);
  await ok(member.http('GET', '/v1/audit/export'));
  await ok(member.http('PATCH', '/v1/audit/settings', { body: { audit: { maxAgeDays: 30 } } }));
  for (const path of [key, instance]) await ok(member.http('DELETE', path));
  expect(await auditEntries(member, 'action=token.revoke')).toHaveLength(1);
});
