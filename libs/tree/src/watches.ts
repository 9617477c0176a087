import { ByteWriter, type Zxid } from '#base';
import { EventType, Permission, STATE_CONNECTED, Xid } from '#protocol';
import { aclAllows, isPublished, isReachable } from './access.js';
import type { Acl } from './acl.js';
import type { Caller } from './caller.js';
import { ObjectColumn } from './columns.js';
import {
  MEMBER_WATCHED_PATH_CHARS_MAX,
  MEMBER_WATCHES_MAX,
  WATCHED_PATH_CHARS_MAX,
  WATCHED_PATHS_MAX,
} from './limits.js';
import type { TreeOptions } from './options.js';
import { NO_SLOT, PathIndex, type Slot } from './path-index.js';
import type { SessionId } from './transaction.js';

/** A connection, as reads and watches see it. */
export interface Client {
  readonly sessionId: SessionId;
  readonly caller: Caller;
  /** Takes a whole event frame, length included, that is shared with the other watchers. Copies it at once. */
  notify(frame: Buffer): void;
}

/** Bits: a connection may hold every kind on one path. */
export const WatchKind = { Data: 1, Child: 2, Persistent: 4, Recursive: 8, Any: 15 } as const;

const ONE_SHOT = WatchKind.Data | WatchKind.Child;
const ON_DATA = WatchKind.Data | WatchKind.Persistent | WatchKind.Recursive;
const ON_CHILDREN = WatchKind.Child | WatchKind.Persistent;

/** The watches on a node that each event about it fires. */
const FIRED_BY: Record<EventType, number> = {
  [EventType.Created]: ON_DATA,
  [EventType.Deleted]: WatchKind.Any,
  [EventType.DataChanged]: ON_DATA,
  [EventType.ChildrenChanged]: ON_CHILDREN,
};

interface Watcher {
  readonly client: Client;
  readonly watches: Set<Watch>;
  pathChars: number;
  /** The last event it was considered for, so that several matching watches give one frame. */
  lastEvent: number;
}

/** All that one connection watches on one path. */
interface Watch {
  readonly watcher: Watcher;
  readonly slot: Slot;
  kinds: number;
}

interface WatchEvent {
  readonly serial: number;
  readonly type: EventType;
  readonly path: string;
  readonly zxid: Zxid;
  readonly acl: Acl;
  frame: Buffer | null;
}

const countKinds = (kinds: number): number => (kinds & 1) + ((kinds >> 1) & 1) + ((kinds >> 2) & 1) + (kinds >> 3);

/** The watches of this member's connections. */
export class Watches {
  count = 0;
  private pathChars = 0;
  private recursiveCount = 0;
  private events = 0;
  private readonly paths = new PathIndex();
  /** Most paths have one watcher, and a `Map` would triple what they cost. */
  private readonly bySlot = new ObjectColumn<Watch | Map<Watcher, Watch>>();
  private readonly watchers = new Map<Client, Watcher>();
  private readonly scratch = new ByteWriter();

  constructor(private readonly options: TreeOptions) {}

  /** False if the connection, or the member, already watches all it may. */
  add(client: Client, path: string, kind: number): boolean {
    let watcher = this.watchers.get(client);
    if (watcher === undefined) {
      this.watchers.set(client, (watcher = { client, watches: new Set(), pathChars: 0, lastEvent: 0 }));
    }
    const full =
      watcher.watches.size >= WATCHED_PATHS_MAX ||
      watcher.pathChars + path.length > WATCHED_PATH_CHARS_MAX ||
      this.count >= MEMBER_WATCHES_MAX ||
      this.pathChars + path.length > MEMBER_WATCHED_PATH_CHARS_MAX;
    const slot = full ? this.paths.find(path) : this.paths.findOrAdd(path);
    const watch = this.watchOf(watcher, slot) ?? (full ? undefined : this.open(watcher, slot, path));
    if (watch !== undefined) this.setKinds(watch, watch.kinds | kind);
    return watch !== undefined;
  }

  /** Whether the connection has a watch of any of these kinds on the path. */
  has(client: Client, path: string, kinds: number): boolean {
    return ((this.watchOf(this.watchers.get(client), this.paths.find(path))?.kinds ?? 0) & kinds) !== 0;
  }

  remove(client: Client, path: string, kinds: number): void {
    const watch = this.watchOf(this.watchers.get(client), this.paths.find(path));
    if (watch !== undefined) this.setKinds(watch, watch.kinds & ~kinds);
  }

  drop(client: Client): void {
    for (const watch of this.watchers.get(client)?.watches ?? []) this.setKinds(watch, 0);
    this.watchers.delete(client);
  }

