// Loaded into a server: prints the CPU time of each long turn of its event loop, which a busy machine hardly changes.
import { isMainThread } from 'node:worker_threads';
import { cpuMicros } from './single-server.js';

const LONG_MICROS = 1000;

let last = cpuMicros(process);
function check() {
  const now = cpuMicros(process);
  if (now - last >= LONG_MICROS) console.error(`pause ${(now - last) / 1000}`);
  last = now;
}

if (isMainThread) setInterval(check, 1).unref();
