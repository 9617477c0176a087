import { expect } from '@jest/globals';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { eventually, type HttpAnswer, type Member } from '../../support/ensemble.js';
import { connectWire } from '../../support/wire-client.js';

export const PASSWORD = 'a long enough password';

export async function ok(answer: Promise<HttpAnswer>): Promise<any> {
  const { status, text, json } = await answer;
  if (status >= 300) throw new Error(`HTTP ${status}: ${text}`);
  return json;
}

export const putAccount = (member: Member, name: string, body: object) =>
  ok(member.http('PUT', `/v1/accounts/${name}`, { body }));

/** Creates an account, and gives its token and the token's id. */
export async function enrol(member: Member, account: string, grants: object[], fields: object = {}) {
  await putAccount(member, account, { grants });
  const issued = await ok(member.http('POST', '/v1/tokens', { body: { account, name: 'test', ...fields } }));
  return issued as { token: string; id: string };
}

export async function connectAs(member: Member, account: string, token: string) {
  const client = await connectWire(member.clientPort);
  await client.auth('digest', `${account}:${token}`);
  return client;
}

/** Keeps cookies by name, and sends what the console sends. */
export class CookieJar {
  readonly cookies = new Map<string, string>();

  get header(): string {
    return [...this.cookies].map((cookie) => cookie.join('=')).join('; ');
  }

  keep({ headers }: { headers: Headers }): void {
    for (const line of headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
  }

  async http(member: Member, method: string, path: string, body?: unknown): Promise<HttpAnswer> {
    const headers = { cookie: this.header, 'zabra-console': '1' };
    const answer = await member.http(method, path, { token: null, body, headers });
    this.keep(answer);
    return answer;
  }

  signIn(member: Member, username: string, password = PASSWORD): Promise<HttpAnswer> {
    return this.http(member, 'POST', '/v1/auth/sign-in', { username, password });
  }
}

/** Resolves once the first event has come. */
export async function openStream(member: Member, path: string, token: string) {
  const response = await fetch(member.url + path, { headers: { authorization: `Bearer ${token}` } });
  expect(response.status).toBe(200);
  const events: { event?: string; data: string }[] = [];
  const ended = (async () => {
    const parsed = response.body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const event of parsed) events.push(event);
  })().catch(() => {});
  await eventually(() => events.length > 0);
  return { events, ended };
}

export const auditEntries = async (member: Member, filter: string): Promise<any[]> =>
  (await ok(member.http('GET', `/v1/audit?limit=200&${filter}`))).entries;
