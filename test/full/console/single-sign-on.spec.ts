import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { once } from 'node:events';
import type { Server } from 'node:http';
import Provider from 'oidc-provider';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { button, keyView, link, pane, textOf, visit } from './browser.js';

let member: Member;
let server: Server;

beforeAll(async () => {
  // The provider warns of each development default that it runs with.
  for (const level of ['warn', 'info'] as const) jest.spyOn(console, level).mockImplementation(() => {});
  const ensemble = await Ensemble.create();
  [member] = ensemble.members;
  const port = await ensemble.ports.take();
  const issuer = `http://127.0.0.1:${port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'zabra', client_secret: 'secret', redirect_uris: [`${member.url}/v1/auth/oidc/callback`] }],
    claims: { openid: ['sub'], profile: ['preferred_username', 'groups'] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, preferred_username: sub, groups: ['platform'] }),
    }),
    // Its built-in pages load a font from the internet, so it gets two bare ones.
    features: { devInteractions: { enabled: false } },
  });
  provider.use(async (context, next) => {
    if (!context.path.startsWith('/interaction/')) return next();
    if (!context.querystring) {
      context.body = '<link rel="icon" href="data:,"><a href="?allow">Allow</a> <a href="?deny">Deny</a>';
      return;
    }
    const grant = new provider.Grant({ accountId: 'engineer', clientId: 'zabra' });
    grant.addOIDCScope('openid profile email');
    const allowed = { login: { accountId: 'engineer' }, consent: { grantId: await grant.save() } };
    const result = context.querystring === 'allow' ? allowed : { error: 'access_denied' };
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  });
  await once((server = provider.listen(port, '127.0.0.1')), 'listening');
  Object.assign(member.settings, {
    'oidc.issuer': issuer,
    'oidc.clientId': 'zabra',
    'oidc.clientSecret': 'secret',
    publicUrl: member.url,
  });
  await ensemble.start();
  await member.http('PUT', '/v1/groups/platform', { body: { grants: [{ role: 'viewer' }] } });
});

afterAll(() => void server?.close().closeAllConnections());

test('single sign-on leads back to the view that was asked for', async () => {
  await member.http('PUT', '/v1/config/default/a%20b/c', { body: 'linked' });
  const page = await visit(member, keyView('a b/c'));
  await link(page, 'Use single sign-on').click();
  await link(page, 'Allow').click();
  await button(page, 'engineer').waitFor();
  expect(await textOf(pane(page))).toBe('linked');
});

test('a refusal by the provider is shown on the sign-in page', async () => {
  const page = await visit(member, '');
  await link(page, 'Use single sign-on').click();
  await link(page, 'Deny').click();
  expect(await page.getByRole('alert').textContent()).toContain('access_denied');
});
