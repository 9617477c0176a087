import { ok } from '../../support/calls.js';
import type { HttpOptions, Member } from '../../support/ensemble.js';
import { CookieJar, PASSWORD } from '../access/support.js';

/** One namespace as one caller sees it on one member. */
export class Space {
  constructor(
    readonly member: Member,
    readonly name: string,
    readonly token = member.adminToken,
  ) {}

  static async create(member: Member, name: string, values: Record<string, string> = {}): Promise<Space> {
    await ok(member, 'PUT', `/v1/namespaces/${name}`);
    const space = new Space(member, name);
    for (const [key, value] of Object.entries(values)) await space.put(key, value);
    return space;
  }

  as(token: string): Space {
    return new Space(this.member, this.name, token);
  }

  on(member: Member): Space {
    return new Space(member, this.name, this.token);
  }

  /** `call('GET', 'diff/a?from=1')` asks `/v1/config-diff/<namespace>/a?from=1`. */
  call(method: string, route: string, body?: unknown, options?: HttpOptions) {
    const path = route.replace(/^[a-z]*/, (family) => `/v1/config${family && `-${family}`}/${this.name}`);
    return this.member.http(method, path, { body, token: this.token, ...options });
  }

  async ok(method: string, route: string, body?: unknown, options?: HttpOptions) {
    const { status, text, json } = await this.call(method, route, body, options);
    if (status >= 300) throw new Error(`${method} ${route} gave ${status}: ${text}`);
    return json;
  }

  /** The status and the detail, in one text. */
  async refusal(method: string, route: string, body?: unknown, options?: HttpOptions) {
    const { status, json } = await this.call(method, route, body, options);
    return `${status} ${json?.detail}`;
  }

  put(key: string, value: string | Buffer) {
    return this.ok('PUT', `/${key}`, value);
  }

  /** Null deletes a key. */
  change(values: Record<string, string | null>, more = {}, query = '') {
    return this.ok('POST', `changes${query}`, { edits: editsOf(values), ...more });
  }

  /** `<version>:<value>`, or null. */
  async read(key: string) {
    const { status, text, headers } = await this.call('GET', `/${key}`);
    if (status === 404) return null;
    if (status !== 200) throw new Error(`${status}: ${text}`);
    return `${JSON.parse(headers.get('etag')!)}:${text}`;
  }

  readAll(...keys: string[]) {
    return Promise.all(keys.map((key) => this.read(key)));
  }

  protect() {
    return ok(this.member, 'PUT', `/v1/namespaces/${this.name}/protection`);
  }

  approve(release: string, edition = 1) {
    return this.ok('POST', `releases/${release}/approve`, { edition });
  }

  /** Oldest first. */
  async audit(filter: string) {
    const { entries } = await ok(this.member, 'GET', `/v1/audit?limit=1000&namespace=${this.name}&${filter}`);
    return entries.reverse();
  }
}

export const editsOf = (values: Record<string, string | null>) =>
  Object.entries(values).map(([key, text]) => (text === null ? { key, delete: true } : { key, text }));

export const manyValues = (count: number, value: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`many/${i}`, `${value} ${i}`]));

export const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

/** A token that its owner made after signing in, so that it counts as nobody else. */
export async function person(member: Member, name: string, ...grants: object[]): Promise<string> {
  await ok(member, 'PUT', `/v1/accounts/${name}`, { grants, password: PASSWORD });
  const jar = new CookieJar();
  await jar.signIn(member, name);
  return (await jar.http(member, 'POST', '/v1/tokens', { name: 'own' })).json.token;
}
