export * from './caller.js';
export * from './contract.js';
export * from './transaction.js';
