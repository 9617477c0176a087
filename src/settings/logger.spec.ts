import { expect, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { PinoLogger } from './logger.js';

function capture(logFormat: 'text' | 'json'): string[] {
  const lines: string[] = [];
  Logger.overrideLogger(
    new PinoLogger({ logLevel: 'info', logFormat }, undefined, { write: (line) => lines.push(line) }),
  );
  return lines;
}

test("the framework's progress is left out, and a message cannot forge a line", () => {
  const lines = capture('text');
  new Logger('RouterExplorer').log('Mapped a route');
  new Logger('Core').debug('detail');
  new Logger('Core').warn('Refused a\nb\x1b[2J');
  expect(lines).toEqual([expect.stringMatching(/^\S+Z WARN {2}\[Core] Refused a\\x0ab\\x1b\[2J\n$/)]);
});

test('an error keeps its stack', () => {
  const lines = capture('json');
  const error = new Error('broken');
  new Logger('Core').error('Failed', error.stack);
  expect(JSON.parse(lines[0])).toMatchObject({ level: 'error', context: 'Core', msg: 'Failed', stack: error.stack });
});
