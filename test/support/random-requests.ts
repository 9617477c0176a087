import { type AclEntry, CreateMode, digestIdentity, Op, OPEN_ACL, Permission } from '#protocol';
import { type Data, requests, type WatchLists, type WireRequest } from './wire-requests.js';

export const CREDENTIALS = ['reader:one', 'writer:two', 'reader:wrong'];
export const QUOTA_ROOT = '/zookeeper/quota';

const NAMES = ['a', 'a', 'b', 'ab', 'é名'];

const ODD_PATHS = [
  ...['', 'a', 'a/b', '/a/', '//', '//a', '/a//b', '/.', '/a/..', '/a/./b', '/a/...', '/a/.b', '/ ', '/a b'],
  ...['/a\0', '/a/\x01', '/\x7f', '/a/\u009f', '/\u00a0', '/\ue000', '/\uf900', '/a/\ufff0'],
  ...['~', '~/accounts', '/zookeeper', '/zookeeper/', QUOTA_ROOT, '/zabra0'],
];

/** Only ever created: ZooKeeper garbles such a path when it sends it back, as from sync. */
const BEYOND_THE_BMP = '/a/😀';

const NULL_PATH = null as unknown as string;

const ODD_LIMITS = [
  null,
  '',
  ';',
  'count',
  'count=',
  'count==1',
  'count=few',
  '=1',
  ',count=1',
  'countHardLimit=+1,;',
  'other=1=x',
  'count= 1',
];

type Id = [scheme: string, id: string];

const USUAL_IDS: Id[] = [
  ['world', 'anyone'],
  ['world', 'anyone'],
  ['auth', ''],
  ...CREDENTIALS.map((credential): Id => ['digest', digestIdentity(Buffer.from(credential))]),
  ...['127.0.0.1', '127.0.0.2', '127.0.0.0/31', '127.9.9.9/8', '10.0.0.0/0', '10.0.0.0/8'].map((id): Id => ['ip', id]),
];

const ODD_IDS: Id[] = Object.entries({
  world: ['everyone', ''],
  auth: ['ignored'],
  digest: ['', 'reader', 'reader:', ':hash', 'a:b:c', 'a:b:', 'a::b'],
  ip: [
    '',
    'host',
    '127.0.0',
    '127.0.0.256',
    '127.0.0.1/33',
    '127.0.0.1/',
    '127.000.0.01',
    '::1',
    '::/0',
    '::1/129',
    'fe80::/10',
    '1:2:3:4:5:6:7:8',
    '1::2::3',
    '::ffff:127.0.0.1',
    'fe80::1%lo',
  ],
  sasl: ['reader', 'service/host@REALM', 'a@b@c', ''],
  x509: ['CN=client,O=Example', 'client', ''],
  super: [''],
  unknown: ['id'],
}).flatMap(([scheme, ids]) => ids.map((id): Id => [scheme, id]));

/** Seeded requests, valid and not, over so few paths that they keep meeting. */
export class RandomRequests {
  /** Whether to make and change quotas too. */
  quotas = false;
  private state: number;
  private readonly sequentialPaths: string[] = [];

  constructor(seed: number) {
    this.state = Math.imul(seed | 0, 0x9e3779b1) || 1;
  }

