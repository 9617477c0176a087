import { type ByteReader, MalformedInput } from '#base';
import { type AclEntry, ANY_VERSION, CreateMode, Op, OPEN_ACL } from '#protocol';
import { readRequestedAcl } from './acl.js';
import { MULTI_OPERATIONS_MAX, TTL_MS_MAX } from './limits.js';
import { readMultiHeader, readPath } from './wire.js';
import type { Data } from './znode.js';

const NO_TTL = -1;

/** A client's create, delete, setData, setACL or check. Fields that its opcode lacks keep their defaults. */
export class WriteRequest {
  readonly data: Data = null;
  readonly acl: readonly AclEntry[] = OPEN_ACL;
  readonly mode: number = CreateMode.Persistent;
  readonly ttlMs: number = NO_TTL;
  readonly version: number = ANY_VERSION;

  constructor(
    public opcode: number,
    readonly path: string,
    body: ByteReader,
  ) {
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

  get wantsTtl(): boolean {
    return this.mode === CreateMode.Ttl || this.mode === CreateMode.TtlSequential;
  }

  /** Whether the mode is known, and has a TTL in range exactly if it needs one. */
  get hasValidMode(): boolean {
    if (this.wantsTtl) return this.ttlMs > 0 && this.ttlMs <= TTL_MS_MAX;
    return this.mode >= CreateMode.Persistent && this.mode <= CreateMode.Container && this.opcode !== Op.CreateTtl;
  }
}

export function readWrite(opcode: number, body: ByteReader): WriteRequest {
  // These two apply the path rules first, so a null path fails as a bad one. kazoo sends the empty string as null.
  const path = opcode === Op.SetData || opcode === Op.SetAcl ? (body.text() ?? '') : readPath(body);
  return new WriteRequest(opcode, path, body);
}

/** Null if there are too many operations. */
export function readMulti(body: ByteReader): WriteRequest[] | null {
  const requests: WriteRequest[] = [];
  for (let opcode; (opcode = readMultiHeader(body)) !== null;) {
    const request = new WriteRequest(opcode, readPath(body), body);
    // Inside a multi, ZooKeeper looks at the mode while it decodes: it outranks the opcode, and a bad one fails all.
    if (request.mode === CreateMode.Container) request.opcode = Op.CreateContainer;
    else if (opcode === Op.CreateTtl && !request.wantsTtl) request.opcode = Op.Create;
    if (opcode === Op.SetAcl || (request.opcode !== Op.CreateTtl && !request.hasValidMode)) {
      throw new MalformedInput('an operation that no multi can hold');
    }
    if (requests.push(request) > MULTI_OPERATIONS_MAX) return null;
  }
  return requests;
}
