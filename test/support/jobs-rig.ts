import { afterEach, expect } from '@jest/globals';
import { type Ensemble, eventually, type Member } from './ensemble.js';
import { Receiver } from './receiver.js';

/** What the job tests do to an ensemble. Webhooks and their receivers last for one test. */
export class JobsRig {
  ensemble!: Ensemble;
  private readonly made: { path: string; receiver: Receiver }[] = [];

  constructor() {
    afterEach(async () => {
      await this.ensemble.start();
      for (const { path, receiver } of this.made.splice(0)) {
        receiver.close();
        await this.member.http('DELETE', path);
      }
    });
  }

  get member(): Member {
    return this.ensemble.running[0];
  }

  /** Calls the API and expects success. */
  async api(method: string, path: string, body?: unknown, token?: string): Promise<any> {
    const answer = await this.member.http(method, path, { body, token });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.text}`);
    return answer.json;
  }

  publish(key: string, value = 'on', namespace = 'default'): Promise<any> {
    return this.api('PUT', `/v1/config/${namespace}/${key}`, value);
  }

  /** Publishes `count` keys under `prefix`, many at a time. */
  async publishMany(prefix: string, count: number): Promise<string[]> {
    const keys = Array.from({ length: count }, (_, index) => `${prefix}${index}`);
    const queue = keys.values();
    const writer = async () => {
      for (const key of queue) await this.publish(key);
    };
    await Promise.all(Array.from({ length: 32 }, writer));
    return keys;
  }

  async tokenOf(account: string, grants: object[]): Promise<string> {
    await this.api('PUT', `/v1/accounts/${account}`, { grants });
    return (await this.api('POST', '/v1/tokens', { account, name: 'test' })).token;
  }

  async webhook(settings: object = {}, token?: string) {
    const receiver = await Receiver.start();
    const { id, secret } = await this.api('POST', '/v1/webhooks', { url: receiver.url, ...settings }, token);
    const path = `/v1/webhooks/${id}`;
    this.made.push({ path, receiver });
    const read = () => this.api('GET', path);
    const log = async (query = '') => (await this.api('GET', `${path}/deliveries?limit=1000&${query}`)).deliveries;
    const untilIdle = () => eventually(async () => expect((await read()).pending).toBe(0));
    return { id, secret, path, receiver, read, log, untilIdle };
  }
}
