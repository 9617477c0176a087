import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { readStored, removeSubtree, writeStored } from './stored.js';

/** Holds the number of the last job. Beneath it are `<group>/<number>`. */
export const JOBS_ROOT = `${PRIVATE_ROOT}/jobs`;

export interface JobDraft<Payload = unknown> {
  readonly kind: string;
  /** Jobs of one group share a limit on how many run at once. Letters, digits, `_` and `-`. */
  readonly group: string;
  /** A group's jobs in one lane run one after another, oldest first. */
  readonly lane: string;
  /** Null holds the job back until it is given a time. */
  readonly dueAtMs: number | null;
  readonly payload: Payload;
}

export interface Job<Payload = unknown> extends JobDraft<Payload> {
  /** Rises with each job and is never used again. */
  readonly number: number;
  /** How many of its runs have had their result committed. */
  readonly runs: number;
}

/** Names one run of one job. However often that run is started, only one result for it commits. */
export type RunId = string;

export const runIdOf = ({ group, number, runs }: Job): RunId => `${group}.${number}.${runs}`;

type JobRef = Pick<Job, 'group' | 'number'>;

const groupPath = (group: string): string => `${JOBS_ROOT}/${group}`;
const pathOf = ({ group, number }: JobRef): string => `${groupPath(group)}/${number}`;

/** Undefined once the run has a result or its job is gone. */
export function jobOfRun(tree: TreeView, id: RunId): Job | undefined {
  const [group = '', number] = id.split('.');
  const job = readStored<Job>(tree, `${groupPath(group)}/${number}`);
  return job && runIdOf(job) === id ? job : undefined;
}

/** Oldest first. */
export function jobsIn<Payload>(tree: TreeView, group: string): Job<Payload>[] {
  const path = groupPath(group);
  const jobs = tree.children(path).flatMap((number) => readStored<Job<Payload>>(tree, `${path}/${number}`) ?? []);
  return jobs.sort((a, b) => a.number - b.number);
}

export const countJobs = (tree: TreeView, group: string): number => tree.get(groupPath(group))?.childCount ?? 0;

/**
 * Returns their numbers. Call it in the transaction whose change causes the jobs, so that no crash can leave one
 * without the other.
 */
export function addJobs(transaction: Transaction, drafts: readonly JobDraft[]): number[] {
  if (drafts.length === 0) return [];
  const last = readStored<number>(transaction, JOBS_ROOT) ?? 0;
  writeStored(transaction, JOBS_ROOT, last + drafts.length);
  return drafts.map((draft, index) => {
    const number = last + 1 + index;
    saveJob(transaction, { ...draft, number, runs: 0 });
    return number;
  });
}

export const saveJob = (transaction: Transaction, job: Job): void => writeStored(transaction, pathOf(job), job);
export const removeJob = (transaction: Transaction, job: JobRef): void => transaction.remove(pathOf(job));
export const removeGroup = (transaction: Transaction, group: string): void =>
  removeSubtree(transaction, groupPath(group));
