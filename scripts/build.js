// Installs and builds whatever is out of date, so that a fresh clone needs nothing but Node.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

const STEPS = [
  {
    name: 'Installing dependencies',
    inputs: ['package-lock.json'],
    stamp: 'node_modules/.zabra-stamp',
    command: 'npm ci --include=dev',
    // A linked folder belongs to another checkout, and `npm ci` would empty it.
    skip: lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink(),
  },
  {
    name: 'Building the server',
    inputs: ['src', 'libs', 'ormconfig.ts', '.swcrc', 'scripts/bundle.js', 'package-lock.json'],
    outputs: ['dist/src', 'dist/libs', 'dist/bundle'],
    stamp: 'dist/.server-stamp',
    command: 'npx nest build && node scripts/bundle.js',
  },
  {
    name: 'Building the console',
    inputs: ['console', 'src/config/formats.ts', 'package-lock.json'],
    outputs: ['dist/console'],
    stamp: 'dist/.console-stamp',
    command: 'npx vite build console --logLevel warn',
  },
];

function filesIn(path) {
  if (!existsSync(path)) return [];
  return statSync(path).isFile() ? [path] : readdirSync(path).flatMap((name) => filesIn(join(path, name)));
}

function fingerprint(inputs) {
  const hash = createHash('sha256');
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

for (const { name, inputs, outputs = [], stamp, command, skip } of STEPS) {
  if (skip) continue;
  const wanted = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) continue;
  console.error(`${name}...`);
  for (const path of [stamp, ...outputs]) rmSync(path, { recursive: true, force: true });
  execSync(command, { stdio: ['ignore', 'inherit', 'inherit'] });
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, wanted);
}
