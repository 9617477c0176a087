export * from './batch.js';
export * from './byte-reader.js';
export * from './byte-writer.js';
export * from './invariant.js';
export * from './queue.js';
export * from './sorted-map.js';
export * from './zxid.js';
