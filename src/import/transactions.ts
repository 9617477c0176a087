import { ByteReader, MalformedInput, NO_BYTES, type Zxid } from '#base';
import { Op, readAcl } from '#protocol';
import { readId } from './record-stream.js';
import { type Lifetime, newNode, type ZooKeeperTree } from './zookeeper-tree.js';

/** Transactions that no request names. The others have their request's opcode. */
const Internal = { Error: -1, CreateSession: -10, DeleteContainer: 20 } as const;

export interface TransactionHeader {
  readonly session: bigint;
  readonly zxid: Zxid;
  readonly timeMs: number;
  readonly type: number;
}

export function readTransactionHeader(payload: ByteReader): TransactionHeader {
  const session = readId(payload);
  payload.int();
  return { session, zxid: payload.long(), timeMs: payload.long(), type: payload.int() };
}

function readPath(body: ByteReader): string {
  const path = body.text();
  if (!path?.startsWith('/')) throw new MalformedInput('a path that does not start with /');
  return path;
}

function create(tree: ZooKeeperTree, { type, session, zxid, timeMs }: TransactionHeader, body: ByteReader): void {
  const [path, data, acl] = [readPath(body), body.binary(), readAcl(body)];
  let lifetime: Lifetime = 'container';
  if (type === Op.Create || type === Op.Create2) lifetime = body.bool() ? { session } : 'persistent';
  const childrenCreated = body.remaining > 0 ? body.int() : -1;
  if (type === Op.CreateTtl) lifetime = { ttlMs: body.long() };
  tree.create(newNode(path, data, acl, lifetime, zxid, timeMs), childrenCreated === -1 ? null : childrenCreated);
}

function multi(tree: ZooKeeperTree, header: TransactionHeader, body: ByteReader): void {
  const parts: { type: number; bytes: Buffer }[] = [];
  for (let left = body.int(); left > 0; left--) parts.push({ type: body.int(), bytes: body.bytes() ?? NO_BYTES });
  if (parts.some(({ type }) => type === Internal.Error)) return;
  for (const { type, bytes } of parts) applyTransaction(tree, { ...header, type }, new ByteReader(bytes));
}

function closeSession(tree: ZooKeeperTree, { session, zxid }: TransactionHeader, body: ByteReader): void {
  // The list of its ephemeral nodes is optional, as is the digest that may follow any body.
  const hasList = body.remaining > 0 && !isDigest(body);
  for (let left = hasList ? body.int() : 0; left > 0; left--) tree.delete(readPath(body), zxid);
  tree.closeSession(session, zxid);
}

/** Version 2 and a long. A list of two paths would be longer. */
const isDigest = ({ remaining, buffer, at }: ByteReader): boolean => remaining === 12 && buffer.readInt32BE(at) === 2;

/** Throws `MalformedInput` if the body is not of its type. */
export function applyTransaction(tree: ZooKeeperTree, header: TransactionHeader, body: ByteReader): void {
  const { type, session, zxid, timeMs } = header;
  switch (type) {
    case Op.Create:
    case Op.Create2:
    case Op.CreateContainer:
    case Op.CreateTtl:
      return create(tree, header, body);
    case Op.Delete:
    case Internal.DeleteContainer:
      return tree.delete(readPath(body), zxid);
    case Op.SetData:
    case Op.Reconfig:
      return tree.update(readPath(body), { data: body.binary(), version: body.int(), mzxid: zxid, mtime: timeMs });
    case Op.SetAcl:
      return tree.update(readPath(body), { acl: readAcl(body), aversion: body.int() });
    case Op.Multi:
      return multi(tree, header, body);
    case Internal.CreateSession:
      return void tree.sessions.set(session, body.int());
    case Op.CloseSession:
      return closeSession(tree, header, body);
    case Op.Check:
    case Internal.Error:
      return;
    default:
      throw new MalformedInput(`a transaction of unknown type ${type}`);
  }
}
