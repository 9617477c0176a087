// What DNS and Prometheus's discovery cost the main thread of a single server. Linux only.
// After `npm run build`: node bench/discovery.js [port]
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import dnsPacket from 'dns-packet';
import { cpuMicros, singleServer } from './single-server.js';

const SERVICES = { three: 3, fifty: 50, large: 10_000 };
const IN_FLIGHT = 16;

const httpPort = process.argv[2] ?? '18651';
const dnsPort = Number(httpPort) + 2;
const { children, start, api } = singleServer(httpPort, { ZABRA_DNS_PORT: `${dnsPort}` });
await start('serve', 'Zabra is ready');

for (const [service, count] of Object.entries(SERVICES)) {
  const instances = Array.from({ length: count }, (_, n) => ({
    ...{ namespace: 'default', service, id: `${n}`, address: `10.0.${n >> 8}.${n & 255}`, port: 80 },
    tags: n < 3 ? ['few'] : [],
  }));
  while (instances.length > 0) {
    await api('POST', '/v1/sessions', { ttlMs: 3_600_000, instances: instances.splice(0, 100) });
  }
}

/** `work` makes `count` requests and returns how many records the last one got. It runs once more, to warm up. */
async function measure(name, count, work) {
  await work(count);
  const startMicros = cpuMicros(children.serve);
  const records = await work(count);
  const micros = (cpuMicros(children.serve) - startMicros) / count;
  console.log(`${name.padEnd(34)}${`${records}`.padStart(6)} records${micros.toFixed(0).padStart(8)} µs`);
}

const queryOf = (name, type) => ({ questions: [{ name: `${name}.service.zabra`, type }] });

const overUdp = (name, type) => async (count) => {
  const query = dnsPacket.encode(queryOf(name, type));
  const ask = async () => {
    const socket = createSocket('udp4');
    let reply;
    for (let n = 0; n < count / IN_FLIGHT; n++) {
      socket.send(query, dnsPort, '127.0.0.1');
      [reply] = await once(socket, 'message');
    }
    socket.close();
    return dnsPacket.decode(reply).answers.length;
  };
  return (await Promise.all(Array.from({ length: IN_FLIGHT }, ask)))[0];
};

const overTcp = (name, type) => async (count) => {
  const queries = Buffer.concat(Array(count).fill(dnsPacket.streamEncode(queryOf(name, type))));
  return dnsPacket.streamDecode(await buffer(connect(dnsPort, '127.0.0.1').end(queries))).answers.length;
};

const targets = (service) => async (count) => {
  let groups;
  for (let n = 0; n < count; n++) groups = await api('GET', `/v1/prometheus/default?service=${service}`);
  return groups.length;
};

for (const type of ['A', 'SRV']) {
  for (const name of ['three', 'few.large', 'fifty', 'large']) {
    await measure(`UDP ${type} ${name}`, 8000, overUdp(name, type));
  }
  await measure(`TCP ${type} large`, 100, overTcp('large', type));
}
await measure('Prometheus three', 1000, targets('three'));
await measure('Prometheus large', 5, targets('large'));
process.exit();
