import { statSync } from 'node:fs';
import { manifest } from '../../manifest.js';

/** The ZooKeeper release whose protocol this one speaks. Clients choose their features by it. */
const PROTOCOL_RELEASE = '3.9.4';

/** With the date as `MM/DD/YYYY HH:MM UTC`, the only form that go-zookeeper parses. */
export function versionLine(): string {
  const [year, month, day, hour, minute] = statSync(import.meta.filename)
    .mtime.toISOString()
    .split(/\D/);
  return `${PROTOCOL_RELEASE}-zabra-${manifest.version}, built on ${month}/${day}/${year} ${hour}:${minute} UTC`;
}
