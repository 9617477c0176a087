import { createRequire } from 'node:module';

/** This release's package.json. */
export const manifest = createRequire(import.meta.url)('#package') as { version: string; description: string };
