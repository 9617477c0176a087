export * from './application.js';
export type { ClientPort } from './clients/client-port.js';
export type { Connection } from './clients/connection.js';
export type { Traffic } from './clients/traffic.js';
export * from './environment.js';
export * from './options.js';
export * from './replica.js';
export { seedStorage } from './snapshots.js';
export type { Uplink, Waiter } from './uplink.js';