  *onData(): Iterable<[path: string, clients: Client[]]> {
    for (let slot = 0; slot < this.paths.end; slot++) {
      if (this.bySlot.get(slot) === undefined) continue;
      const clients = this.clientsAt(slot, ON_DATA);
      if (clients.length > 0) yield [this.paths.pathAt(slot)!, clients];
    }
  }

  /** Those who would hear of a new child of `path`. */
  onChildren(path: string): Client[] {
    const above = this.paths.ancestors(path);
    if (!isPublished(path)) above.push(this.paths.find('/'));
    const direct = this.clientsAt(this.paths.find(path), ON_CHILDREN | WatchKind.Recursive);
    return [...new Set(direct.concat(...above.map((slot) => this.clientsAt(slot, WatchKind.Recursive))))];
  }

  /** Tells those who watch `path` and whom `acl` and their grants let read it. */
  fire(type: EventType, path: string, acl: Acl, zxid: Zxid): void {
    if (this.count === 0 || !isReachable(path)) return;
    const slot = this.paths.find(path);
    const climbs = this.recursiveCount > 0 && type !== EventType.ChildrenChanged;
    if (slot === NO_SLOT && !climbs) return;
    const event: WatchEvent = { serial: ++this.events, type, path, zxid, acl, frame: null };
    this.fireAt(slot, FIRED_BY[type], event);
    if (!climbs) return;
    for (const above of this.paths.ancestors(path)) this.fireAt(above, WatchKind.Recursive, event);
    if (!isPublished(path)) this.fireAt(this.paths.find('/'), WatchKind.Recursive, event);
  }

  /** The frame is valid until the next call. */
  encode(type: EventType, path: string, zxid: Zxid): Buffer {
    const out = this.scratch;
    out.length = 0;
    const start = out.beginFrame();
    out.int(Xid.Event).long(zxid).int(0).int(type).int(STATE_CONNECTED).text(path);
    return out.endFrame(start).written();
  }

  private clientsAt(slot: Slot, kinds: number): Client[] {
    const held = slot === NO_SLOT ? undefined : this.bySlot.get(slot);
    const watches = held instanceof Map ? [...held.values()] : held ? [held] : [];
    return watches.filter((watch) => watch.kinds & kinds).map(({ watcher }) => watcher.client);
  }

  private fireAt(slot: Slot, kinds: number, event: WatchEvent): void {
    const held = slot === NO_SLOT ? undefined : this.bySlot.get(slot);
    if (held instanceof Map) for (const watch of held.values()) this.deliver(watch, kinds, event);
    else if (held !== undefined) this.deliver(held, kinds, event);
  }

  private deliver(watch: Watch, kinds: number, event: WatchEvent): void {
    if ((watch.kinds & kinds) === 0) return;
    this.setKinds(watch, watch.kinds & ~(kinds & ONE_SHOT));
    const { watcher } = watch;
    if (watcher.lastEvent === event.serial) return;
    watcher.lastEvent = event.serial;
    const { caller } = watcher.client;
    if (!caller.principal.mayRead(event.path) || !aclAllows(this.options, event.acl, Permission.Read, caller)) return;
    watcher.client.notify((event.frame ??= this.encode(event.type, event.path, event.zxid)));
  }

  private watchOf(watcher: Watcher | undefined, slot: Slot): Watch | undefined {
    if (watcher === undefined || slot === NO_SLOT) return undefined;
    const held = this.bySlot.get(slot);
    if (held instanceof Map) return held.get(watcher);
    return held?.watcher === watcher ? held : undefined;
  }

  private open(watcher: Watcher, slot: Slot, path: string): Watch {
    const watch: Watch = { watcher, slot, kinds: 0 };
    const held = this.bySlot.get(slot);
    if (held === undefined) this.bySlot.set(slot, watch);
    else if (held instanceof Map) held.set(watcher, watch);
    else this.bySlot.set(slot, new Map<Watcher, Watch>().set(held.watcher, held).set(watcher, watch));
    watcher.watches.add(watch);
    watcher.pathChars += path.length;
    this.pathChars += path.length;
    return watch;
  }

  private setKinds(watch: Watch, kinds: number): void {
    this.count += countKinds(kinds) - countKinds(watch.kinds);
    this.recursiveCount += countKinds(kinds & WatchKind.Recursive) - countKinds(watch.kinds & WatchKind.Recursive);
    watch.kinds = kinds;
    if (kinds !== 0) return;
    const { watcher, slot } = watch;
    watcher.watches.delete(watch);
    const { length } = this.paths.pathAt(slot)!;
    watcher.pathChars -= length;
    this.pathChars -= length;
    const held = this.bySlot.get(slot);
    if (held instanceof Map && held.size > 1) return void held.delete(watcher);
    this.bySlot.set(slot, undefined);
    this.paths.remove(slot);
  }
}
