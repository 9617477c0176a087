import type { PipeTransform } from '@nestjs/common';
import type { ZodType } from 'zod';
import { Problem } from '../core/problem.js';

const ISSUES_SHOWN_MAX = 10;

/** `name` is what an error calls the input as a whole. */
export function validate<Output>(schema: ZodType<Output>, input: unknown, name = 'input'): Output {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const errors = parsed.error.issues
    .slice(0, ISSUES_SHOWN_MAX)
    .map(({ path, message }) => ({ field: path.join('.') || name, message }));
  throw new Problem('invalid', errors.map(({ field, message }) => `${field}: ${message}`).join('; '), { errors });
}

/** Applies the zod schema of `@Body({ schema })`, `@Query` and `@Param`. */
export const validationPipe: PipeTransform = {
  transform: (value: unknown, { schema, type, data }) =>
    schema ? validate(schema as ZodType, value, data ?? type) : value,
};
