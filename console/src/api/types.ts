// The server's own schemas. Only their types are taken, so none of their code reaches the browser.
export type { Me, SignInMethods } from '../../../src/auth/auth.schemas.js';
export type { Permission } from '../../../src/auth/permissions.js';
export type {
  ConfigFormat,
  KeyPage as KeyList,
  KeySummary,
  Outcome,
  Published,
  VersionPage as VersionList,
  VersionSummary,
} from '../../../src/config/config.schemas.js';
export type { NamespaceList } from '../../../src/config/namespaces.schemas.js';
export type {
  AuditEntry,
  AuditFilter,
  AuditPage as AuditList,
  AuditTarget,
  AuditValue,
} from '../../../src/history/audit.schemas.js';
export type { Instance, InstanceList, ServiceList, ServiceSummary } from '../../../src/registry/registry.schemas.js';
