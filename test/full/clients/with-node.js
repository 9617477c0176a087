// node-zookeeper-client against three members. See program.ts for the dialogue.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';

const { ACL, CreateMode, Exception, Id, Permission } = zookeeper;

async function connect() {
  const client = zookeeper.createClient(process.argv[2], { sessionTimeout: 30_000, spinDelay: 100 });
  client.connect();
  await once(client, 'connected');
  return client;
}

const call = (target, method, ...args) => promisify(target[method]).apply(target, args);

async function nodes(client) {
  await call(client, 'mkdirp', '/node/deep');
  await call(client, 'setData', '/node', Buffer.from('值'), 0);
  assert.equal(`${await call(client, 'getData', '/node')}`, '值');
  await assert.rejects(call(client, 'remove', '/node'), { code: Exception.NOT_EMPTY });
  assert.equal(await call(client, 'exists', '/node/none'), null);
  const transaction = client.transaction().check('/node', 1).remove('/node/deep');
  const results = await call(transaction.create('/node/job-', CreateMode.EPHEMERAL_SEQUENTIAL), 'commit');
  assert.equal(results[2].path, '/node/job-0000000001');
}

async function access(client) {
  client.addAuthInfo('digest', Buffer.from('orders:orders-secret'));
  await call(client, 'create', '/node/private', Buffer.from('mine'), [new ACL(Permission.ALL, new Id('auth', ''))]);
  assert.match((await call(client, 'getACL', '/node/private'))[0].id.id, /^orders:/);
  const other = await connect();
  await assert.rejects(call(other, 'getData', '/node/private'), { code: Exception.NO_AUTH });
  other.close();
}

async function failover(client) {
  const session = Buffer.from(client.getSessionId());
  let watcher;
  const changed = new Promise((resolve) => (watcher = resolve));
  await call(client, 'getChildren', '/node', watcher);
  console.log('ask kill-leader');
  await once(process.stdin, 'data');
  process.stdin.destroy();
  const other = await connect();
  await call(other, 'create', '/node/later');
  assert.equal((await changed).name, 'NODE_CHILDREN_CHANGED');
  assert.equal(`${await call(client, 'getData', '/node/private')}`, 'mine');
  assert.deepEqual((await call(other, 'exists', '/node/job-0000000001')).ephemeralOwner, session);
  other.close();
}

const client = await connect();
for (const step of [nodes, access, failover]) {
  await step(client);
  console.log(`ok ${step.name}`);
}
client.close();
