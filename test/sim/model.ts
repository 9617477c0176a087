import { showZxid, type ByteReader, type Zxid } from '#base';
import { CreateMode, ErrorCode, readStat } from '#protocol';
import { dumpTree, type Tree } from '#tree';
import type { Call } from './client.js';
import { check } from './violation.js';
import { multiError, type Request } from './wire.js';

interface Node {
  readonly value: string;
  readonly version: number;
  readonly modified: Zxid;
  readonly session: number;
}

/** The root's children and the sessions after one transaction. */
interface State {
  readonly zxid: Zxid;
  readonly nodes: ReadonlyMap<string, Node>;
  readonly sessions: ReadonlySet<number>;
}

type Write = Extract<Request, { kind: 'create' | 'set' | 'delete' | 'multi' }>;

const isWrite = (request: Request): request is Write => ['create', 'set', 'delete', 'multi'].includes(request.kind);

/** What ZooKeeper's rules say of a write, written without the tree's help. */
function errorOf(write: Write, { nodes }: State): number {
  const node = nodes.get(write.path);
  if (write.kind === 'create') return node ? ErrorCode.NodeExists : 0;
  if (!node || (write.kind === 'multi' && !nodes.has(write.otherPath))) return ErrorCode.NoNode;
  return write.kind === 'set' && ![-1, node.version].includes(write.version) ? ErrorCode.BadVersion : 0;
}

/**
 * The one sequence of states that the ensemble exposes, as first applied by any member. Every other member, and every
 * reply, is held against it. Zxids give the order and each value is unique, so linearizability needs no search.
 */
export class Model {
  /** The newest zxid that any client has seen. */
  seen: Zxid = 0;
  private readonly states: State[] = [{ zxid: 0, nodes: new Map(), sessions: new Set() }];
  private readonly dumps = new Map<Zxid, string>();
  /** The zxids that fire each watch. */
  private readonly changes = new Map<string, Zxid[]>();
  /** Writes whose value has not appeared, and has not been refused. */
  private readonly unapplied = new Map<string, Call>();
  private readonly deletes = new Set<Call>();
  private readonly lastXids = new Map<number, number>();

  get latest(): State {
    return this.states.at(-1)!;
  }

  changed(watch: string, after: Zxid, upTo: Zxid): boolean {
    return (this.changes.get(watch)?.findLast((zxid) => zxid <= upTo) ?? 0) > after;
  }

  sent(call: Call): void {
    if ('value' in call.request) this.unapplied.set(call.request.value, call);
    if (call.request.kind === 'delete') this.deletes.add(call);
  }

  /** A member has applied one transaction. */
  applied(tree: Tree): void {
    const { view, zxid } = tree;
    const before = this.latest;
    if (zxid <= before.zxid) return;
    const nodes = new Map<string, Node>();
    for (const name of view.children('/')) {
      if (name === 'zookeeper') continue;
      const { data, version, modified, session } = view.get(`/${name}`)!;
      nodes.set(`/${name}`, { value: data.toString('latin1'), version, modified, session });
    }
    const after = { zxid, nodes, sessions: new Set([...tree.sessions()].map(({ id }) => id)) };
    this.checkTransition(before, after);
    this.states.push(after);
  }

  /** A member's tree has reached the end of a batch, by whatever way. */
  compare(tree: Tree, member: number): void {
    const { zxid } = tree;
    const dump = dumpTree(tree).join('\n');
    const first = this.dumps.get(zxid) ?? dump;
    this.dumps.set(zxid, first);
    const difference = () => `member ${member} at ${showZxid(zxid)} has\n${dump}\nand another had\n${first}`;
    check(dump === first, 'at equal zxids, members have equal trees', difference);
  }

