import type { ConfigChangesQuery, ConfigVersion } from '../history.js';
import type { AuditBody, ConfigFacts } from '../records.js';
import type { ReadConnection } from './connection.js';
import type { KeyCut, VersionRow } from './rows.js';

const CHANGES_MAX = 10_000;
const CHANGES_BYTES_MAX = 8 * 2 ** 20;
const CUTS_MAX = 500;

export type StoredVersion = ConfigVersion & { readonly value: Uint8Array | null };

export interface VersionSpan {
  readonly namespace: string;
  readonly key: string;
  /** Both exclusive. */
  readonly above: number;
  readonly below: number;
}

export interface CutRule {
  /** No cut touches this many of a key's newest versions. */
  readonly keepAtLeast: number;
  readonly keepAtMost: number | null;
  readonly olderThanMs: number;
}

function versionOf(row: Pick<VersionRow, 'body'>): ConfigVersion {
  const { target, config, revision, timeMs, actor, reason = null, after } = JSON.parse(row.body) as AuditBody;
  const { version, replaces, format, description, audience, sealed: secret } = config as ConfigFacts;
  const size = after?.size ?? 0;
  const [key, deleted] = [target.name, !after];
  return {
    key,
    version,
    replaces,
    revision,
    timeMs,
    actor,
    reason,
    deleted,
    format,
    description,
    size,
    audience,
    secret,
  };
}

const withValue = (row: VersionRow): StoredVersion => ({ ...versionOf(row), value: row.value });

const IN_SPAN = `FROM config_version WHERE namespace = :namespace AND key = :key
  AND version > :above AND version < :below AND +sequence <= :head ORDER BY version DESC`;

export function versionsIn(db: ReadConnection, head: number, span: VersionSpan, limit: number): ConfigVersion[] {
  return db.all<VersionRow>(`SELECT body ${IN_SPAN} LIMIT :limit`, { ...span, head, limit }).map(versionOf);
}

export function newestVersionIn(db: ReadConnection, head: number, span: VersionSpan): StoredVersion | null {
  const row = db.get<VersionRow>(`SELECT body, value ${IN_SPAN}`, { ...span, head });
  return row ? withValue(row) : null;
}

export function versionsBetween(db: ReadConnection, query: ConfigChangesQuery): StoredVersion[] | 'too-many' {
  const { namespace, after, upTo, prefixes } = query;
  const found = db.all<{ sequence: number }>(
    `SELECT sequence FROM config_version INDEXED BY version_by_revision
     WHERE namespace = ? AND revision > ? AND revision <= ?
       AND EXISTS (SELECT 1 FROM json_each(?) prefix WHERE instr(config_version.key, prefix.value) = 1) LIMIT ?`,
    namespace,
    after,
    upTo,
    JSON.stringify(prefixes),
    CHANGES_MAX + 1,
  );
  if (found.length > CHANGES_MAX) return 'too-many';
  const versions: StoredVersion[] = [];
  let bytes = 0;
  for (const { sequence } of found.sort((a, b) => a.sequence - b.sequence)) {
    const row = db.get('SELECT body, value FROM config_version WHERE sequence = ?', sequence) as VersionRow;
    bytes += row.body.length + (row.value?.length ?? 0);
    if (bytes > CHANGES_BYTES_MAX) return 'too-many';
    versions.push(withValue(row));
  }
  return versions;
}

/** What retention would remove now, for a bounded number of keys. */
export function plannedCuts(db: ReadConnection, { keepAtLeast, keepAtMost, olderThanMs }: CutRule): KeyCut[] {
  const cuts: KeyCut[] = [];
  const keys = db.all<object>(
    'SELECT namespace, key FROM config_version GROUP BY namespace, key HAVING count(*) > ?',
    keepAtLeast,
  );
  for (const key of keys) {
    const cut = db.get<KeyCut>(
      `SELECT namespace, key, version, revision FROM (
         SELECT namespace, key, version, revision, timeMs, row_number() OVER (ORDER BY version DESC) AS place
         FROM config_version WHERE namespace = :namespace AND key = :key
       ) WHERE place > :keepAtLeast AND (place > :keepAtMost OR timeMs < :olderThanMs) ORDER BY place LIMIT 1`,
      { ...key, keepAtLeast, keepAtMost, olderThanMs },
    );
    if (cut && cuts.push(cut) === CUTS_MAX) break;
  }
  return cuts;
}
