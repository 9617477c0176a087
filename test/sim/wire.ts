// The client's side of the ZooKeeper protocol, for the operations that the simulator uses.
import { ByteWriter, type ByteReader, type Zxid } from '#base';
import { MULTI_NO_OP, Op, OPEN_ACL, writeAcl, type CreateMode } from '#protocol';

export type Request =
  | { kind: 'create'; path: string; value: string; mode: CreateMode }
  | { kind: 'set'; path: string; value: string; version: number }
  | { kind: 'delete'; path: string }
  /** Sets both nodes to the value in one transaction. */
  | { kind: 'multi'; path: string; otherPath: string; value: string }
  | { kind: 'get' | 'children'; path: string; watch: boolean }
  | { kind: 'setWatches'; since: Zxid; data: string[]; children: string[] }
  | { kind: 'reconfig'; members: string }
  | { kind: 'auth'; credential: string }
  | { kind: 'sync' | 'ping' | 'close' };

export function encodeRequest(xid: number, request: Request): Buffer {
  const out = new ByteWriter();
  const frame = out.beginFrame();
  writeRequest(request, out.int(xid));
  return out.endFrame(frame).written();
}

function writeRequest(request: Request, out: ByteWriter): unknown {
  switch (request.kind) {
    case 'create':
      writeAcl(out.int(Op.Create).text(request.path).text(request.value), OPEN_ACL);
      return out.int(request.mode);
    case 'set':
      return out.int(Op.SetData).text(request.path).text(request.value).int(request.version);
    case 'delete':
      return out.int(Op.Delete).text(request.path).int(-1);
    case 'multi':
      out.int(Op.Multi);
      for (const path of [request.path, request.otherPath]) {
        out.int(Op.SetData).bool(false).int(-1).text(path).text(request.value).int(-1);
      }
      return out.int(MULTI_NO_OP).bool(true).int(-1);
    case 'get':
      return out.int(Op.GetData).text(request.path).bool(request.watch);
    case 'children':
      return out.int(Op.GetChildren).text(request.path).bool(request.watch);
    case 'setWatches':
      out.int(Op.SetWatches).long(request.since);
      for (const paths of [request.data, [], request.children]) {
        out.int(paths.length);
        for (const path of paths) out.text(path);
      }
      return out;
    case 'reconfig':
      return out.int(Op.Reconfig).text(null).text(null).text(request.members).long(-1);
    case 'auth':
      return out.int(Op.Auth).int(0).text('digest').text(request.credential);
    case 'sync':
      return out.int(Op.Sync).text('/');
    case 'ping':
      return out.int(Op.Ping);
    case 'close':
      return out.int(Op.CloseSession);
  }
}

export interface Session {
  /** 0 asks for a new session, or says that the old one has expired. */
  readonly id: number;
  readonly password: Buffer;
  readonly timeoutMs: number;
}

export function encodeHandshake({ id, password, timeoutMs }: Session, lastSeen: Zxid): Buffer {
  const out = new ByteWriter();
  const frame = out.beginFrame();
  return out.int(0).long(lastSeen).int(timeoutMs).long(id).bytes(password).bool(false).endFrame(frame).written();
}

export function decodeHandshake(input: ByteReader): Session {
  input.int();
  return { timeoutMs: input.int(), id: input.long(), password: Buffer.from(input.bytes()!) };
}

/** A failed multi has error 0 in its header, and the real one among its entries. */
export function multiError(body: ByteReader): number {
  while (body.int() === MULTI_NO_OP && !body.bool()) {
    const error = (body.int(), body.int());
    if (error !== 0) return error;
  }
  return 0;
}
