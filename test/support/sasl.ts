import { createHash } from 'node:crypto';
import type { WireClient } from './wire-client.js';

/** RFC 2831, as ZooKeeper's clients speak it. */
export async function passSasl(client: WireClient, user: string, password: string): Promise<void> {
  const md5 = (...parts: (string | Buffer)[]) => parts.reduce((hash, part) => hash.update(part), createHash('md5'));
  const nonce = /nonce="(.+?)"/.exec(`${await client.sasl('')}`)![1];
  const [realm, uri] = ['zk-sasl-md5', 'zookeeper/zk-sasl-md5'];
  const a1 = md5(md5(`${user}:${realm}:${password}`).digest(), `:${nonce}:own-nonce`).digest('hex');
  const response = md5(`${a1}:${nonce}:00000001:own-nonce:auth:${md5(`AUTHENTICATE:${uri}`).digest('hex')}`);
  await client.sasl(
    `username="${user}",realm="${realm}",nonce="${nonce}",cnonce="own-nonce",nc=00000001,qop=auth,` +
      `digest-uri="${uri}",response=${response.digest('hex')}`,
  );
}
