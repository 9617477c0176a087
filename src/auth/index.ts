// What other features' routes import. The module itself is left out, because it depends on some of those features.
export * from './caller.js';
export * from './declarations.js';
export type { Permission, Target } from './permissions.js';
export { clusterIdOf } from './cluster-id.js';
