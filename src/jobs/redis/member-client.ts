import { request } from 'undici';
import { ApiError, LocalClient } from '../../cli/local-client.js';
import { Problem } from '../../core/problem.js';
import type { RunId } from '../job.js';
import { BATCH_RUNS_MAX, type JobsStatus, type Results, type Tasks } from '../jobs.schemas.js';
import type { Desk } from '../run.js';
import { batched } from './batched.js';

/** Longer than a member takes to say that it has no quorum. */
const ANSWER_MS_MAX = 5000;

/** Resolves to the answer's text. Throws `ApiError` for a status that is no success. */
export type MemberLink = (method: 'GET' | 'POST', path: string, body: unknown, signal: AbortSignal) => Promise<string>;

export function linkByToken(url: string, token: string): MemberLink {
  const headers = { authorization: `Bearer ${token}` };
  return async (method, path, body, signal) => {
    const answer = await request(url.replace(/\/+$/, '') + path, {
      method,
      headers,
      body: JSON.stringify(body),
      signal,
    });
    const text = await answer.body.text();
    if (answer.statusCode < 300) return text;
    const isProblem = answer.headers['content-type']?.includes('application/problem+json');
    const detail = isProblem ? (JSON.parse(text) as { detail: string }).detail : `status ${answer.statusCode}`;
    throw new ApiError(answer.statusCode, `${new URL(url).origin} answers: ${detail}`);
  };
}

export function linkByDataFolder(folder: string): MemberLink {
  const client = new LocalClient(folder);
  return async (method, path, body, signal) => (await client.request(method, path, { body, signal })).text();
}

/** Stays with one member until it fails, then tries the others in turn. */
export class MemberClient implements Desk {
  readonly claim = batched(BATCH_RUNS_MAX, async (runs: RunId[]) => {
    return (JSON.parse(await this.ask('POST', '/v1/jobs/claims', { runs })) as Tasks).tasks;
  });

  private readonly report = batched(BATCH_RUNS_MAX, async (results: Results['results']) => {
    await this.ask('POST', '/v1/jobs/results', { results });
    return results;
  });

  private current = 0;

  constructor(private readonly links: readonly MemberLink[]) {}

  async status(): Promise<JobsStatus> {
    return JSON.parse(await this.ask('GET', '/v1/jobs')) as JobsStatus;
  }

  async finish(run: RunId, outcome: unknown): Promise<void> {
    await this.report({ run, outcome });
  }

  /** Rejects with `unavailable` if no member can answer, and with `ApiError` if one refuses. */
  private async ask(method: 'GET' | 'POST', path: string, body?: unknown): Promise<string> {
    const failures: string[] = [];
    const first = this.current;
    for (let step = 0; step < this.links.length; step++) {
      const index = (first + step) % this.links.length;
      try {
        const text = await this.links[index]!(method, path, body, AbortSignal.timeout(ANSWER_MS_MAX));
        this.current = index;
        return text;
      } catch (error) {
        if (error instanceof ApiError && error.status < 500 && error.status !== 429) throw error;
        failures.push((error as Error).message);
      }
    }
    throw new Problem('unavailable', `no member can answer (${failures.join('; ')})`);
  }
}
