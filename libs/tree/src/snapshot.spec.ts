import { describe, expect, test } from '@jest/globals';
import { CreateMode, ErrorCode, OPEN_ACL, READ_ACL } from '#protocol';
import { chunksOf, loadTree, TreeRig } from '../../../test/support/tree-rig.js';
import { requests } from '../../../test/support/wire-requests.js';
import { type ImportedNode, ImportEncoder } from './index.js';

describe('a snapshot', () => {
  const rig = new TreeRig();
  const client = rig.connect();
  for (let index = 0; index < 12; index++) client.ok(requests.create(`/node${index}`, Buffer.alloc(100_000)));
  const chunks = chunksOf(rig.tree);

  test('of a later format is refused by name', () => {
    const later = Buffer.concat([Buffer.from([0, 0, 0, 2]), chunks[0].subarray(4)]);
    expect(() => loadTree([later])).toThrow('tree format 2');
  });

  test('with a chunk missing is refused', () => {
    expect(() => loadTree(chunks.slice(0, -1))).toThrow('ends early');
    expect(() => loadTree(chunks.toSpliced(1, 1))).toThrow('missing');
  });

  test('that is given up makes way for the next', () => {
    const first = rig.tree.snapshot();
    expect(() => rig.tree.snapshot()).toThrow('one snapshot');
    first.close();
    expect(Buffer.concat(chunksOf(rig.tree)).equals(Buffer.concat(chunks))).toBe(true);
  });
});

describe('an import', () => {
  const SESSION = { id: -0x7f00_0000_0000_0001n, password: Buffer.alloc(16, 9), timeoutMs: 6000 };
  const STAT = { czxid: 5, mzxid: 6, pzxid: 7, ctime: 8, mtime: 9, version: 3, aversion: 4 };

  const node = (path: string, more: Partial<ImportedNode> = {}): ImportedNode => ({
    ...{ path, data: null, acl: OPEN_ACL, lifetime: 'persistent', childrenCreated: 0, ...STAT },
    ...more,
  });

  function imported(...nodes: ImportedNode[]): TreeRig {
    const chunks: Buffer[] = [];
    const encoder = new ImportEncoder((chunk) => chunks.push(chunk));
    encoder.session(SESSION);
    for (const each of nodes) encoder.node(each);
    encoder.finish();
    // Twice, since what was imported must also survive this server's own snapshots.
    return new TreeRig(loadTree(chunksOf(loadTree(chunks))));
  }

  test('keeps Stats, ACLs, kinds and sessions, whatever the order of the nodes', () => {
    const rig = imported(
      node('/locks/held', { lifetime: { session: SESSION.id }, acl: READ_ACL }),
      node('/locks', { childrenCreated: 41 }),
      node('/emptied', { lifetime: 'container', childrenCreated: 1 }),
      node('/lease', { lifetime: { ttlMs: 10 } }),
    );
    const client = rig.connect();
    expect(client.ok(requests.exists('/locks'))).toMatchObject({ ...STAT, cversion: 81, numChildren: 1 });
    expect(client.ok(requests.getAcl('/locks/held'))).toMatchObject({
      acl: READ_ACL,
      stat: { ephemeralOwner: SESSION.id },
    });
    expect(rig.planner.dueNodes(20, 10).sort()).toEqual(['/emptied', '/lease']);

    const wireId = Buffer.alloc(8);
    wireId.writeBigInt64BE(SESSION.id);
    expect(rig.commit((planner) => planner.resumeSession(wireId, SESSION.password, 6000)).body.subarray(4, 12)).toEqual(
      wireId,
    );
    rig.commit((planner) => planner.expireSession(rig.tree.sessionIdOf(wireId)));
    expect(client.error(requests.exists('/locks/held'))).toBe(ErrorCode.NoNode);
  });

  test('counters wrap around as in ZooKeeper', () => {
    const client = imported(node('/queue', { childrenCreated: 2 ** 31 - 1, version: -2 })).connect();
    const next = () => client.ok(requests.create('/queue/', '', { mode: CreateMode.PersistentSequential })).path;
    expect([next(), next()]).toEqual(['/queue/2147483647', '/queue/-2147483648']);
    expect(client.ok(requests.setData('/queue', '')).version).toBe(0);
  });

  test('names what it cannot take', () => {
    expect(() => imported(node('/zabra'))).toThrow('outside /zabra');
    expect(() => imported(node('/a', { lifetime: { session: 1n } }))).toThrow('session was not imported');
    expect(() => imported(node('/a/b'))).toThrow('children of /a');
  });
});
