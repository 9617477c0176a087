import type { Answer, SrvAnswer } from 'dns-packet';
import type { Host } from './hosts.js';
import { RCODE, sizeOf, type Reply } from './messages.js';
import type { Pools, Target } from './service-targets.js';

/** What the records of one reply share. */
export interface Frame {
  /** As it was asked for, in the same case. */
  readonly name: string;
  readonly domain: string;
  readonly ttl: number;
  readonly recordsMax: number;
  readonly roomBytes: number;
}

const SRV_WEIGHT_MAX = 65_535;
const FRACTION_SCALE = 1000;

export function soaRecord({ domain, ttl }: Frame, serial: number): Answer {
  const timers = { refresh: 3600, retry: 600, expire: 86_400, minimum: ttl };
  return { type: 'SOA', name: domain, ttl, data: { mname: domain, rname: `hostmaster.${domain}`, serial, ...timers } };
}

/** An alias is never cached, because a resolver would then follow it for SRV too. */
const hostRecord = (name: string, { type, text }: Host, ttl: number): Answer => ({
  type,
  name,
  ttl: type === 'CNAME' ? 0 : ttl,
  data: text,
});

/** SRV has only whole weights, and they count only in relation to each other. */
function makeWeightsWhole(records: SrvAnswer[]): void {
  const weights = records.map(({ data }) => data.weight!);
  if (weights.every(Number.isInteger)) return;
  const scale = Math.min(FRACTION_SCALE, SRV_WEIGHT_MAX / Math.max(...weights));
  for (const { data } of records) data.weight &&= Math.max(1, Math.round(data.weight * scale));
}

function srvReply(targets: Iterable<Target>, { name, domain, ttl, recordsMax, roomBytes }: Frame): Reply {
  const answers: SrvAnswer[] = [];
  const addresses = new Map<string, Answer>();
  for (const { host, instance } of targets) {
    if (answers.length === recordsMax) break;
    const target = host.type === 'CNAME' ? host.text : `${host.label}.addr.${domain}`;
    const { port, weight } = instance;
    const answer: SrvAnswer = { type: 'SRV', name, ttl, data: { priority: 1, weight, port, target } };
    const address = host.type === 'CNAME' || addresses.has(target) ? null : hostRecord(target, host, ttl);
    roomBytes -= sizeOf(address ? [answer, address] : [answer]);
    if (roomBytes < 0) break;
    answers.push(answer);
    if (address) addresses.set(target, address);
  }
  makeWeightsWhole(answers);
  return { rcode: RCODE.NoError, answers, additionals: [...addresses.values()], truncated: roomBytes < 0 };
}

export function hostReply(targets: Iterable<Pick<Target, 'host'>>, frame: Frame): Reply {
  const answers: Answer[] = [];
  let recordBytes: number | undefined;
  for (const { host } of targets) {
    const answer = hostRecord(frame.name, host, frame.ttl);
    recordBytes ??= sizeOf([answer]);
    if ((answers.length + 1) * recordBytes > frame.roomBytes) return { rcode: RCODE.NoError, answers, truncated: true };
    if (answers.push(answer) === frame.recordsMax) break;
  }
  return { rcode: RCODE.NoError, answers };
}

/** Null if the instances have no record of this type. `ANY` gets one type, as RFC 8482 allows. */
export function serviceReply(pools: Pools, type: string, frame: Frame): Reply | null {
  if (type === 'SRV') return srvReply(pools.SRV!.shuffled(), frame);
  // An alias must be the only record of its name, so host names show only where no instance has an IP address.
  const own = pools.A?.size ? 'A' : pools.AAAA?.size ? 'AAAA' : 'CNAME';
  const wanted = type === 'ANY' ? own : type;
  if (wanted !== 'A' && wanted !== 'AAAA' && wanted !== own) return null;
  if (own === 'CNAME') return hostReply(pools.CNAME!.shuffled(), { ...frame, recordsMax: 1 });
  const pool = pools[wanted as 'A' | 'AAAA'];
  return pool?.size ? hostReply(pool.shuffled(), frame) : null;
}
