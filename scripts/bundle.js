import { build } from 'rolldown';

/** Native code, packages that read their own files, and optional parts of NestJS that are not installed. */
const EXTERNAL = [
  'better-sqlite3',
  'bullmq',
  'ioredis',
  'class-transformer',
  'class-validator',
  '@fastify/(multipart|view)',
  '@nestjs/(microservices|platform-express|websockets)',
];

// Loading over a thousand modules one by one was most of a member's start-up, so the compiled server is bundled.
await build({
  input: {
    main: 'dist/src/main.js',
    'history-worker': 'dist/src/history/db/worker.js',
    'password-worker': 'dist/src/auth/sign-in/password-worker.js',
    'task-worker': 'dist/src/workers/worker.js',
  },
  platform: 'node',
  // Its main file hides its imports from a bundler.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
  external: new RegExp(`^(${EXTERNAL.join('|')})(/|$)`),
  // Decorator metadata mentions types, behind a check that they exist.
  checks: { importIsUndefined: false },
  output: { dir: 'dist/bundle', keepNames: true },
});
