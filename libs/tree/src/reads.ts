import { type ByteReader, type ByteWriter, MalformedInput } from '#base';
import { AddWatchMode, ErrorCode, EventType, Op, Permission, WatcherType, writeAcl } from '#protocol';
import { hideDigest, userOf } from './acl-schemes.js';
import { aclAllows, grantsRead, isReachable, leadsToGrant } from './access.js';
import type { Caller } from './caller.js';
import { MULTI_OPERATIONS_MAX, MULTI_READ_REPLY_BYTES_MAX } from './limits.js';
import type { Nodes } from './nodes.js';
import type { TreeOptions } from './options.js';
import { NO_SLOT, type Slot } from './path-index.js';
import { type Client, type Watches, WatchKind } from './watches.js';
import { readMultiHeader, readPath, writeMultiEnd, writeMultiError, writeMultiHeader } from './wire.js';

const KINDS_BY_WATCHER_TYPE = new Map<number, number>([
  [WatcherType.Children, WatchKind.Child],
  [WatcherType.Data, WatchKind.Data],
  [WatcherType.Any, WatchKind.Any],
  [WatcherType.Persistent, WatchKind.Persistent],
  [WatcherType.Recursive, WatchKind.Recursive],
]);

const KIND_BY_MODE = new Map<number, number>([
  [AddWatchMode.Persistent, WatchKind.Persistent],
  [AddWatchMode.Recursive, WatchKind.Recursive],
]);

/** Nothing or `/`, between spaces and control characters. `trim` would also take the wider spaces that a name may hold. */
const EVERY_PATH = /^[^!-\uffff]*(?:\/[^!-\uffff]*)?$/;

/** The zxid of a catch-up event, which stands for any number of changes. */
const NO_ZXID = -1;

/** Serves the requests that change no node. Each method decodes all of its request before it has any effect. */
export class Reads {
  constructor(
    private readonly nodes: Nodes,
    private readonly watches: Watches,
    private readonly options: TreeOptions,
  ) {}

  /** Throws `MalformedInput`. */
  serve(opcode: number, body: ByteReader, client: Client, out: ByteWriter): ErrorCode {
    switch (opcode) {
      case Op.GetData:
      case Op.GetChildren:
      case Op.GetChildren2:
        return this.get(opcode, readPath(body), body.bool(), client, out);
      case Op.Exists:
        return this.exists(readPath(body), body.bool(), client, out);
      case Op.GetAcl:
        return this.getAcl(readPath(body), client.caller, out);
      case Op.GetAllChildrenNumber:
        return this.countDescendants(readPath(body), client.caller, out);
      case Op.MultiRead:
        return this.multiRead(body, client, out);
      case Op.Sync:
        out.text(body.text());
        return ErrorCode.Ok;
      case Op.GetEphemerals:
        return this.getEphemerals(body.text() ?? '', client, out);
      case Op.WhoAmI:
        return whoAmI(client.caller, out);
      case Op.AddWatch:
        return this.addWatch(readPath(body), readChoice(body, KIND_BY_MODE), client, out);
      case Op.CheckWatches:
      case Op.RemoveWatches:
        return this.findWatches(opcode, readPath(body), readChoice(body, KINDS_BY_WATCHER_TYPE), client);
      case Op.SetWatches:
      case Op.SetWatches2:
        return this.setWatches(opcode, body, client);
      default:
        return ErrorCode.Unimplemented;
    }
  }

  private find(path: string): Slot {
    if (isReachable(path)) return this.nodes.find(path);
    return path === '' ? this.nodes.find('/') : NO_SLOT;
  }

  /** The node's slot if the caller may have it; otherwise the error, which is negative. */
  private open(path: string, caller: Caller, permissions: number = Permission.Read): Slot {
    return grantsRead(caller, path) ? this.openGranted(path, caller, permissions) : ErrorCode.NoAuth;
  }

  private openGranted(path: string, caller: Caller, permissions: number): Slot {
    const slot = this.find(path);
    if (slot === NO_SLOT) return ErrorCode.NoNode;
    return aclAllows(this.options, this.nodes.aclOf(slot), permissions, caller) ? slot : ErrorCode.NoAuth;
  }

  private get(opcode: number, path: string, watch: boolean, client: Client, out: ByteWriter): ErrorCode {
    const slot = this.open(path, client.caller);
    if (slot < 0) return slot as ErrorCode;
    const kind = opcode === Op.GetData ? WatchKind.Data : WatchKind.Child;
    if (watch && !this.watches.add(client, path, kind)) return ErrorCode.QuotaExceeded;
    if (opcode === Op.GetData) out.binary(this.nodes.dataOf(slot));
    else this.nodes.writeChildNames(slot, out);
    if (opcode !== Op.GetChildren) this.nodes.writeStat(slot, out);
    return ErrorCode.Ok;
  }

  private exists(path: string, watch: boolean, client: Client, out: ByteWriter): ErrorCode {
    if (path.includes('\0')) return ErrorCode.BadArguments;
    if (!grantsRead(client.caller, path) && !leadsToGrant(client.caller, path)) return ErrorCode.NoAuth;
    const slot = this.openGranted(path, client.caller, Permission.Read);
    if (slot === ErrorCode.NoAuth) return slot;
    if (watch && !this.watches.add(client, path, WatchKind.Data)) return ErrorCode.QuotaExceeded;
    if (slot === ErrorCode.NoNode) return slot;
    this.nodes.writeStat(slot, out);
    return ErrorCode.Ok;
  }

