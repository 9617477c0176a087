export * from './acl.js';
export * from './errors.js';
export * from './opcodes.js';
export * from './paths.js';
export * from './stat.js';
