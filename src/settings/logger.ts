import type { LoggerService } from '@nestjs/common';
import { destination, type DestinationStream, type Level, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Values } from './keys.js';

/** Nest announces every module and route; that is news only to someone debugging. */
const FRAMEWORK = new Set(['NestFactory', 'InstanceLoader', 'RoutesResolver', 'RouterExplorer', 'NestApplication']);
/** These log an error that stops the start and then throw it, and the command reports it in one line. */
const RETHROWING = new Set(['ExceptionHandler', 'NestApplication']);

interface LogRecord {
  time: string;
  level: string;
  msg: string;
  member?: number;
  context?: string;
  stack?: string;
}

/** Messages may quote what a client sent, which must not forge a line or drive the terminal. */
const oneLine = (message: string): string =>
  message.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

function asText(output: DestinationStream): DestinationStream {
  return {
    write(json) {
      const { time, level, msg, member, context, stack } = JSON.parse(json) as LogRecord;
      const source = [member && `member ${member}`, context].filter(Boolean).join(' ');
      const head = `${time} ${level.toUpperCase().padEnd(5)} ${source && `[${source}] `}${oneLine(msg)}`;
      const trace = stack?.split('\n').map((line) => `  ${oneLine(line)}`) ?? [];
      output.write(`${[head, ...trace].join('\n')}\n`);
    },
  };
}

/** What Nest's `Logger` writes through. It writes to standard error at once, so a crash loses no line. */
export class PinoLogger implements LoggerService {
  private readonly pino: Logger;

  /** `member` tells apart the members that share a terminal. */
  constructor(
    { logLevel, logFormat }: Pick<Values, 'logLevel' | 'logFormat'>,
    member?: number,
    output: DestinationStream = destination({ fd: 2, sync: true }),
  ) {
    this.pino = pino(
      {
        level: logLevel,
        base: { member },
        timestamp: stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      logFormat === 'json' ? output : asText(output),
    );
  }

  log(message: unknown, ...rest: unknown[]): void {
    this.write(FRAMEWORK.has(rest.at(-1) as string) ? 'debug' : 'info', message, rest);
  }

  warn(message: unknown, ...rest: unknown[]): void {
    this.write('warn', message, rest);
  }

  error(message: unknown, ...rest: unknown[]): void {
    this.write(RETHROWING.has(rest.at(-1) as string) ? 'debug' : 'error', message, rest);
  }

  debug(message: unknown, ...rest: unknown[]): void {
    this.write('debug', message, rest);
  }

  /** Nest passes the context last, and before it an error or a stack if there is one. */
  private write(level: Level, message: unknown, rest: unknown[]): void {
    if (!this.pino.isLevelEnabled(level)) return;
    const context = typeof rest.at(-1) === 'string' ? rest.pop() : undefined;
    const cause = message instanceof Error ? message : rest[0];
    const stack = cause instanceof Error ? cause.stack : typeof cause === 'string' ? cause : undefined;
    this.pino[level]({ context, stack }, message instanceof Error ? message.message : String(message));
  }
}
