import type { ByteReader } from '#base';
import { ANY_VERSION, CreateMode, ErrorCode, Op, parentOf, pathProblem, Permission } from '#protocol';
import { aclAllows, grantsRead, grantsWrite, isReachable, leadsToGrant } from './access.js';
import { Acl } from './acl.js';
import type { Caller } from './caller.js';
import type { Edits } from './edits.js';
import { REQUEST_ACL_BYTES_MAX } from './limits.js';
import type { TreeOptions } from './options.js';
import type { Projection } from './projection.js';
import { isBadQuotaNode } from './quotas.js';
import { Step } from './steps.js';
import type { SessionId } from './transaction.js';
import { readMulti, readWrite, type WriteRequest } from './write-request.js';
import { isBuiltIn, NodeKind, sizeOf, type Znode } from './znode.js';

/**
 * Checks the writes of ZooKeeper clients, in the order in which ZooKeeper does, since the first failure is the one
 * that the client sees. The account's grants come before anything that depends on the tree.
 */
export class ClientWrites {
  private readonly projection: Projection;
  private aclBytes = 0;

  constructor(
    private readonly edits: Edits,
    private readonly options: TreeOptions,
  ) {
    this.projection = edits.projection;
  }

  /** Throws `MalformedInput`, before any edit. */
  plan(opcode: number, body: ByteReader, session: SessionId, caller: Caller): ErrorCode {
    this.aclBytes = 0;
    if (opcode === Op.Multi) return this.multi(body, session, caller);
    return this.write(readWrite(opcode, body), session, caller);
  }

  private multi(body: ByteReader, session: SessionId, caller: Caller): ErrorCode {
    const requests = readMulti(body);
    if (requests === null) return ErrorCode.BadArguments;
    this.edits.step(Step.MultiStart);
    for (let index = 0; index < requests.length; index++) {
      const error = this.write(requests[index]!, session, caller);
      if (error === ErrorCode.Ok) continue;
      this.edits.refuseMulti(requests.length, index, error);
      return ErrorCode.Ok;
    }
    this.edits.step(Step.MultiEnd);
    return ErrorCode.Ok;
  }

  private write(request: WriteRequest, session: SessionId, caller: Caller): ErrorCode {
    switch (request.opcode) {
      case Op.SetData:
        return this.setData(request, caller);
      case Op.Delete:
        return this.delete(request, caller);
      case Op.SetAcl:
        return this.setAcl(request, caller);
      case Op.Check:
        return this.check(request, caller);
      default:
        return this.create(request, session, caller);
    }
  }

  private create(request: WriteRequest, session: SessionId, caller: Caller): ErrorCode {
    const { path: given, data, opcode } = request;
    if (request.wantsTtl && !this.options.extendedTypesEnabled) return ErrorCode.Unimplemented;
    if (!request.hasValidMode || !hasParent(given)) return ErrorCode.BadArguments;
    const acl = this.aclOf(request, caller);
    if (acl === null) return ErrorCode.InvalidAcl;
    const parent = this.parentOf(given);
    const path = isSequential(request.mode) ? given + sequenceSuffix(parent?.childrenCreated ?? 0) : given;
    if (!grantsWrite(caller, path) && !(isBareParent(request, acl) && leadsToGrant(caller, path)))
      return ErrorCode.NoAuth;
    if (parent === undefined) return ErrorCode.NoNode;
    if (!this.mayChange(parent, Permission.Create, caller)) return ErrorCode.NoAuth;
    if (pathProblem(path) !== null) return ErrorCode.BadArguments;
    if (this.projection.has(path)) return ErrorCode.NodeExists;
    if (parent.kind === NodeKind.Ephemeral) return ErrorCode.NoChildrenForEphemerals;
    if (isBadQuotaNode(path, data)) return ErrorCode.BadArguments;
    if (this.passesQuota(path, 1, sizeOf(data))) return ErrorCode.QuotaExceeded;
    const kind = kindOf(request);
    const lease = kind === NodeKind.Ephemeral ? session : kind === NodeKind.Ttl ? request.ttlMs : 0;
    this.edits.create(opcode === Op.Create ? Op.Create : Op.Create2, parent, path, data, acl, kind, lease);
    return ErrorCode.Ok;
  }

  private delete({ path, version }: WriteRequest, caller: Caller): ErrorCode {
    if (!hasParent(path)) return ErrorCode.BadArguments;
    if (!grantsWrite(caller, path)) return ErrorCode.NoAuth;
    if (isBuiltIn(path)) return ErrorCode.BadArguments;
    const parent = this.parentOf(path);
    if (parent === undefined) return ErrorCode.NoNode;
    if (!this.mayChange(parent, Permission.Delete, caller)) return ErrorCode.NoAuth;
    const node = this.projection.node(path);
    if (node === undefined) return ErrorCode.NoNode;
    if (node.acl === Acl.LOCKED) return ErrorCode.NoAuth;
    if (!matches(version, node.version)) return ErrorCode.BadVersion;
    if (node.childCount > 0) return ErrorCode.NotEmpty;
    this.edits.delete(Op.Delete, node, parent);
    return ErrorCode.Ok;
  }

