// The tree alone, with no network or disk: CPU time an operation, and memory.
// Usage: npm run build && node --expose-gc bench/tree.js [nodes]
import { ByteReader, ByteWriter, zxidOf } from '#base';
import { CreateMode, Op, OPEN_ACL, writeAcl } from '#protocol';
import { Planner, Tree, TreeLoader } from '#tree';

const NODES = Number(process.argv[2] ?? 1_000_000);
const EPHEMERALS = 100_000;
const BATCH = 256;
const DATA = Buffer.alloc(100, 'x');
const OPTIONS = { skipAcl: false, extendedTypesEnabled: false, enforceQuota: false };

const yes = () => true;
const caller = { identities: [], address: '::1', principal: { mayRead: yes, mayWrite: yes, leadsTo: yes } };
const tree = new Tree(OPTIONS);
const planner = new Planner(tree, { covers: () => false });
const [body, log, reply] = [new ByteWriter(), new ByteWriter(), new ByteWriter()];
const input = new ByteReader();
let zxid = zxidOf(1, 0);
let inFlight = 0;

function propose(plan) {
  const start = log.beginFrame();
  const result = plan(planner.begin(++zxid, Date.now(), log));
  log.endFrame(start);
  if (++inFlight === BATCH) applyAll();
  return result;
}

function applyAll() {
  for (let at = 0; at < log.length; at = input.end) {
    reply.length = 0;
    input.reset(log.buffer, at + 4, at + 4 + log.view.getInt32(at));
    check(tree.apply(input, zxid - --inFlight, 0, reply));
  }
  log.length = 0;
  planner.settle();
}

function check(error) {
  if (error !== 0) throw new Error(`An operation failed with ${error}`);
}

const sessionId = propose((next) => next.openSession(30_000, Buffer.alloc(16)));
const client = { sessionId, caller, notify() {} };

function takeBody() {
  input.reset(body.buffer, 0, body.length);
  body.length = 0;
  return input;
}

const write = (opcode) => propose((next) => next.request(opcode, takeBody(), sessionId, caller));

function read(opcode, path, watch = false) {
  body.text(path).bool(watch);
  reply.length = 0;
  check(tree.read(opcode, takeBody(), client, reply));
}

function create(path, mode = CreateMode.Persistent) {
  writeAcl(body.text(path).bytes(DATA), OPEN_ACL);
  body.int(mode);
  write(Op.Create);
}

const setData = (path) => write(Op.SetData, body.text(path).bytes(DATA).int(-1));
const remove = (path) => write(Op.Delete, body.text(path).int(-1));

const cpuMs = () => Object.values(process.cpuUsage()).reduce((sum, micros) => sum + micros / 1000, 0);

/** Runs `step` until it returns false, or `count` times. */
function measure(name, count, step) {
  const start = cpuMs();
  let done = 0;
  for (; done < count && step(done) !== false;) done++;
  applyAll();
  console.log(`${name.padEnd(48)}${(((cpuMs() - start) * 1000) / done).toFixed(2).padStart(12)} µs`);
}

const pathOf = (index) => `/bench/node-${index}`;
const scattered = (index) => pathOf((index * 7919) % NODES);

create('/bench');
create('/service');
for (let index = 0; index < 100; index++) create(`/service/instance-${index}`);
measure(`create, to ${NODES} children of one node`, NODES, (index) => create(pathOf(index)));
globalThis.gc();
const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
console.log(`memory: ${Math.round((heapUsed + arrayBuffers) / 1e6)} MB in use, ${Math.round(rss / 1e6)} MB resident`);
measure('getData, one node', NODES, () => read(Op.GetData, '/service'));
measure('getData, scattered', NODES, (index) => read(Op.GetData, scattered(index)));
measure('getChildren, 100 children', NODES, () => read(Op.GetChildren, '/service'));
measure('setData, one node', NODES, () => setData('/service'));
measure('setData, scattered', NODES, (index) => setData(scattered(index)));
measure('create or delete, one path', NODES, (index) => (index % 2 === 0 ? create : remove)('/bench/lock'));
measure('getData with a watch', NODES / 2, (index) => read(Op.GetData, pathOf(index), true));
measure('setData that fires it', NODES / 2, (index) => setData(pathOf(index)));
measure('getAllChildrenNumber, all nodes', 10, () => read(Op.GetAllChildrenNumber, '/bench'));

const snapshot = tree.snapshot();
const chunks = [];
measure('snapshot, a chunk', Infinity, () => chunks[chunks.push(snapshot.next()) - 1] !== null);
const loader = new TreeLoader(OPTIONS);
measure('load, a chunk', chunks.length - 1, (index) => loader.add(chunks[index]));

for (let index = 0; index < EPHEMERALS; index++) create('/service/member-', CreateMode.EphemeralSequential);
applyAll();
measure(`close a session with ${EPHEMERALS} ephemerals`, 1, () => write(Op.CloseSession));
