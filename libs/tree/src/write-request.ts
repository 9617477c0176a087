import { type ByteReader, MalformedInput } from '#base';
import { type AclEntry, ANY_VERSION, CreateMode, Op, OPEN_ACL } from '#protocol';
import { readRequestedAcl } from './acl.js';
import { MULTI_OPERATIONS_MAX } from './limits.js';
import { readMultiHeader, readPath } from './wire.js';
import type { Data } from './znode.js';

export const NO_TTL = -1;

/** A client's create, delete, setData, setACL or check. Fields that its opcode lacks keep their defaults. */
export class WriteRequest {
  readonly path: string;
  readonly data: Data = null;
  readonly acl: readonly AclEntry[] = OPEN_ACL;
  readonly mode: number = CreateMode.Persistent;
  readonly ttlMs: number = NO_TTL;
  readonly version: number = ANY_VERSION;

  constructor(
    readonly opcode: number,
    body: ByteReader,
  ) {
    this.path = readPath(body);
    switch (opcode) {
      case Op.Create:
      case Op.Create2:
      case Op.CreateContainer:
      case Op.CreateTtl:
        this.data = body.binary();
        this.acl = readRequestedAcl(body);
        this.mode = body.int();
        if (opcode === Op.CreateTtl) this.ttlMs = body.long();
        return;
      case Op.SetData:
        this.data = body.binary();
        break;
      case Op.SetAcl:
        this.acl = readRequestedAcl(body);
        break;
      case Op.Delete:
      case Op.Check:
        break;
      default:
        throw new MalformedInput(`opcode ${opcode} where a write belongs`);
    }
    this.version = body.int();
  }
}

/** Null if there are too many operations. */
export function readMulti(body: ByteReader): WriteRequest[] | null {
  const requests: WriteRequest[] = [];
  for (let opcode; (opcode = readMultiHeader(body)) !== null;) {
    if (opcode === Op.SetAcl) throw new MalformedInput('setACL in a multi');
    if (requests.push(new WriteRequest(opcode, body)) > MULTI_OPERATIONS_MAX) return null;
  }
  return requests;
}
