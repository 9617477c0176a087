import { z } from 'zod';
import { Written } from '../../http/common.schemas.js';
import { DEFAULT_TTL_MS, InstancePath, NamedDescription, SessionName, Ttl } from '../registry.schemas.js';

const FIRST_INSTANCES_MAX = 100;
export const SESSION_DRAFT_BYTES_MAX = 256 * 1024;

export const SessionPath = z.object({ id: SessionName });
export type SessionPath = z.infer<typeof SessionPath>;

export const SessionDraft = z
  .strictObject({
    ttlMs: Ttl.default(DEFAULT_TTL_MS).describe('It ends after this long without a heartbeat'),
    instances: z
      .array(NamedDescription)
      .max(FIRST_INSTANCES_MAX)
      .default([])
      .describe('Registered with it, or none is'),
  })
  .prefault({});
export type SessionDraft = z.infer<typeof SessionDraft>;

export const SessionOpened = Written.extend({ id: SessionName, ttlMs: z.int() });
export type SessionOpened = z.infer<typeof SessionOpened>;

export const SessionRenewed = z.object({
  ttlMs: z.int(),
  instances: z.int().describe('How many live by it. It falls when one is removed or taken over'),
});
export type SessionRenewed = z.infer<typeof SessionRenewed>;

export const SessionView = z.object({ id: SessionName, ttlMs: z.int(), instances: z.array(InstancePath) });
export type SessionView = z.infer<typeof SessionView>;
