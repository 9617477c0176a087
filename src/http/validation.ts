import type { ZodType } from 'zod';
import { Problem } from '../core/problem.js';

const ISSUES_SHOWN_MAX = 10;

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export function invalidInput(issues: readonly Issue[]): Problem {
  const errors = issues.slice(0, ISSUES_SHOWN_MAX).map(({ message, path = [] }) => ({
    field: path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.'),
    message,
  }));
  const detail = errors.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('; ');
  return new Problem('invalid', detail, { errors });
}

/** What `@Body({ schema })` and its kin do, for code that Nest does not call. */
export function validate<Output>(schema: ZodType<Output>, input: unknown): Output {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw invalidInput(parsed.error.issues);
  return parsed.data;
}
