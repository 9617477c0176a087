import { z } from 'zod';
import {
  ADDRESS_LENGTH_MAX,
  DEFAULT_WEIGHT,
  ENTRY_OF_FIELD,
  LISTED_TAGS_MAX,
  listsTooManyTags,
  OPTIONAL_FIELDS,
  Port,
  RESERVED_PREFIX,
  Weight,
  type Description,
  type Instance,
  type InstancePath,
  type Probe,
  type ReportedStatus,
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

const PROBE_ENTRY = `${RESERVED_PREFIX}probe`;
/** Names the entries that came as fields, so that an HTTP client gets back the very metadata that it sent. */
const FIELDS_ENTRY = `${RESERVED_PREFIX}fields`;

/** Says what marks replaced, so that a client which writes back what it has read does not make them its own. */
export const REPLACED_ENTRY = `${RESERVED_PREFIX}replaced`;

/** As Spring spells them. */
export const SPRING_STATUS = {
  up: 'UP',
  starting: 'STARTING',
  down: 'DOWN',
  'out-of-service': 'OUT_OF_SERVICE',
} as const satisfies Record<ReportedStatus, string>;

export type Metadata = Instance['metadata'];

/** What a znode says of an instance. Its metadata is whole, with the entries that stand for fields. */
export interface Announcement extends Pick<Instance, 'address' | 'port' | 'secure' | 'weight' | 'metadata'> {
  readonly status: ReportedStatus;
}

/** Old Curators refuse unknown fields, so ours go in the metadata, where Spring's load balancer looks for them too. */
export function wholeMetadataOf(description: Description): Metadata {
  const { weight, zone, version, tags, status, probe } = description;
  const metadata: Metadata = { ...description.metadata, weight: String(weight) };
  const texts = { zone, version, tags: tags?.join(), status: status && SPRING_STATUS[status] };
  const given = OPTIONAL_FIELDS.filter((field) => texts[field] !== undefined);
  for (const field of given) metadata[ENTRY_OF_FIELD[field]] = texts[field]!;
  if (given.length > 0) metadata[FIELDS_ENTRY] = given.map((field) => ENTRY_OF_FIELD[field]).join();
  if (probe) metadata[PROBE_ENTRY] = JSON.stringify(probe);
  return metadata;
}

/** Takes apart what `wholeMetadataOf` put together. */
export function splitMetadata(whole: Metadata): { metadata: Metadata; probe: Probe | undefined } {
  const fields = ['weight', FIELDS_ENTRY, PROBE_ENTRY, ...(whole[FIELDS_ENTRY]?.split(',') ?? [])];
  const probe = whole[PROBE_ENTRY];
  return {
    metadata: Object.fromEntries(Object.entries(whole).filter(([name]) => !fields.includes(name))),
    probe: probe === undefined ? undefined : (JSON.parse(probe) as Probe),
  };
}

export function encodeInstance(
  { service, id }: InstancePath,
  description: Description,
  { timeMs, persistent }: { timeMs: number; persistent: boolean },
): Buffer {
  const { address, port, secure } = description;
  const metadata = wholeMetadataOf(description);
  const node = {
    name: service,
    id,
    address,
    // Also when it is secure, because Spring builds the instance's URI from it.
    port,
    sslPort: secure ? port : null,
    payload: { '@class': SPRING_PAYLOAD_CLASS, id, name: service, metadata },
    registrationTimeUTC: timeMs,
    serviceType: persistent ? 'PERMANENT' : 'DYNAMIC',
    uriSpec: SPRING_URI_SPEC,
    // Curator reads only this, and Spring only `instance_status`.
    ...(statusIn(metadata) !== 'up' && { enabled: false }),
  };
  return Buffer.from(JSON.stringify(node));
}

function statusIn(metadata: Metadata): ReportedStatus {
  const text = metadata.instance_status?.toLowerCase() ?? '';
  if (text.trim() === '') return 'up';
  return text === 'up' || text === 'starting' || text === 'down' ? text : 'out-of-service';
}

/** Undefined if it gives none, or none that makes sense. */
export const weightIn = ({ weight }: Metadata): number | undefined =>
  weight?.trim() ? Weight.safeParse(Number(weight)).data : undefined;

// A payload can be of any class, so one without metadata is no fault.
const CuratorInstance = z.object({
  address: z.string().min(1),
  port: Port.or(z.literal(0)).nullish(),
  sslPort: Port.or(z.literal(0)).nullish(),
  enabled: z.boolean().nullish(),
  payload: z.object({ metadata: z.record(z.string(), z.unknown()) }).catch({ metadata: {} }),
});

/** Every member parses each instance on its apply path, and keeps it in memory. */
const NODE_BYTES_MAX = 128 * 1024;

const ENTRIES_MAX = 1024;
/** Marks add these, so they do not count: a node that is readable stays so when it is marked. */
const MARK_ENTRIES = [ENTRY_OF_FIELD.status, 'weight', REPLACED_ENTRY];

/** The reason, if an instance says more than every member should keep and send to its watchers. */
export function excessIn(address: string, metadata: Metadata): string | undefined {
  if (address.length > ADDRESS_LENGTH_MAX) return `The address is longer than ${ADDRESS_LENGTH_MAX} characters`;
  const entries = Object.keys(metadata).length - MARK_ENTRIES.filter((name) => name in metadata).length;
  if (entries > ENTRIES_MAX) return `The metadata has more than ${ENTRIES_MAX} entries`;
  return listsTooManyTags(metadata) ? `The metadata lists more than ${LISTED_TAGS_MAX} tags` : undefined;
}

const utf8 = new TextDecoder();

function textEntries(metadata: Record<string, unknown>): Record<string, string> {
  const scalars = Object.entries(metadata).filter(([, value]) => typeof value !== 'object');
  return Object.fromEntries(scalars.map(([name, value]) => [name, String(value)]));
}

/** Returns the reason, as text, if the data describes no instance. */
export function decodeInstance(data: Buffer): Announcement | string {
  if (data.length === 0) return 'The znode is empty';
  if (data.length > NODE_BYTES_MAX) return `The znode holds more than ${NODE_BYTES_MAX >> 10} KiB`;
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
  const reported = statusIn(metadata);
  const status = reported === 'up' && enabled === false ? 'out-of-service' : reported;
  const weight = weightIn(metadata) ?? DEFAULT_WEIGHT;
  return excessIn(address, metadata) ?? { address, port: servingPort, secure: !!sslPort, weight, metadata, status };
}
