import { inspect } from 'node:util';
import { ANY_VERSION, childOf, ErrorCode, Op, OPEN_ACL } from '#protocol';
import { CREDENTIALS, QUOTA_ROOT, RandomRequests } from '../../support/random-requests.js';
import { isWrite } from '../../support/tree-rig.js';
import { type ConnectOptions, requests, type WireRequest } from '../../support/wire-client.js';
import { Side } from './side.js';

export const SUPER_CREDENTIAL = 'super:differential';

/** Each client's own address and its credentials. The first also clears the tree between rounds. */
const CLIENTS = [
  { address: '127.0.0.1', credentials: [SUPER_CREDENTIAL] },
  { address: '127.0.0.1', credentials: [] },
  { address: '127.0.0.2', credentials: [CREDENTIALS[0]] },
  { address: '127.0.0.1', credentials: [CREDENTIALS[1]] },
  { address: '127.0.0.2', credentials: [CREDENTIALS[2]] },
];

const SESSION_TIMEOUT_MS = 600_000;
const ROUND_OPERATIONS = 1000;
const BUILT_IN = ['/', '/zookeeper', QUOTA_ROOT];

const setsRootAcl = ({ opcode, body }: WireRequest) =>
  opcode === Op.SetAcl && body.toString('latin1', 0, 5) === '\0\0\0\x01/';

const show = (value: unknown) =>
  inspect(value, { depth: null, breakLength: Infinity, compact: true, maxArrayLength: null, maxStringLength: null });

const showRequest = ({ opcode, body }: WireRequest) =>
  `opcode ${opcode} ${inspect(body.toString('latin1', 0, 300), { breakLength: Infinity })}`;

/** Does the same to two servers, and throws at the first thing that a client could tell them apart by. */
export class Comparison {
  operations = 0;
  events = 0;
  /** How often each `opcode:error` came, to show what the run reached. */
  readonly outcomes = new Map<string, number>();
  private readonly random: RandomRequests;
  private readonly sides: Side[];
  private readonly recent: string[] = [];

  constructor(
    zooKeeperPort: number,
    zabraPort: number,
    private readonly seed: number,
  ) {
    this.random = new RandomRequests(seed);
    this.sides = [new Side(zooKeeperPort), new Side(zabraPort)];
  }

  async run(operations: number): Promise<void> {
    for (const client of CLIENTS.keys()) await this.connect(client, 'new');
    for (let round = 0, made = 0; made < operations; round++) {
      this.random.quotas = round % 4 === 3;
      for (const end = made + ROUND_OPERATIONS; made < end;) made += await this.step();
      await this.compareAndClearTree();
    }
    await Promise.all(this.sides.map((side) => side.close()));
  }

  /** Returns how many random operations it made. */
  private async step(): Promise<number> {
    const { random } = this;
    const client = random.below(CLIENTS.length);
    const kind = random.below(1000);
    if (kind < 15) await this.reconnect(client);
    else if (kind < 22) await this.replaceSession(client);
    else if (kind < 27) await this.getDisconnected(client);
    else if (kind < 40) await this.send(client, [this.connectionRequest(client)]);
    else return (await this.send(client, this.burst())).length;
    return 1;
  }

  /**
   * ZooKeeper checks quotas, and the root's ACL for its children, against committed writes alone. Its answer to what
   * is pipelined behind a change to either depends on timing, so a burst ends there.
   */
  private burst(): WireRequest[] {
    const { random } = this;
    const burst: WireRequest[] = [];
    for (const length = random.pick([1, 1, 2, 5, 10, 40]); burst.length < length;) {
      const request = random.any();
      burst.push(request);
      if (random.quotas ? isWrite(request) : setsRootAcl(request)) break;
    }
    return burst;
  }

  private connectionRequest(client: number): WireRequest {
    const { random } = this;
    return random.pick([
      requests.ping(),
      requests.sasl(''),
      requests.reconfig({ leaving: '9' }),
      requests.auth('ip', ''),
      requests.auth('digest', random.pick([...CLIENTS[client].credentials, ...CREDENTIALS])),
      requests.multi([requests.getData('/')]),
      requests.multiRead([requests.getData('/'), requests.delete('/a')]),
    ]);
  }

