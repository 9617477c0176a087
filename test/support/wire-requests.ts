import { type ByteReader, ByteWriter } from '#base';
import {
  type AclEntry,
  ANY_VERSION,
  CreateMode,
  MULTI_NO_OP,
  Op,
  OPEN_ACL,
  readAcl,
  readStat,
  type Stat,
  writeAcl,
  Xid,
} from '#protocol';

/** A request of ZooKeeper's protocol, and how to read its reply's body. */
export interface WireRequest<Value = any> {
  opcode: number;
  body: Buffer;
  /** Only where clients use a fixed one. */
  xid?: number;
  decode(reply: ByteReader): Value;
}

export type Data = string | Buffer | null;

export interface CreateOptions {
  mode?: number;
  acl?: readonly AclEntry[];
  /** By default the one that the Java client uses for the mode. */
  opcode?: number;
  ttlMs?: number;
}

export interface WatchLists {
  data?: string[];
  exist?: string[];
  child?: string[];
  /** Either of these makes it a setWatches2. */
  persistent?: string[];
  recursive?: string[];
}

/** `error` is 0 on success, and also for the operations before the one that failed a multi. */
export interface MultiResult {
  opcode: number;
  error: number;
  value?: any;
}

export interface WatchEvent {
  type: number;
  state: number;
  path: string;
  zxid: number;
}

const bytesOf = (data: Data) => (typeof data === 'string' ? Buffer.from(data) : data);
const out = () => new ByteWriter();
const nothing = () => undefined;
const list = <Item>(reply: ByteReader, item: () => Item) => Array.from({ length: reply.int() }, item);
const texts = (reply: ByteReader) => list(reply, () => reply.text()!);
const bytes = (reply: ByteReader) => {
  const view = reply.bytes();
  return view && Buffer.from(view);
};
const created = (reply: ByteReader): { path: string; stat?: Stat } => ({ path: reply.text()! });
const createdWithStat = (reply: ByteReader) => ({ path: reply.text()!, stat: readStat(reply) });
const dataWithStat = (reply: ByteReader) => ({ data: bytes(reply), stat: readStat(reply) });

function request<Value>(opcode: number, body: ByteWriter, decode: (reply: ByteReader) => Value): WireRequest<Value> {
  return { opcode, body: body.written(), decode };
}

function create(path: string, data: Data = '', options: CreateOptions = {}) {
  const { mode = CreateMode.Persistent, acl = OPEN_ACL, ttlMs = -1 } = options;
  const byMode = mode === CreateMode.Container ? Op.CreateContainer : Op.Create;
  const { opcode = options.ttlMs === undefined ? byMode : Op.CreateTtl } = options;
  const body = out().text(path).bytes(bytesOf(data));
  writeAcl(body, acl);
  body.int(mode);
  if (opcode === Op.CreateTtl) body.long(ttlMs);
  return request(opcode, body, opcode === Op.Create ? created : createdWithStat);
}

function setAcl(path: string, acl: readonly AclEntry[], version = ANY_VERSION) {
  const body = out().text(path);
  writeAcl(body, acl);
  return request(Op.SetAcl, body.int(version), readStat);
}

const MULTI_DECODERS: Record<number, (reply: ByteReader) => unknown> = {
  [Op.Create]: created,
  [Op.Create2]: createdWithStat,
  [Op.Delete]: nothing,
  [Op.SetData]: readStat,
  [Op.Check]: nothing,
  [Op.GetData]: dataWithStat,
  [Op.GetChildren]: texts,
  [MULTI_NO_OP]: (reply) => reply.int(),
};

function multi(opcode: number, parts: WireRequest[]) {
  const body = out();
  for (const part of parts) body.int(part.opcode).bool(false).int(-1).raw(part.body);
  return request(opcode, body.int(MULTI_NO_OP).bool(true).int(-1), (reply) => {
    const results: MultiResult[] = [];
    for (;;) {
      const [opcode, done, error] = [reply.int(), reply.bool(), reply.int()];
      if (done) return results;
      results.push({ opcode, error, value: MULTI_DECODERS[opcode](reply) });
    }
  });
}

