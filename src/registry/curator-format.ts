import { z } from 'zod';
import {
  DEFAULT_WEIGHT,
  Port,
  Weight,
  type Instance,
  type InstancePath,
  type Registration,
} from './registry.schemas.js';

const SPRING_PAYLOAD_CLASS = 'org.springframework.cloud.zookeeper.discovery.ZookeeperInstance';

const SPRING_URI_SPEC = {
  parts: [
    { value: 'scheme', variable: true },
    { value: '://', variable: false },
    { value: 'address', variable: true },
    { value: ':', variable: false },
    { value: 'port', variable: true },
  ],
};

/** What a znode's data says of an instance. Its metadata is whole, `weight` included. */
export type Announcement = Pick<Instance, 'address' | 'port' | 'secure' | 'weight' | 'metadata' | 'status'>;

/** Old Curators refuse unknown fields, so the weight goes in the metadata, where Spring's load balancer looks for it. */
export function encodeInstance({ service, id }: InstancePath, registration: Registration, timeMs: number): Buffer {
  const { address, port, weight, metadata } = registration;
  const node = {
    name: service,
    id,
    address,
    port,
    sslPort: null,
    payload: { '@class': SPRING_PAYLOAD_CLASS, id, name: service, metadata: { ...metadata, weight: String(weight) } },
    registrationTimeUTC: timeMs,
    serviceType: 'DYNAMIC',
    uriSpec: SPRING_URI_SPEC,
  };
  return Buffer.from(JSON.stringify(node));
}

// A payload can be of any class, so one without metadata is no fault.
const CuratorInstance = z.object({
  address: z.string().min(1),
  port: Port.or(z.literal(0)).nullish(),
  sslPort: Port.or(z.literal(0)).nullish(),
  enabled: z.boolean().nullish(),
  payload: z.object({ metadata: z.record(z.string(), z.unknown()) }).catch({ metadata: {} }),
});

const utf8 = new TextDecoder();

function textEntries(metadata: Record<string, unknown>): Record<string, string> {
  const scalars = Object.entries(metadata).filter(([, value]) => typeof value !== 'object');
  return Object.fromEntries(scalars.map(([name, value]) => [name, String(value)]));
}

/** Returns the reason, as text, if the data describes no instance. */
export function decodeInstance(data: Buffer): Announcement | string {
  if (data.length === 0) return 'The znode is empty';
  let json: unknown;
  try {
    json = JSON.parse(utf8.decode(data));
  } catch {
    return 'The znode does not hold JSON';
  }
  const parsed = CuratorInstance.safeParse(json);
  if (!parsed.success) {
    const [field] = parsed.error.issues[0]!.path;
    return field ? `The znode's JSON has no valid "${String(field)}"` : "The znode's JSON is not an object";
  }
  const { address, port, sslPort, enabled, payload } = parsed.data;
  const servingPort = sslPort || port;
  if (!servingPort) return `The znode's JSON has no valid "port" or "sslPort"`;
  const metadata = textEntries(payload.metadata);
  const weight = (metadata.weight?.trim() ? Weight.safeParse(Number(metadata.weight)).data : null) ?? DEFAULT_WEIGHT;
  // Curator reads only `enabled`, and Spring only `instance_status`.
  const up = enabled !== false && /^\s*$|^up$/i.test(metadata.instance_status ?? '');
  return { address, port: servingPort, secure: !!sslPort, weight, metadata, status: up ? 'up' : 'out-of-service' };
}