  answered(call: Call, zxid: Zxid, error: number, body: ByteReader): void {
    const { request } = call;
    const state = this.stateAt(zxid);
    const detail = () => `${JSON.stringify(request).slice(0, 120)} got error ${error} at ${showZxid(zxid)}`;
    this.seen = Math.max(this.seen, state.zxid);
    if (request.kind === 'sync') {
      check(error !== 0 || zxid >= call.sentAfter, 'a sync brings all that anyone saw before it', detail);
    } else if (request.kind === 'get') {
      const node = state.nodes.get(request.path);
      const read = error === 0 ? `${body.binary()} ${readStat(body).version}` : error;
      check(
        read === (node ? `${node.value} ${node.version}` : ErrorCode.NoNode),
        'a read shows the state at its zxid',
        detail,
      );
    } else if (request.kind === 'children') {
      const paths = Array.from({ length: body.int() }, () => `/${body.text()}`);
      const expected = [...state.nodes.keys(), '/zookeeper'];
      check(String(paths.sort()) === String(expected.sort()), 'a read shows the state at its zxid', detail);
    } else if (isWrite(request)) {
      const result = error || (request.kind === 'multi' ? multiError(body) : 0);
      const before = this.stateAt(zxid - 1);
      const tookEffect = 'value' in request ? !this.unapplied.delete(request.value) : result === 0;
      this.deletes.delete(call);
      check(tookEffect === (result === 0), 'a write takes effect exactly if it succeeds', detail);
      if (result === ErrorCode.SessionExpired) return;
      check(
        state.zxid === zxid && zxid > call.sentAfter,
        'a write is ordered after all that anyone saw before it',
        detail,
      );
      check(result === errorOf(request, before), 'a write is judged by the state just before it', detail);
      if (result !== 0) return;
      const node = state.nodes.get(request.kind === 'create' ? body.text()! : request.path);
      const shows = request.kind === 'delete' ? !node : node?.value === request.value && node.modified === zxid;
      check(shows, 'a write takes effect at the zxid of its reply', detail);
    }
  }

  private stateAt(zxid: Zxid): State {
    return this.states.findLast((state) => state.zxid <= zxid) ?? this.states[0]!;
  }

  private checkTransition(before: State, after: State): void {
    const { zxid } = after;
    let cause: Call | undefined;
    for (const path of new Set([...before.nodes.keys(), ...after.nodes.keys()])) {
      const [old, node] = [before.nodes.get(path), after.nodes.get(path)];
      const detail = () => `${path} at ${showZxid(zxid)}`;
      check(!node?.session || after.sessions.has(node.session), 'every ephemeral has a live owner', detail);
      if (old?.value === node?.value && old?.version === node?.version) continue;
      this.noteChange(`get ${path}`, zxid);
      if (!old || !node) this.noteChange('children /', zxid);
      if (node) {
        cause = this.unapplied.get(node.value);
        check(cause, 'a value is written once, and only if it was asked for and not refused', detail);
        const request = cause.request as Write;
        const ephemeral = request.kind === 'create' && request.mode % 2 === CreateMode.Ephemeral;
        const followsRules =
          errorOf(request, before) === 0 &&
          node.version === (old?.version ?? -1) + 1 &&
          node.session === (old?.session ?? (ephemeral ? cause.session : 0));
        check(followsRules, 'a write is judged by the state just before it', detail);
        const written = request.kind === 'multi' ? [request.path, request.otherPath] : [];
        check(
          written.every((other) => after.nodes.get(other)?.value === node.value),
          'a multi is atomic',
          detail,
        );
      } else if (!old!.session || after.sessions.has(old!.session)) {
        const asked = [...this.deletes].some(({ request }) => (request as Write).path === path);
        check(asked, 'a node goes only by a delete or with its session', detail);
      }
    }
    if (!cause) return;
    const detail = `session ${showZxid(cause.session)} at ${showZxid(zxid)}`;
    check(before.sessions.has(cause.session), 'nothing commits for a session after its close', detail);
    check(cause.xid > (this.lastXids.get(cause.session) ?? 0), "a session's writes commit in the order sent", detail);
    this.lastXids.set(cause.session, cause.xid);
    this.unapplied.delete((cause.request as { value: string }).value);
  }

  private noteChange(watch: string, zxid: Zxid): void {
    if (!this.changes.get(watch)?.push(zxid)) this.changes.set(watch, [zxid]);
  }
}
