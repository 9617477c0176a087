import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Body, Controller, Get, Module, Post, Put } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { z } from 'zod';
import { descriptorLimit } from '../core/descriptors.js';
import { Problem } from '../core/problem.js';
import { createHttpApplication } from './application.js';
import { BytesBody, Direct, RouteGuard } from './route.js';

@Controller()
class Routes {
  private readonly greeting = 'hello';

  @Put('bytes')
  @BytesBody(8)
  bytes(@Body() body: Buffer) {
    return body.toString('hex');
  }

  @Post('json')
  json(@Body({ schema: z.strictObject({ port: z.int() }) }) body: object) {
    return body;
  }

  @Get('direct/*')
  @Direct()
  async direct({ params }: any) {
    if (params['*'] === 'gone') throw new Problem('gone', 'It is gone', { since: 3 });
    if (params['*'] === 'bug') throw new Error('a detail for the log alone');
    return `${this.greeting} ${params['*']}`;
  }
}

const guard: RouteGuard = {
  hookFor: () => (request, _reply, done) => done(request.headers.refuse ? new Problem('forbidden', 'No') : undefined),
};

@Module({ controllers: [Routes], providers: [{ provide: RouteGuard, useValue: guard }] })
class Root {}

let application: NestFastifyApplication;
let url: string;

beforeAll(async () => {
  application = await createHttpApplication(Root, { http: { host: '', port: 0, tls: null } }, { logger: false });
  await application.listen(0, '127.0.0.1');
  url = await application.getUrl();
});
afterAll(() => application.close());

test.each(['application/json', 'text/plain; charset=latin1', 'multipart/form-data', 'not a type', ''])(
  'bytes arrive unchanged with the content type %j',
  async (type) => {
    const put = (body?: Buffer) => fetch(`${url}/bytes`, { method: 'PUT', body, headers: { 'content-type': type } });
    expect(await (await put(Buffer.from('efbbbfff007b', 'hex'))).text()).toBe('efbbbfff007b');
    expect(await (await put()).text()).toBe('');
  },
);

test('JSON needs no content type and may start with a byte order mark', async () => {
  const response = await fetch(`${url}/json`, { method: 'POST', body: '\ufeff{"port":1}' });
  expect(await response.json()).toEqual({ port: 1 });
});

test('a direct route is called on its controller, with the security headers', async () => {
  const response = await fetch(`${url}/direct/a%20b/c`);
  expect(await response.text()).toBe('hello a b/c');
  expect(response.headers.get('content-security-policy')).toContain('sandbox');
  expect(response.headers.get('x-content-type-options')).toBe('nosniff');
});

const post = (body: string | Buffer, headers = {}) => ({ method: 'POST', body, headers });

test.each<[string, RequestInit, number, string]>([
  ['/json', post('{"port":"80"}'), 400, 'port: Invalid input'],
  ['/json', post('{port:80}'), 400, 'not JSON'],
  ['/json', post(Buffer.from('22ff22', 'hex')), 400, 'UTF-8'],
  ['/json', post('['.repeat(20_000) + ']'.repeat(20_000)), 400, '32 levels'],
  ['/json', post('{}', { 'content-encoding': 'gzip' }), 400, 'uncompressed'],
  ['/json', post(' '.repeat(70_000)), 413, '65536 bytes'],
  ['/bytes', { method: 'PUT', body: '123456789' }, 413, '8 bytes'],
  ['/bytes', { method: 'PUT', body: '123456789', headers: { refuse: '1' } }, 403, 'No'],
  ['/direct/x', { headers: { refuse: '1' } }, 403, 'No'],
  ['/direct/gone', {}, 410, 'It is gone'],
  ['/direct/bug', {}, 500, "the member's log"],
  ['/direct/%zz', {}, 400, 'not a valid url'],
  ['/json', post(''), 400, 'body: Invalid input'],
  ['/direct/x', { headers: { large: 'x'.repeat(20_000) } }, 400, 'Header overflow'],
  ['/v1/openapi.json', { headers: { refuse: '1' } }, 403, 'No'],
  ['/nowhere', {}, 404, '/nowhere'],
  ['/console/assets/missing.js', {}, 404, 'missing.js'],
  ['/console/assets/..%2f..%2f..%2fpackage.json', {}, 403, 'Forbidden'],
])('%s fails with a problem document (%#)', async (path, request, status, detail) => {
  const response = await fetch(url + path, request);
  expect(response.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(detail) });
  expect(response.status).toBe(status);
});

test('the OpenAPI document holds the routes and their schemas', async () => {
  const { paths } = (await (await fetch(`${url}/v1/openapi.json`)).json()) as any;
  expect(paths['/json'].post.requestBody.content['application/json'].schema.required).toEqual(['port']);
});

test('a connection that sends nothing is closed, and there is a cap on all', async () => {
  const server = application.getHttpServer();
  expect(server).toMatchObject({ maxConnections: Math.floor(descriptorLimit() * 0.7), headersTimeout: 10_000 });
  server.headersTimeout = 100;
  expect(await text(connect(Number(new URL(url).port), '127.0.0.1'))).toContain('Request timeout');
});
