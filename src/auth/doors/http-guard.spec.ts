import { expect, test } from '@jest/globals';
import { Controller, Get, Module } from '@nestjs/common';
import { createHttpApplication } from '../../http/application.js';
import { RouteGuard } from '../../http/route.js';
import { Linearizable } from '../declarations.js';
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
