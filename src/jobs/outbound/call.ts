import http from 'node:http';
import https from 'node:https';
import { guardedHost } from './guard.js';

export interface Call {
  readonly method: 'GET' | 'POST';
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** For all of it: resolving, connecting, sending and reading. */
  readonly timeoutMs: number;
}

export interface Answer {
  readonly status: number;
  readonly headers: http.IncomingHttpHeaders;
}

/** The body is read only so that the connection can be used again. Past this, closing it is cheaper. */
const BODY_BYTES_MAX = 64 * 1024;

// Idle connections close before the 5 s after which many servers drop them.
const POOL = { keepAlive: true, timeout: 4000 };
const PLAIN = { request: http.request, agent: new http.Agent(POOL) };
const SECURE = { request: https.request, agent: new https.Agent(POOL) };

/** One HTTP call through the guard. A redirect is an answer like any other. Rejects if no status arrives in time. */
export function call({ method, url, headers, body, timeoutMs }: Call): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const target = new URL(url);
    const { request, agent } = target.protocol === 'https:' ? SECURE : PLAIN;
    const { host, lookup } = guardedHost(target.hostname);
    const outgoing = request(target, { hostname: host, lookup, agent, method, headers });
    const deadline = setTimeout(() => outgoing.destroy(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs);
    let answer: Answer | undefined;
    let failure = new Error('the connection closed with no answer');

    outgoing.on('response', (response) => {
      answer = { status: response.statusCode ?? 0, headers: response.headers };
      let bytes = 0;
      response.on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > BODY_BYTES_MAX) outgoing.destroy();
      });
    });
    // When every address of a name fails, Node reports them together under an empty message.
    outgoing.on('error', (error) => (failure = ((error as AggregateError).errors?.[0] as Error | undefined) ?? error));
    outgoing.on('close', () => {
      clearTimeout(deadline);
      if (answer) resolve(answer);
      else reject(failure);
    });
    outgoing.end(body);
  });
}