  /** From 0 to `bound - 1`. */
  below(bound: number): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * bound);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  some<Item>(most: number, make: () => Item): Item[] {
    return Array.from({ length: this.below(most + 1) }, make);
  }

  /** Lets later requests name a node whose name the server chose. */
  learn(path: string): void {
    if (/\d{10}$/.test(path) && this.sequentialPaths.push(path) > 8) this.sequentialPaths.shift();
  }

  path(): string {
    const kind = this.below(100);
    if (kind < 5) return this.pick(ODD_PATHS);
    if (kind < 8) return '/';
    if (kind < 16 && this.sequentialPaths.length > 0) return this.pick(this.sequentialPaths);
    return this.plainPath(this.pick([1, 1, 2, 2, 2, 3]));
  }

  watchLists(): WatchLists {
    const paths = () => this.some(3, () => this.path());
    const lists = { data: paths(), exist: paths(), child: paths() };
    return this.chance(50) ? lists : { ...lists, persistent: paths(), recursive: paths() };
  }

  any(): WireRequest {
    const request = this.chance(50) ? this.write() : this.read();
    return this.chance(1) ? { ...request, body: request.body.subarray(0, this.below(request.body.length)) } : request;
  }

  write(): WireRequest {
    if (this.quotas && this.chance(25)) return this.quotaWrite();
    if (this.below(500) === 0)
      return this.pick([
        requests.setData(NULL_PATH, ''),
        requests.setAcl(NULL_PATH, OPEN_ACL),
        requests.delete(NULL_PATH),
        requests.multi([requests.setData(NULL_PATH, '')]),
        requests.multi([requests.check(NULL_PATH)]),
      ]);
    const kind = this.below(100);
    if (kind < 6) return requests.setAcl(this.path(), this.acl(), this.version());
    if (kind < 25) return requests.multi(this.some(4, () => (this.chance(20) ? this.check() : this.change())));
    if (kind < 28) return this.validMulti();
    return this.change();
  }

  read(): WireRequest {
    const path = this.quotas && this.chance(25) ? `${this.quotaPath()}/zookeeper_stats` : this.path();
    const watch = this.chance(50);
    return this.pick<() => WireRequest>([
      () => requests.exists(path, watch),
      () => requests.exists(path, watch),
      () => requests.getData(path, watch),
      () => requests.getData(path, watch),
      () => requests.getData(path, watch),
      () => requests.getChildren(path, watch),
      () => requests.getChildren2(path, watch),
      () => requests.getAcl(path),
      () => requests.getAllChildrenNumber(path),
      () => requests.getEphemerals(this.pick([path, '/a', '/', ' ', '', null])),
      () =>
        requests.multiRead(this.some(4, () => this.pick([requests.getData, requests.getChildren])(this.path(), watch))),
      () => requests.addWatch(path, this.chance(95) ? this.below(2) : 2),
      () => requests.checkWatches(path, this.watcherType()),
      () => requests.removeWatches(path, this.watcherType()),
      () => this.pick([requests.sync(path), requests.whoAmI()]),
    ])();
  }

  private change(): WireRequest {
    const kind = this.below(100);
    if (kind < 45) return this.create(this.chance(99) ? this.path() : BEYOND_THE_BMP);
    if (kind < 75) return requests.setData(this.path(), this.data(), this.version());
    return requests.delete(this.path(), this.version());
  }

  private check(): WireRequest {
    return requests.check(this.path(), this.version());
  }

  /** Later operations depend on earlier ones, which chance alone seldom gives. */
  private validMulti(): WireRequest {
    const path = `${this.plainPath(1)}/batch`;
    return requests.multi([
      this.create(path),
      requests.setData(path, this.data(), 0),
      requests.check(path, 1),
      requests.create(`${path}/child`, this.data(), { opcode: Op.Create2 }),
      requests.delete(`${path}/child`),
      requests.delete(path, 1),
    ]);
  }

  private create(path: string): WireRequest {
    const acl = this.chance(75) ? OPEN_ACL : this.acl();
    const opcode = this.pick([Op.Create, Op.Create2]);
    const kind = this.below(100);
    if (kind < 55) return requests.create(path, this.data(), { acl, opcode });
    if (kind < 78) return requests.create(path, this.data(), { acl, opcode, mode: this.pick([1, 1, 2, 3]) });
    if (kind < 83) return requests.create(path, this.data(), { acl, opcode, mode: this.pick([-1, 4, 5, 6, 7]) });
    if (kind < 90) return requests.create(path, this.data(), { acl, mode: CreateMode.Container });
    const ttlMs = this.chance(75) ? 3_600_000 : this.pick([0, 2 ** 40 - 1, 2 ** 40]);
    return requests.create(path, this.data(), { acl, mode: this.pick([5, 5, 5, 6, 0]), ttlMs });
  }

  private quotaWrite(): WireRequest {
    const quota = this.quotaPath();
    const hard = `;byteHardLimit=${this.pick([-1, 30, 200])};countHardLimit=${this.pick([-1, 2, 5])}`;
    const usual = `count=${this.pick([-1, 1])},bytes=${this.pick([-1, 10])}${this.chance(80) ? `=${hard}` : ''}`;
    const limits = this.chance(85) ? usual : this.pick(ODD_LIMITS);
    return this.pick<() => WireRequest>([
      () => requests.create(quota),
      () => requests.create(`${quota}/zookeeper_limits`, limits),
      () => requests.create(`${quota}/zookeeper_stats`, 'count=0,bytes=0'),
      () => requests.setData(`${quota}/zookeeper_limits`, limits),
      () => requests.delete(quota + this.pick(['', '/zookeeper_limits', '/zookeeper_stats', '/none'])),
    ])();
  }

  private quotaPath(): string {
    return QUOTA_ROOT + (this.chance(3) ? '' : this.pick(['/a', '/a', '/b', '/a/a']));
  }

  private plainPath(depth: number): string {
    return Array.from({ length: depth }, () => `/${this.pick(NAMES)}`).join('');
  }

  private data(): Data {
    const length = this.chance(97) ? this.below(24) : this.below(3000);
    return this.chance(10) ? null : Buffer.from(Array.from({ length }, () => this.below(256)));
  }

  private version(): number {
    return this.chance(70) ? -1 : this.pick([0, 0, 1, 2, -2]);
  }

  private watcherType(): number {
    return this.chance(96) ? 1 + this.below(5) : this.pick([0, 6]);
  }

  private acl(): AclEntry[] {
    const entry = () => {
      const [scheme, id] = this.pick(this.chance(85) ? USUAL_IDS : ODD_IDS);
      return { permissions: this.chance(55) ? Permission.All : this.below(32), scheme, id };
    };
    return this.chance(3) ? [] : [entry(), ...this.some(3, entry)];
  }
}
