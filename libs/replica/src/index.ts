export * from './environment.js';
export * from './options.js';
