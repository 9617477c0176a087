import { ByteReader, ByteWriter, zxidOf } from '#base';
import { ErrorCode, Op } from '#protocol';
import {
  type Caller,
  type Client,
  type Identity,
  type PlanHook,
  Planner,
  type Principal,
  type Transaction,
  Tree,
  TreeLoader,
  type TreeOptions,
} from '#tree';
import { readEvent, type WatchEvent, type WireRequest } from './wire-requests.js';

export const ALL_FEATURES: TreeOptions = { skipAcl: false, extendedTypesEnabled: true, enforceQuota: true };

export const UNRESTRICTED: Principal = {
  key: 'unrestricted',
  name: 'unrestricted',
  mayRead: () => true,
  mayWrite: () => true,
  leadsTo: () => true,
};

const NO_HOOK: PlanHook = { covers: () => false, amend: () => {} };

const WRITES: number[] = [
  Op.Create,
  Op.Create2,
  Op.CreateContainer,
  Op.CreateTtl,
  Op.Delete,
  Op.SetData,
  Op.SetAcl,
  Op.Multi,
  Op.CloseSession,
];

export const isWrite = ({ opcode }: WireRequest) => WRITES.includes(opcode);

export interface Outcome<Value = any> {
  error: number;
  value?: Value;
}

interface Proposal {
  zxid: number;
  timeMs: number;
  bytes: Buffer;
}

/** A tree and its planner with no consensus between them: the test decides when a proposal is applied. */
export class TreeRig {
  readonly planner: Planner;
  readonly inFlight: Proposal[] = [];
  readonly warnings: string[] = [];
  timeMs = 1_000_000;
  private zxid: number;

  constructor(
    readonly tree = new Tree(ALL_FEATURES),
    hook = NO_HOOK,
  ) {
    this.planner = new Planner(tree, hook, (message) => this.warnings.push(message));
    this.zxid = Math.max(tree.zxid, zxidOf(1, 0));
  }

  propose<Result>(plan: (planner: Planner) => Result): Result {
    const out = new ByteWriter();
    const result = plan(this.planner.begin(this.zxid + 1, this.timeMs, out));
    this.inFlight.push({ zxid: ++this.zxid, timeMs: this.timeMs, bytes: out.written() });
    return result;
  }

  /** Applies the oldest proposal. */
  applyNext(): { error: number; body: Buffer } {
    const { bytes, zxid, timeMs } = this.inFlight.shift()!;
    const reply = new ByteWriter();
    const error = this.tree.apply(new ByteReader(bytes), zxid, timeMs, reply);
    this.planner.settle();
    return { error, body: reply.written() };
  }

  commit(plan: (planner: Planner) => unknown) {
    this.propose(plan);
    while (this.inFlight.length > 1) this.applyNext();
    return this.applyNext();
  }

  run(fill: (transaction: Transaction) => void): void {
    this.commit((planner) => planner.run(fill));
  }

  connect(identities: Identity[] = [], principal = UNRESTRICTED): RigClient {
    this.commit((planner) => planner.openSession(10_000, Buffer.alloc(16, 7)));
    const address = identities.find(({ scheme }) => scheme === 'ip')?.id ?? '127.0.0.1';
    return new RigClient(this, this.zxid, { identities, address, principal });
  }
}

export class RigClient implements Client {
  readonly events: WatchEvent[] = [];

  constructor(
    private readonly rig: TreeRig,
    readonly sessionId: number,
    readonly caller: Caller,
  ) {}

  notify(frame: Buffer): void {
    const input = new ByteReader(frame, 8);
    const zxid = input.long();
    input.int();
    this.events.push(readEvent(input, zxid));
  }

  /** The events since the last call, each as `type path`. */
  takeEvents(): string[] {
    const names = ['', 'created', 'deleted', 'changed', 'children'];
    return this.events.splice(0).map(({ type, path }) => `${names[type]} ${path}`);
  }

  plan({ opcode, body }: WireRequest) {
    return (planner: Planner) => planner.request(opcode, new ByteReader(body), this.sessionId, this.caller);
  }

  send<Value>(request: WireRequest<Value>): Outcome<Value> {
    const { error, body } = isWrite(request) ? this.rig.commit(this.plan(request)) : this.read(request);
    if (error === ErrorCode.Ok) return { error, value: request.decode(new ByteReader(body)) };
    if (body.length > 0) throw new Error(`Error ${error} came with a body`);
    return { error };
  }

  error(request: WireRequest): number {
    return this.send(request).error;
  }

  /** The value of a request that must succeed. */
  ok<Value>(request: WireRequest<Value>): Value {
    const { error, value } = this.send(request);
    if (error !== ErrorCode.Ok) throw new Error(`Opcode ${request.opcode} failed with ${error}`);
    return value!;
  }

  private read({ opcode, body }: WireRequest) {
    const out = new ByteWriter();
    return { error: this.rig.tree.read(opcode, new ByteReader(body), this, out), body: out.written() };
  }
}

export function chunksOf(tree: Tree): Buffer[] {
  const snapshot = tree.snapshot();
  const chunks = [];
  for (let chunk; (chunk = snapshot.next());) chunks.push(chunk);
  return chunks;
}

export function loadTree(chunks: Buffer[], zxid = 0): Tree {
  const loader = new TreeLoader(ALL_FEATURES);
  for (const chunk of chunks) loader.add(chunk);
  return loader.finish(zxid);
}
