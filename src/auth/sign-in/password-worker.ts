import { constants, getPriority, setPriority } from 'node:os';
import { parentPort } from 'node:worker_threads';
import { hashPassword, verifyPassword } from './password-hash.js';

export type PasswordWork = { readonly password: string } | { readonly password: string; readonly hash: string | null };

// On Linux a priority belongs to one thread; elsewhere this would lower the whole member's. It may only be lowered.
if (process.platform === 'linux') setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

parentPort!.on('message', (work: PasswordWork) => {
  parentPort!.postMessage('hash' in work ? verifyPassword(work.password, work.hash) : hashPassword(work.password));
});
