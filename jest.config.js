import { readFileSync } from 'node:fs';

const swc = JSON.parse(readFileSync(new URL('.swcrc', import.meta.url), 'utf8'));

// Fastify plugins require() these ESM-only packages, which Jest cannot do on Node 20.
const REQUIRED_ESM = 'node_modules/(cookie|content-disposition|@fastify/middie/node_modules/path-to-regexp)/.+\\.js$';

const project = (displayName, testMatch) => ({
  displayName,
  testMatch: testMatch.map((pattern) => `<rootDir>/${pattern}`),
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/.cache'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#package$': '<rootDir>/package.json',
    '^#([a-z]+)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  transform: {
    '\\.ts$': ['@swc/jest', { ...swc, swcrc: false }],
    [REQUIRED_ESM]: ['@swc/jest', { swcrc: false }],
  },
  transformIgnorePatterns: [],
});

export default {
  testTimeout: 120_000,
  maxWorkers: 2,
  projects: [
    project('unit', ['libs/**/*.spec.ts', 'src/**/*.spec.ts', 'console/**/*.spec.ts', 'test/sim/**/*.spec.ts']),
    project('e2e', ['test/e2e/**/*.spec.ts']),
    project('full', ['test/full/**/*.spec.ts']),
  ],
};
