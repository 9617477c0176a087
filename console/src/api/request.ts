export type Query = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** A refusal by the server, or with status 0, no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Adds the parameters that have a value. */
export function withQuery(path: string, parameters: Query = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined && value !== null && value !== false) query.set(name, String(value));
  }
  return query.size > 0 ? `${path}?${query}` : path;
}

/** Tags a path under `/v1`, and escapes what is put into it. Slashes stay, since they part a key's segments. */
export function api(parts: TemplateStringsArray, ...names: string[]): string {
  return '/v1' + String.raw(parts, ...names.map((name) => name.split('/').map(encodeURIComponent).join('/')));
}

export async function request(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { cache: 'no-store', ...init }).catch(() => {
    throw new ApiError(0, 'This member does not answer.');
  });
  if (response.ok) return response;
  // A proxy in front of the member answers with a page of its own.
  const problem = (await response.json().catch(() => ({}))) as { detail?: string };
  throw new ApiError(response.status, problem.detail ?? `The server answered with status ${response.status}.`);
}

interface Write {
  readonly query?: Query;
  readonly headers?: Record<string, string>;
  readonly body?: BodyInit;
}

export function write(
  method: 'POST' | 'PUT' | 'DELETE',
  path: string,
  { query, headers, body }: Write = {},
): Promise<Response> {
  // No other site can make a browser send this header, so the server knows that the request is the console's.
  return request(withQuery(path, query), { method, body, headers: { 'Zabra-Console': '1', ...headers } });
}
