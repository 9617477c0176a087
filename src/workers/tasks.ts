import type { Problem } from '../core/problem.js';

/**
 * What a worker can run. A task is a function of one input; input and result cross threads through `v8.serialize`.
 * Return text or bytes, since the main thread stalls while it rebuilds a large object.
 */
export const TASKS = {
  checkValue: async () => (await import('../config/formats/check-task.js')).checkValue,
  patchBetween: async () => (await import('../config/releases/diff-task.js')).patchBetween,
  readImport: async () => (await import('../transfer/tasks.js')).readImport,
  writeExport: async () => (await import('../transfer/tasks.js')).writeExport,
  viewValue: async () => (await import('../config/formats/view-task.js')).viewValue,
  checkSchema: async () => (await import('../config/formats/schema-task.js')).checkSchema,
  resolveSettings: async () => (await import('../config/layers/settings-task.js')).resolveSettings,
  renderForSpring: async () => (await import('../spring/spring-task.js')).renderForSpring,
};

export type TaskName = keyof typeof TASKS;

type Task<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;
export type TaskInput<Name extends TaskName> = Parameters<Task<Name>>[0];
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<Task<Name>>>;

export interface TaskMessage {
  readonly name: TaskName;
  readonly input: Uint8Array;
  /** Loading a task's code does not count against its deadline, so the first run says when that is over. */
  readonly firstRun: boolean;
}

export type TaskOutcome =
  | { readonly value: unknown }
  | { readonly problem: ConstructorParameters<typeof Problem> }
  | { readonly stack: string };
