/** Every way in which a request can fail, with its HTTP status. */
export const PROBLEM_STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  gone: 410,
  'precondition-failed': 412,
  'too-large': 413,
  unprocessable: 422,
  throttled: 429,
  internal: 500,
  /** Nothing was changed. */
  unavailable: 503,
  /** The leader was lost after the write was sent: it may or may not have committed. */
  'outcome-unknown': 503,
  'out-of-space': 507,
} as const;

export type ProblemKind = keyof typeof PROBLEM_STATUS;

/** A failure that the caller is told about. Thrown on the leader, it reaches the member that asked unchanged. */
export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly kind: ProblemKind,
    detail: string,
    /** Further members of the problem document; plain JSON. */
    readonly extra: Readonly<Record<string, unknown>> = {},
  ) {
    super(detail);
  }
}
