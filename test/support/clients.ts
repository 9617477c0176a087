import { afterEach } from '@jest/globals';
import type { Socket } from 'node:net';
import type { Member } from './member.js';
import { type ConnectOptions, connectWire, type WireClient } from './wire-client.js';

const clients: WireClient[] = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.disconnect())));

/** A ZooKeeper client that is disconnected after the test. */
export async function clientOf(target: Member | Socket, options?: ConnectOptions): Promise<WireClient> {
  clients.push(await connectWire('clientPort' in target ? target.clientPort : target, options));
  return clients.at(-1)!;
}

/** Runs `use` in a session of its own, on a member that has caught up with the leader. */
export async function inSession<Result>(member: Member, use: (client: WireClient) => Promise<Result>): Promise<Result> {
  const client = await clientOf(member);
  await client.sync('/');
  const result = await use(client);
  await client.close();
  return result;
}

export const write = (member: Member, path: string, data = '') =>
  inSession(member, (client) => client.create(path, data));

export const read = (member: Member, path: string) =>
  inSession(member, async (client) => `${(await client.getData(path)).data}`);