  private getAcl(path: string, caller: Caller, out: ByteWriter): ErrorCode {
    const slot = this.open(path, caller, Permission.Read | Permission.Admin);
    if (slot < 0) return slot as ErrorCode;
    const acl = this.nodes.aclOf(slot);
    writeAcl(out, aclAllows(this.options, acl, Permission.Admin, caller) ? acl.entries : acl.entries.map(hideDigest));
    this.nodes.writeStat(slot, out);
    return ErrorCode.Ok;
  }

  private countDescendants(path: string, caller: Caller, out: ByteWriter): ErrorCode {
    const slot = this.open(path, caller);
    if (slot < 0) return slot as ErrorCode;
    let count = 0;
    if (path === '' || path === '/') count = this.nodes.totals.count;
    else this.nodes.walk(slot, () => count++);
    // To ZooKeeper, `/` lies below the root's other name, the empty string.
    out.int(path === '' ? count : count - 1);
    return ErrorCode.Ok;
  }

  private multiRead(body: ByteReader, client: Client, out: ByteWriter): ErrorCode {
    const entries: [opcode: number, path: string][] = [];
    for (let opcode; (opcode = readMultiHeader(body)) !== null; body.bool()) {
      if (opcode !== Op.GetData && opcode !== Op.GetChildren) return ErrorCode.Marshalling;
      if (entries.push([opcode, readPath(body)]) > MULTI_OPERATIONS_MAX) return ErrorCode.BadArguments;
    }
    const start = out.length;
    for (const [opcode, path] of entries) {
      if (out.length - start > MULTI_READ_REPLY_BYTES_MAX) {
        out.length = start;
        return ErrorCode.BadArguments;
      }
      const entryStart = out.length;
      writeMultiHeader(out, opcode);
      const error = this.get(opcode, path, false, client, out);
      if (error === ErrorCode.Ok) continue;
      out.length = entryStart;
      writeMultiError(out, error);
    }
    writeMultiEnd(out);
    return ErrorCode.Ok;
  }

  private getEphemerals(prefix: string, { sessionId, caller }: Client, out: ByteWriter): ErrorCode {
    const wanted = EVERY_PATH.test(prefix) ? '/' : prefix;
    const paths = this.nodes
      .ephemeralsOf(sessionId)
      .filter((path) => path.startsWith(wanted) && isReachable(path) && grantsRead(caller, path));
    out.int(paths.length);
    for (const path of paths) out.text(path);
    return ErrorCode.Ok;
  }

  private addWatch(path: string, kind: number, client: Client, out: ByteWriter): ErrorCode {
    if (!grantsRead(client.caller, path)) return ErrorCode.NoAuth;
    if (!this.watches.add(client, path, kind)) return ErrorCode.QuotaExceeded;
    out.int(ErrorCode.Ok);
    return ErrorCode.Ok;
  }

  private findWatches(opcode: number, path: string, kinds: number, client: Client): ErrorCode {
    if (!this.watches.has(client, path, kinds)) return ErrorCode.NoWatcher;
    if (opcode === Op.RemoveWatches) this.watches.remove(client, path, kinds);
    return ErrorCode.Ok;
  }

  /** Sets a reconnected client's watches again, or fires those whose node changed while it was away. */
  private setWatches(opcode: number, body: ByteReader, client: Client): ErrorCode {
    const { nodes } = this;
    const seen = body.long();
    const [data, exist, child] = [readPaths(body), readPaths(body), readPaths(body)];
    const [persistent, recursive] = opcode === Op.SetWatches2 ? [readPaths(body), readPaths(body)] : [[], []];
    const fitted =
      this.restore(client, data, WatchKind.Data, (slot) => {
        if (slot === NO_SLOT) return EventType.Deleted;
        return nodes.mzxidOf(slot) > seen ? EventType.DataChanged : null;
      }) &&
      this.restore(client, exist, WatchKind.Data, (slot) => (slot === NO_SLOT ? null : EventType.Created)) &&
      this.restore(client, child, WatchKind.Child, (slot) => {
        if (slot === NO_SLOT) return EventType.Deleted;
        return nodes.pzxidOf(slot) > seen ? EventType.ChildrenChanged : null;
      }) &&
      this.restore(client, persistent, WatchKind.Persistent, () => null) &&
      this.restore(client, recursive, WatchKind.Recursive, () => null);
    return fitted ? ErrorCode.Ok : ErrorCode.QuotaExceeded;
  }

  private restore(client: Client, paths: string[], kind: number, missed: (slot: Slot) => EventType | null): boolean {
    for (const path of paths) {
      if (!grantsRead(client.caller, path)) continue;
      const slot = this.find(path);
      const event = missed(slot);
      if (event === null) {
        if (!this.watches.add(client, path, kind)) return false;
      } else if (slot === NO_SLOT || aclAllows(this.options, this.nodes.aclOf(slot), Permission.Read, client.caller)) {
        client.notify(this.watches.encode(event, path, NO_ZXID));
      }
    }
    return true;
  }
}

function readChoice(body: ByteReader, choices: Map<number, number>): number {
  const chosen = choices.get(body.int());
  if (chosen === undefined) throw new MalformedInput('an unknown kind of watch');
  return chosen;
}

function readPaths(body: ByteReader): string[] {
  const paths: string[] = [];
  for (let left = body.int(); left > 0; left--) paths.push(readPath(body));
  return paths;
}

function whoAmI({ identities }: Caller, out: ByteWriter): ErrorCode {
  out.int(identities.length);
  for (const { scheme, id } of identities) out.text(scheme).text(scheme === 'digest' ? userOf(id) : id);
  return ErrorCode.Ok;
}
