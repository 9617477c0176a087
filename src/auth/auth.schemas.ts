import { z } from 'zod';
import { PERMISSIONS, ROLES, type Role } from './permissions.js';

const GRANTS_MAX = 100;
export const PASSWORD_LENGTH_MIN = 12;
const PASSWORD_LENGTH_MAX = 1024;

// No colon, which ends the name in a ZooKeeper digest, and no look-alike letters.
export const AccountName = z
  .string()
  .regex(/^[a-z\d][\w.@+-]{0,127}$/i, 'must be 1 to 128 ASCII letters, digits or . _ @ + -, a letter or digit first');

const segment = z
  .string()
  .max(256)
  .regex(/^[^/*\p{Cc}]+$/u, 'must be one name, with no slash and no *; leave it out to mean all');

const prefix = z
  .string()
  .max(1024)
  .regex(/^[^*\p{Cc}]*$/u, 'is matched by whole segments and takes no *');

export const Grant = z
  .strictObject({
    role: z.enum(Object.keys(ROLES) as Role[]),
    namespace: segment.optional().describe('Only this namespace; all of them if left out'),
    config: prefix
      .regex(/^(?!\/|.*\/\/)/, 'must not start with a slash or hold two in a row')
      .optional()
      .describe('Only config keys under this prefix; empty for all keys'),
    service: prefix
      .regex(/^[^/]*$/, 'must hold no slash')
      .optional()
      .describe('Only this service; empty for all services'),
    znode: prefix
      .regex(/^(?!.*\/\/)\//, 'must be a path such as /locks')
      .refine((path) => !/^\/(services|zabra)(\/|$)/.test(path), 'is governed by service and config grants')
      .optional()
      .describe('Only znodes under this path'),
    secrets: z.boolean().optional().describe('Adds reading the secrets among the config keys that it covers'),
  })
  .describe('A role. Naming config, service or znode limits it to what is named.');
export type Grant = z.infer<typeof Grant>;

const Grants = z.array(Grant).max(GRANTS_MAX);

const NewPassword = z
  .string()
  .min(PASSWORD_LENGTH_MIN, `must have at least ${PASSWORD_LENGTH_MIN} characters`)
  .max(PASSWORD_LENGTH_MAX);

const AccountKind = z.enum(['local', 'oidc', 'anonymous']);

export const SignIn = z.strictObject({
  username: z.string().trim().max(256),
  password: z.string().max(PASSWORD_LENGTH_MAX),
});
export type SignIn = z.infer<typeof SignIn>;

export const SignInMethods = z.object({ oidc: z.boolean() });
export type SignInMethods = z.infer<typeof SignInMethods>;

export const Me = z.object({
  name: z.string(),
  kind: AccountKind,
  grants: Grants.describe("The account's own and those of its groups"),
  permissions: z.array(z.enum(PERMISSIONS)).describe('Those that this token or login holds on anything at all'),
});
export type Me = z.infer<typeof Me>;

export const PasswordChange = z.strictObject({
  currentPassword: z.string().max(PASSWORD_LENGTH_MAX),
  newPassword: NewPassword,
});
export type PasswordChange = z.infer<typeof PasswordChange>;

export const AccountChange = z
  .strictObject({
    grants: Grants.optional().describe('Replaces all of its grants'),
    password: NewPassword.optional().describe('Signs it out everywhere. An account with none can only use tokens.'),
    disabled: z.boolean().optional(),
    description: z.string().max(1024).optional(),
  })
  .describe('What is left out stays as it is');
export type AccountChange = z.infer<typeof AccountChange>;

export const AccountView = z.object({
  name: z.string(),
  kind: AccountKind,
  grants: Grants,
  groups: z.array(z.string()).describe('The mapped groups that single sign-on last reported'),
  hasPassword: z.boolean(),
  disabled: z.boolean(),
  description: z.string(),
});
export type AccountView = z.infer<typeof AccountView>;

export const AccountList = z.object({ accounts: z.array(AccountView), next: z.string().nullable() });
export type AccountList = z.infer<typeof AccountList>;

export const AccountQuery = z.object({
  after: z.string().default('').describe('The `next` of the page before'),
  limit: z.coerce.number().int().min(1).max(1000).default(200),
});
export type AccountQuery = z.infer<typeof AccountQuery>;

export const RecoveryQuery = z.object({
  revokeTokens: z.string().optional().describe("Also revoke all of the account's tokens"),
});
export type RecoveryQuery = z.infer<typeof RecoveryQuery>;

export const RecoveredLogin = z.object({ username: z.string(), password: z.string() });
export type RecoveredLogin = z.infer<typeof RecoveredLogin>;

export const GroupName = z
  .string()
  .max(256)
  .regex(/^[^\p{Cc}\p{Cs}]+$/u, 'must not be empty or hold control characters');

export const GroupChange = z.strictObject({ grants: Grants });
export type GroupChange = z.infer<typeof GroupChange>;

export const GroupView = GroupChange.extend({ name: z.string() });
export type GroupView = z.infer<typeof GroupView>;

export const GroupList = z.object({ groups: z.array(GroupView) });
export type GroupList = z.infer<typeof GroupList>;

export const TokenRequest = z.strictObject({
  name: AccountName.describe("Unique among the account's tokens; the audit history shows it"),
  account: AccountName.optional().describe("The caller's own by default"),
  scope: Grants.min(1).nullable().default(null).describe("Narrows the account's grants; null for all of them"),
  expiresAt: z.iso
    .datetime({ offset: true })
    .nullable()
    .optional()
    .describe('In 90 days by default. Only an administrator may give a later time, or null for never'),
});
export type TokenRequest = z.infer<typeof TokenRequest>;

export const TokenView = z.object({
  id: z.string(),
  name: z.string(),
  account: z.string(),
  scope: Grants.nullable(),
  createdAt: z.string(),
  createdBy: z.string(),
  expiresAt: z.string().nullable(),
});
export type TokenView = z.infer<typeof TokenView>;

export const IssuedToken = TokenView.extend({ token: z.string().describe('Shown only this once') });
export type IssuedToken = z.infer<typeof IssuedToken>;

export const TokenQuery = z.object({ account: AccountName.optional().describe("The caller's own by default") });
export type TokenQuery = z.infer<typeof TokenQuery>;

export const TokenList = z.object({ tokens: z.array(TokenView) });
export type TokenList = z.infer<typeof TokenList>;

export const RouteView = z.object({
  method: z.string(),
  path: z.string(),
  requires: z.enum([...PERMISSIONS, 'signed-in', 'public']),
});
export type RouteView = z.infer<typeof RouteView>;

export const PermissionTable = z.object({
  roles: z.record(z.string(), z.array(z.enum(PERMISSIONS)).readonly()),
  routes: z.array(RouteView),
});
export type PermissionTable = z.infer<typeof PermissionTable>;
