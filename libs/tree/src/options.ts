export interface TreeOptions {
  readonly skipAcl: boolean;
  readonly extendedTypesEnabled: boolean;
  readonly enforceQuota: boolean;
}