  private setData({ path, data, version }: WriteRequest, caller: Caller): ErrorCode {
    if (pathProblem(path) !== null) return ErrorCode.BadArguments;
    const node = this.writable(path, Permission.Write, caller);
    if (typeof node === 'number') return node;
    if (isBadQuotaNode(path, data)) return ErrorCode.BadArguments;
    if (this.passesQuota(path, 0, sizeOf(data) - sizeOf(node.data))) return ErrorCode.QuotaExceeded;
    if (!matches(version, node.version)) return ErrorCode.BadVersion;
    this.edits.setData(Op.SetData, node, data);
    return ErrorCode.Ok;
  }

  private setAcl(request: WriteRequest, caller: Caller): ErrorCode {
    if (pathProblem(request.path) !== null) return ErrorCode.BadArguments;
    const acl = this.aclOf(request, caller);
    if (acl === null) return ErrorCode.InvalidAcl;
    const node = this.writable(request.path, Permission.Admin, caller);
    if (typeof node === 'number') return node;
    if (!matches(request.version, node.aversion)) return ErrorCode.BadVersion;
    this.edits.setAcl(Op.SetAcl, node, acl);
    return ErrorCode.Ok;
  }

  private check({ path, version }: WriteRequest, caller: Caller): ErrorCode {
    if (pathProblem(path) !== null) return ErrorCode.BadArguments;
    if (!grantsRead(caller, path)) return ErrorCode.NoAuth;
    const node = this.projection.node(path);
    if (node === undefined) return ErrorCode.NoNode;
    if (!aclAllows(this.options, node.acl, Permission.Read, caller)) return ErrorCode.NoAuth;
    if (!matches(version, node.version)) return ErrorCode.BadVersion;
    this.edits.step(Step.Check).byte(Op.Check);
    return ErrorCode.Ok;
  }

  /** The node at a valid path, or why the caller may not change it. */
  writable(path: string, permission: Permission, caller: Caller): Znode | ErrorCode {
    if (!grantsWrite(caller, path)) return ErrorCode.NoAuth;
    const node = this.projection.node(path);
    if (node === undefined) return ErrorCode.NoNode;
    return this.mayChange(node, permission, caller) ? node : ErrorCode.NoAuth;
  }

  private mayChange({ acl }: Znode, permission: Permission, caller: Caller): boolean {
    return acl !== Acl.LOCKED && aclAllows(this.options, acl, permission, caller);
  }

  private parentOf(path: string): Znode | undefined {
    return isReachable(path) ? this.projection.node(parentOf(path)) : undefined;
  }

  private aclOf(request: WriteRequest, caller: Caller): Acl | null {
    const acl = Acl.requested(request.acl, caller);
    this.aclBytes += acl?.key?.length ?? 0;
    return this.aclBytes > REQUEST_ACL_BYTES_MAX ? null : acl;
  }

  private passesQuota(path: string, count: number, bytes: number): boolean {
    return (
      this.options.enforceQuota && this.projection.mayHaveQuotas() && this.edits.quotas.forbids(path, count, bytes)
    );
  }
}

const hasParent = (path: string): boolean => path.includes('/') && !path.includes('\0');

/** A node that holds nothing and shuts nobody out. */
const isBareParent = ({ mode, data }: WriteRequest, acl: Acl): boolean =>
  (mode === CreateMode.Persistent || mode === CreateMode.Container) && !data && acl === Acl.OPEN;

const matches = (expected: number, version: number): boolean => expected === ANY_VERSION || expected === version;

const isSequential = (mode: number): boolean =>
  mode === CreateMode.PersistentSequential ||
  mode === CreateMode.EphemeralSequential ||
  mode === CreateMode.TtlSequential;

/** Ten characters, the sign included once the counter has wrapped around. */
const sequenceSuffix = (counter: number): string =>
  counter < 0 ? `-${String(-counter).padStart(9, '0')}` : String(counter).padStart(10, '0');

/** The opcode decides, so a plain create with the container flag makes a persistent node. */
function kindOf({ opcode, mode }: WriteRequest): NodeKind {
  if (opcode === Op.CreateContainer) return NodeKind.Container;
  if (opcode === Op.CreateTtl) return NodeKind.Ttl;
  const ephemeral = mode === CreateMode.Ephemeral || mode === CreateMode.EphemeralSequential;
  return ephemeral ? NodeKind.Ephemeral : NodeKind.Persistent;
}
