export * from './host.js';
export * from './membership.js';
export * from './messages.js';
export * from './server-line.js';
export * from './zab.js';
export type { History } from './history.js';
