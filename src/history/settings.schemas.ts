import { z } from 'zod';

/** Whatever retention says, a key keeps this many of its newest versions. */
export const VERSIONS_KEPT = 100;

const Days = z.number().positive().max(36_500).nullable().describe('Null for no limit by age');

const AuditedPath = z
  .string()
  .max(1024)
  .regex(/^\/$|^(\/[^/]+)+$/, 'must be a znode path, such as /locks, with no trailing slash');

export const HistorySettings = z.strictObject({
  audit: z.strictObject({ maxAgeDays: Days, maxEntries: z.int().positive().nullable() }),
  configVersions: z.strictObject({
    maxAgeDays: Days,
    maxPerKey: z.int().min(VERSIONS_KEPT, `a key always keeps its last ${VERSIONS_KEPT} versions`).nullable(),
  }),
  timeline: z.strictObject({ maxAgeDays: Days, maxEntries: z.int().positive().max(100_000_000) }),
  auditedPaths: z.array(AuditedPath).max(100).describe('ZooKeeper-port writes at or beneath these paths are audited'),
});
export type HistorySettings = z.infer<typeof HistorySettings>;

/** What is left out stays as it is. */
export const HistorySettingsPatch = z.strictObject({
  audit: HistorySettings.shape.audit.partial().optional(),
  configVersions: HistorySettings.shape.configVersions.partial().optional(),
  timeline: HistorySettings.shape.timeline.partial().optional(),
  auditedPaths: HistorySettings.shape.auditedPaths.optional(),
});
export type HistorySettingsPatch = z.infer<typeof HistorySettingsPatch>;
