import { expect, jest, test } from '@jest/globals';
import { Controller, Get, Module } from '@nestjs/common';
import { createHttpApplication } from '../../http/application.js';
import { RouteGuard } from '../../http/route.js';
import { Linearizable } from '../declarations.js';
import { Rights } from '../rights.js';
import { HttpGuard } from './http-guard.js';

@Controller()
class Forgetful {
  @Get('forgotten')
  @Linearizable()
  read() {}
}

test('a route that declares no permission stops the start', async () => {
  // No request is ever served, so the guard needs nothing behind it.
  const guard = new (HttpGuard as any)({ vet() {} });
  @Module({ controllers: [Forgetful], providers: [{ provide: RouteGuard, useValue: guard }] })
  class Root {}

  const application = await createHttpApplication(Root, { http: { host: '', port: 0, tls: null } }, { logger: false });
  await expect(application.init()).rejects.toThrow('GET /forgotten must declare');
  await application.close();
});

test.each([
  ['revoked', null, 'no longer valid'],
  ['demoted', { standing: { account: { name: 'editor' }, rights: Rights.NONE } }, 'config:write'],
])("the leader's refusal of a caller who was %s meanwhile is recorded", (_what, subject, cause) => {
  let vet;
  const record = jest.fn();
  new (HttpGuard as any)({ vet: (check) => (vet = check) }, { find: () => subject }, null, { record });
  const origin = { actor: 'editor', warrant: { key: 'credential:1', needs: [['config:write', {}]] } };
  expect(() => vet(origin)).toThrow();
  expect(record.mock.calls).toMatchObject([[origin, { outcome: 'refused', detail: expect.stringContaining(cause) }]]);
});