function setWatches(seenZxid: number, { data = [], exist = [], child = [], persistent, recursive }: WatchLists) {
  const lists =
    persistent || recursive ? [data, exist, child, persistent ?? [], recursive ?? []] : [data, exist, child];
  const body = out().long(seenZxid);
  for (const paths of lists) paths.reduce((writer, path) => writer.text(path), body.int(paths.length));
  return { ...request(lists.length === 3 ? Op.SetWatches : Op.SetWatches2, body, nothing), xid: Xid.SetWatches };
}

export const requests = {
  create,
  delete: (path: string, version = ANY_VERSION) => request(Op.Delete, out().text(path).int(version), nothing),
  exists: (path: string, watch = false) => request(Op.Exists, out().text(path).bool(watch), readStat),
  getData: (path: string, watch = false) => request(Op.GetData, out().text(path).bool(watch), dataWithStat),
  setData: (path: string, data: Data, version = ANY_VERSION) =>
    request(Op.SetData, out().text(path).bytes(bytesOf(data)).int(version), readStat),
  getAcl: (path: string) =>
    request(Op.GetAcl, out().text(path), (reply) => ({ acl: readAcl(reply), stat: readStat(reply) })),
  setAcl,
  getChildren: (path: string, watch = false) => request(Op.GetChildren, out().text(path).bool(watch), texts),
  getChildren2: (path: string, watch = false) =>
    request(Op.GetChildren2, out().text(path).bool(watch), (reply) => ({
      children: texts(reply),
      stat: readStat(reply),
    })),
  getAllChildrenNumber: (path: string) => request(Op.GetAllChildrenNumber, out().text(path), (reply) => reply.int()),
  getEphemerals: (prefix: string | null = '/') => request(Op.GetEphemerals, out().text(prefix), texts),
  sync: (path = '/') => request(Op.Sync, out().text(path), (reply) => reply.text()),
  ping: () => ({ ...request(Op.Ping, out(), nothing), xid: Xid.Ping }),
  check: (path: string, version = ANY_VERSION) => request(Op.Check, out().text(path).int(version), nothing),
  multi: (parts: WireRequest[]) => multi(Op.Multi, parts),
  multiRead: (parts: WireRequest[]) => multi(Op.MultiRead, parts),
  reconfig: (change: { joining?: string; leaving?: string; members?: string; version?: number }) => {
    const { joining = null, leaving = null, members = null, version = ANY_VERSION } = change;
    return request(Op.Reconfig, out().text(joining).text(leaving).text(members).long(version), dataWithStat);
  },
  addWatch: (path: string, mode: number) => request(Op.AddWatch, out().text(path).int(mode), (reply) => reply.int()),
  checkWatches: (path: string, type: number) => request(Op.CheckWatches, out().text(path).int(type), nothing),
  removeWatches: (path: string, type: number) => request(Op.RemoveWatches, out().text(path).int(type), nothing),
  setWatches,
  whoAmI: () => request(Op.WhoAmI, out(), (reply) => list(reply, () => `${reply.text()}:${reply.text()}`)),
  auth: (scheme: string, credential: Data) => ({
    ...request(Op.Auth, out().int(0).text(scheme).bytes(bytesOf(credential)), nothing),
    xid: Xid.Auth,
  }),
  sasl: (token: Data) => request(Op.Sasl, out().bytes(bytesOf(token)), bytes),
  closeSession: () => request(Op.CloseSession, out(), nothing),
};

/** The body of an event, whose header held `zxid`. */
export const readEvent = (frame: ByteReader, zxid: number): WatchEvent => ({
  type: frame.int(),
  state: frame.int(),
  path: frame.text()!,
  zxid,
});