  /** Sends something that both servers answer by closing the connection. */
  private async getDisconnected(client: number): Promise<void> {
    const unknown = { ...requests.sync(), opcode: 77 };
    await this.send(client, [requests.ping()]);
    await this.send(client, [this.random.pick([unknown, requests.check('/'), requests.auth('unknown', 'id')])]);
    await this.both((side) => side.clients[client].closed);
    await this.connect(client, 'resume');
  }

  private async reconnect(client: number): Promise<void> {
    await this.send(client, [requests.ping()]);
    await this.both((side) => side.clients[client].disconnect());
    await this.connect(client, 'resume');
    const [back, lists] = [this.random.below(60), this.random.watchLists()];
    await this.send(client, (side) => [requests.setWatches(side.zxidBefore(back), lists)]);
  }

  private async replaceSession(client: number): Promise<void> {
    await this.send(client, [requests.getEphemerals(), requests.closeSession()]);
    await this.both((side) => side.clients[client].closed);
    await this.connect(client, 'resume');
    await this.connect(client, 'new');
  }

  private async connect(client: number, session: 'new' | 'resume'): Promise<void> {
    const { address, credentials } = CLIENTS[client];
    const options: ConnectOptions = {
      timeoutMs: SESSION_TIMEOUT_MS + this.random.pick([-1, 0, 1]),
      readOnly: this.random.pick([false, true, null]),
    };
    const [expected, actual] = await this.both((side) =>
      side.open(client, address, session === 'new' ? options : { ...options, session: side.clients[client].session }),
    );
    this.compare(`client ${client} connects (${session})`, expected, actual);
    if (expected.timeoutMs === 0) return void (await this.both((side) => side.clients[client].closed));
    for (const credential of credentials) await this.send(client, [requests.auth('digest', credential)]);
  }

  private async compareAndClearTree(): Promise<void> {
    const paths = ['/'];
    for (const path of paths) {
      const [children] = await this.send(0, [
        requests.getChildren(path),
        requests.getData(path),
        requests.getAcl(path),
      ]);
      paths.push(
        ...children.value
          .map((name: string) => childOf(path, name))
          .filter((child: string) => child !== '/zookeeper/config'),
      );
    }
    const clear = (path: string) =>
      BUILT_IN.includes(path) ? requests.setAcl(path, OPEN_ACL, ANY_VERSION) : requests.delete(path);
    await this.send(0, paths.reverse().map(clear));
    for (const client of CLIENTS.keys()) await this.send(client, [requests.ping()]);
  }

  private async send(client: number, burst: WireRequest[] | ((side: Side) => WireRequest[])) {
    const burstFor = (side: Side) => (Array.isArray(burst) ? burst : burst(side));
    const [expected, actual] = await this.both((side) => side.send(client, burstFor(side)));
    for (const [at, request] of burstFor(this.sides[0]).entries()) {
      const { error, value, events } = expected[at];
      this.compare(`client ${client}: ${showRequest(request)}`, expected[at], actual[at]);
      this.operations++;
      this.events += events.length;
      const outcome = `${request.opcode}:${error}`;
      this.outcomes.set(outcome, (this.outcomes.get(outcome) ?? 0) + 1);
      if (error === ErrorCode.Ok && request.opcode !== Op.Multi && value?.path) this.random.learn(value.path);
    }
    return expected;
  }

  private both<Result>(action: (side: Side) => Promise<Result>): Promise<Result[]> {
    return Promise.all(this.sides.map(action));
  }

  private compare(what: string, expected: unknown, actual: unknown): void {
    if (this.recent.push(what) > 12) this.recent.shift();
    if (JSON.stringify(expected) === JSON.stringify(actual)) return;
    throw new Error(
      [
        ...this.recent,
        `ZooKeeper: ${show(expected)}`,
        `Zabra:     ${show(actual)}`,
        `The servers differ at operation ${this.operations}. Replay with DIFFERENTIAL_SEED=${this.seed}`,
      ].join('\n'),
    );
  }
}
