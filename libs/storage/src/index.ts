export * from './disk.js';
export { openStorage } from './disk-storage.js';
export { DamagedFile } from './file-format.js';
export * from './storage.js';
