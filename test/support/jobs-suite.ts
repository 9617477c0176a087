import { describe, expect, test } from '@jest/globals';
import { CreateMode } from '#protocol';
import { eventually } from './ensemble.js';
import type { JobsRig } from './jobs-rig.js';
import { verify } from './receiver.js';
import { connectWire } from './wire-client.js';

const keysOf = (events) => events.map(({ data }) => data.key);

/** What must hold wherever jobs run. It needs an ensemble of three. */
export function describeJobs(rig: JobsRig): void {
  describe('events', () => {
    test('config and registry events arrive signed, and only those that the filters ask for', async () => {
      await rig.api('PUT', '/v1/namespaces/staging', {});
      await rig.publish('orders/earlier');
      const all = await rig.webhook();
      const narrow = await rig.webhook({
        namespace: 'default',
        prefix: 'orders',
        events: ['config.deleted', 'instance.joined'],
      });

      const { revision } = await rig.publish('orders/名前?reason=Launch%20%F0%9F%9A%80', 'not-for-webhooks');
      for (const key of ['default/billing/flag', 'staging/orders/flag', 'default/orders/flag']) {
        await rig.api('PUT', `/v1/config/${key}`, 'on');
        await rig.api('DELETE', `/v1/config/${key}`);
      }
      for (const service of ['billing', 'orders']) {
        await rig.api('PUT', `/v1/services/default/${service}/a`, { address: '127.0.0.1', port: 8080 });
        await rig.api('DELETE', `/v1/services/default/${service}/a`);
      }

      const events = await all.receiver.untilAccepted(11);
      expect(events).toHaveLength(11);
      expect(events).toContainEqual({
        type: 'config.published',
        timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
        data: {
          namespace: 'default',
          key: 'orders/名前',
          version: 1,
          previousVersion: null,
          revision,
          actor: 'admin',
          reason: 'Launch 🚀',
        },
      });
      expect(events.filter(({ data }) => data.service === 'orders')).toMatchObject([
        { type: 'instance.joined', data: { instance: 'a', address: '127.0.0.1', port: 8080 } },
        { type: 'instance.left', data: { instance: 'a', cause: 'deregistered' } },
      ]);
      for (const call of all.receiver.calls) {
        expect(verify(all.secret, call)).toEqual(call.event);
        expect(() => verify(narrow.secret, call)).toThrow('No matching signature');
      }

      await narrow.receiver.untilAccepted(2);
      await narrow.untilIdle();
      expect(
        narrow.receiver.accepted.map(({ event }) => event).sort((a, b) => a.type.localeCompare(b.type)),
      ).toMatchObject([
        { type: 'config.deleted', data: { namespace: 'default', key: 'orders/flag', previousVersion: 1 } },
        { type: 'instance.joined', data: { service: 'orders' } },
      ]);
    });

    test('an instance on the ZooKeeper port joins, and leaves with its session', async () => {
      const { receiver } = await rig.webhook({ prefix: 'curator' });
      await rig.api('PUT', '/v1/services/default/curator/http', { address: '127.0.0.1', port: 80 });
      const client = await connectWire(rig.member.clientPort);
      const instance = JSON.stringify({ name: 'curator', id: 'java', address: '127.0.0.1', port: 81 });
      await client.create('/services/curator/java', instance, { mode: CreateMode.Ephemeral });
      await client.close();
      await rig.api('DELETE', '/v1/services/default/curator/http');

      expect((await receiver.untilAccepted(4)).filter(({ data }) => data.instance === 'java')).toMatchObject([
        { type: 'instance.joined', data: { port: 81, actor: 'anonymous' } },
        { type: 'instance.left', data: { port: 81 } },
      ]);
    });

    test('a burst reaches a working endpoint whole, while a dead one holds a bounded share and later catches up', async () => {
      const dead = await rig.webhook({ prefix: 'burst/1', timeoutMs: 1000 });
      dead.receiver.answer = () => null;
      const healthy = await rig.webhook({ prefix: 'burst/' });
      const keys = await rig.publishMany('burst/', 1500);

      expect(keysOf(await healthy.receiver.untilAccepted(keys.length)).sort()).toEqual(keys.toSorted());
      await healthy.untilIdle();
      expect(await healthy.log()).toHaveLength(100);
      expect((await dead.read()).pending).toBeLessThanOrEqual(256);
      await eventually(async () => {
        const errors = (await dead.log()).flatMap(({ attempts }) => attempts.map(({ error }) => error));
        expect(errors).toContain('no answer within 1000 ms');
      });

      dead.receiver.answer = () => 200;
      await rig.api('PATCH', dead.path, { url: `${dead.receiver.url}/mended` });
      const owed = keys.filter((key) => key.startsWith('burst/1'));
      expect(keysOf(await dead.receiver.untilAccepted(owed.length)).sort()).toEqual(owed.sort());
    });

    test('the log says so when retention removes what a webhook has not reached', async () => {
      const hook = await rig.webhook({ paused: true });
      await rig.publishMany('trimmed/', 3);
      await rig.api('PATCH', '/v1/audit/settings', { audit: { maxEntries: 1 } });
      await eventually(async () => expect((await rig.api('GET', '/v1/audit?kind=config')).entries).toEqual([]));
      await rig.api('PATCH', '/v1/audit/settings', { audit: { maxEntries: null } });
      await rig.publish('kept');
      await rig.api('PATCH', hook.path, { paused: false });

      expect(keysOf(await hook.receiver.untilAccepted(1))).toEqual(['kept']);
      const detail = expect.stringMatching(/^Retention removed \d+ records of the audit/);
      expect(await hook.log('state=missed')).toMatchObject([{ event: null, detail }]);
    });
  });

  describe('deliveries', () => {
    test('a refused event is retried under its id, and holds up later events of its key only', async () => {
      const { receiver, log, secret, untilIdle, read } = await rig.webhook();
      receiver.answer = ({ event }) => (event.data.key === 'retry/a' ? 503 : 200);
      for (const key of ['retry/a', 'retry/a', 'retry/b']) await rig.publish(key);
      expect(keysOf(await receiver.untilAccepted(1))).toEqual(['retry/b']);
      await eventually(() => receiver.calls.some(({ status }) => status === 503));
      const refused = receiver.calls.find(({ status }) => status === 503);

      receiver.answer = () => 200;
      expect((await receiver.untilAccepted(3)).map(({ data }) => data.version)).toEqual([1, 1, 2]);
      expect(receiver.accepted[1].id).toBe(refused.id);
      expect(verify(secret, receiver.accepted[1])).toEqual(refused.event);
      await untilIdle();
      const { state, attempts } = (await log()).find(({ id }) => id === refused.id);
      expect([state, attempts.at(-2).status, attempts.at(-1).status]).toEqual(['delivered', 503, 200]);
      expect((await read()).failingSince).toBeNull();
    });

    test('a delivery that runs out of attempts, or is given up, is logged and can be sent again', async () => {
      const { receiver, log, path, untilIdle } = await rig.webhook({ maxAttempts: 1 });
      receiver.answer = () => 500;
      await rig.publish('failing/spent');
      await eventually(async () => expect(await log()).toMatchObject([{ state: 'failed', attemptCount: 1 }]));
      await rig.api('PATCH', path, { maxAttempts: 100 });
      await rig.publish('failing/abandoned');
      const [pending] = await eventually(async () => (await log()).length === 2 && log());
      await rig.api('DELETE', `${path}/deliveries/${pending.id}`);
      const failed = await log('state=failed');
      expect(failed.map(({ detail }) => detail)).toEqual(['Given up by admin', null]);

      receiver.answer = () => 200;
      for (const { id } of failed) await rig.api('POST', `${path}/deliveries/${id}/redeliver`);
      await untilIdle();
      expect(receiver.accepted.map(({ id }) => id).sort()).toEqual(failed.map(({ id }) => id).sort());
      expect((await rig.member.http('POST', `${path}/deliveries/msg_unknown/redeliver`)).status).toBe(404);
    });

    test('410 Gone pauses a webhook, and resuming it delivers all that happened meanwhile', async () => {
      const { receiver, path, read, log } = await rig.webhook();
      receiver.answer = () => 410;
      await rig.publish('gone/a');
      await eventually(async () =>
        expect(await read()).toMatchObject({ paused: true, pausedBecause: expect.stringContaining('410') }),
      );
      await rig.publish('gone/a');
      expect(await log()).toMatchObject([{ state: 'pending', nextAttemptAt: null }]);

      receiver.answer = () => 200;
      expect(await rig.api('PATCH', path, { paused: false })).toMatchObject({ paused: false, pausedBecause: null });
      expect((await receiver.untilAccepted(2)).map(({ data }) => data.version)).toEqual([1, 2]);
    });
  });

  describe('managing webhooks', () => {
    test('a rotated secret signs beside the old one for the grace period, and no secret is shown again', async () => {
      const { receiver, path, secret: first } = await rig.webhook();
      const ping = async () => {
        const { id } = await rig.api('POST', `${path}/test`);
        return eventually(() => receiver.accepted.find((call) => call.id === id) ?? null);
      };
      const { secret: second } = await rig.api('POST', `${path}/rotate-secret`);
      const during = await ping();
      for (const secret of [first, second]) expect(verify(secret, during).type).toBe('webhook.test');

      const { secret: third } = await rig.api('POST', `${path}/rotate-secret`, { graceSeconds: 0 });
      const after = await ping();
      expect(verify(third, after).type).toBe('webhook.test');
      for (const secret of [first, second]) expect(() => verify(secret, after)).toThrow('No matching signature');

      const shown = await Promise.all(
        [path, `${path}/deliveries`, '/v1/webhooks', '/v1/audit'].map((each) => rig.api('GET', each)),
      );
      expect(JSON.stringify(shown) + rig.ensemble.members.map(({ output }) => output)).not.toContain('whsec_');
    });

    test('every change is audited, and deleting a webhook takes its jobs with it', async () => {
      const { id, path, receiver } = await rig.webhook({ paused: true });
      await rig.api('PATCH', `${path}?reason=Moved`, { url: `${receiver.url}/credential`, description: 'Chat' });
      await rig.api('POST', `${path}/rotate-secret`);
      await rig.api('POST', `${path}/test`);
      expect((await rig.api('GET', '/v1/jobs')).pending).toBe(1);
      await rig.api('DELETE', path);

      expect((await rig.api('GET', '/v1/jobs')).pending).toBe(0);
      expect((await rig.member.http('GET', path)).status).toBe(404);
      const { entries } = await rig.api('GET', `/v1/audit?target=webhooks/${id}`);
      expect(entries.map(({ action }) => action).reverse()).toEqual(
        ['create', 'change', 'rotate', 'test', 'delete'].map((verb) => `webhook.${verb}`),
      );
      expect(entries[3]).toMatchObject({ reason: 'Moved', after: { text: expect.stringContaining('"Chat"') } });
      expect(JSON.stringify(entries)).not.toContain('credential');
    });

    test('a request repeated under its Idempotency-Key makes one webhook and deletes it once', async () => {
      const twice = async (method, path, body?) => {
        const send = () => rig.member.http(method, path, { body, headers: { 'idempotency-key': `${method}-webhook` } });
        return [await send(), await send()];
      };
      const [made, again] = await twice('POST', '/v1/webhooks', { url: rig.member.url, paused: true });
      expect([again.status, again.json]).toEqual([201, made.json]);
      expect((await twice('DELETE', `/v1/webhooks/${made.json.id}`)).map(({ status }) => status)).toEqual([204, 204]);
    });

    test.each([
      [{ url: 'ftp://127.0.0.1/' }, 400, 'url: must be an http:// or https:// URL'],
      [{ url: 'not a url' }, 400, 'url: must be an http:// or https:// URL'],
      [{ events: [] }, 400, 'events'],
      [{ events: ['config.changed'] }, 400, 'config.published'],
      [{ timeoutMs: 3_600_000 }, 400, 'timeoutMs'],
      [{ secret: 'mine' }, 400, 'secret'],
      [{ namespace: 'absent' }, 404, 'There is no namespace "absent"'],
    ])('%j is refused with the cause', async (settings, status, cause) => {
      const { json } = await rig.member.http('POST', '/v1/webhooks', { body: { url: rig.member.url, ...settings } });
      expect(json).toMatchObject({ status, detail: expect.stringContaining(cause) });
    });

    test('nobody gets events that they could not read, now or after losing the right', async () => {
      await rig.api('PUT', '/v1/namespaces/team', {});
      const token = await rig.tokenOf('team-administrator', [{ role: 'administrator', namespace: 'team' }]);
      const foreign = await rig.webhook({ namespace: 'default' });
      const own = await rig.webhook({ namespace: 'team' }, token);
      const { url } = own.receiver;
      for (const [method, path, body] of [
        ['POST', '/v1/webhooks', { url }],
        ['POST', '/v1/webhooks', { url, namespace: 'default' }],
        ['PATCH', foreign.path, { url }],
        ['GET', foreign.path],
        ['DELETE', foreign.path],
        ['GET', `${foreign.path}/deliveries`],
        ['POST', `${foreign.path}/rotate-secret`],
        ['POST', `${foreign.path}/test`],
        ['POST', `${foreign.path}/deliveries/any/redeliver`],
        ['DELETE', `${foreign.path}/deliveries/any`],
        ['GET', '/v1/jobs'],
      ]) {
        expect([method, path, (await rig.member.http(method, path, { body, token })).status]).toEqual([
          method,
          path,
          403,
        ]);
      }
      expect((await rig.api('GET', '/v1/webhooks', undefined, token)).webhooks).toMatchObject([{ id: own.id }]);

      await rig.publish('seen', 'on', 'team');
      await own.receiver.untilAccepted(1);
      await rig.api('PUT', '/v1/accounts/team-administrator', { grants: [] });
      await rig.publish('unseen', 'on', 'team');
      await eventually(async () => expect((await own.read()).pausedBecause).toContain('team-administrator'));
      expect(keysOf((await own.log()).map(({ event }) => event))).toEqual(['seen']);
    });
  });

  test('no job is lost when the leader is killed with calls under way, others queued and more still in history', async () => {
    const { receiver, secret, untilIdle } = await rig.webhook({ timeoutMs: 2000 });
    receiver.answer = () => null;
    const keys = await rig.publishMany('failover/', 300);
    await eventually(() => receiver.calls.length >= 16);
    await (await rig.ensemble.leader()).kill();
    receiver.answer = () => 200;

    expect(keysOf(await receiver.untilAccepted(keys.length)).sort()).toEqual(keys.sort());
    await untilIdle();
    expect(receiver.accepted).toHaveLength(keys.length);
    for (const call of receiver.calls) verify(secret, call);
  });
}
