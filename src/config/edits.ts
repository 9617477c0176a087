// What every way of changing config hands to `ConfigWriter`, and what it gets back.
import type { Transaction, TreeView } from '#tree';
import type { Caller } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import type { Condition } from './conditions.js';
import type { ConfigFormat } from './config.schemas.js';
import type { KeyRef } from './key-names.js';
import type { CanaryRule } from './releases/canaries.schemas.js';

/** One change is one transaction, which the leader plans and every member applies without a pause. */
export const EDITS_MAX = 1000;
export const CHANGE_BYTES_MAX = 2 * 1024 * 1024;

/** The stored version that a rollback, a restore or a promotion copies. */
export interface Source extends KeyRef {
  readonly version: number;
}

export interface Edit extends Condition {
  readonly key: string;
  /** Null deletes the key. */
  readonly value: Buffer | null;
  readonly format?: ConfigFormat | undefined;
  readonly description?: string | undefined;
  /** Marks the key secret, or clears the mark. Left out, it stays as it is. */
  readonly secret?: boolean | undefined;
  /** Set if `value` is a copy of what is stored there, and so perhaps sealed. */
  readonly source?: Source | undefined;
}

/** An edit on its way through the preparers, and then as the leader gets it or a draft keeps it. */
export interface PreparedEdit extends Edit {
  value: Buffer | null;
  secret?: boolean | undefined;
  /** The format that the new version will have. */
  readonly format: ConfigFormat;
  /** The format is the key's present one, because neither the edit nor the name says. */
  readonly inheritsFormat: boolean;
  /** The value is encrypted. One that clears the mark is too, for as long as it waits. */
  sealed?: true | undefined;
  size: number;
  /** What preparers assumed, each under a name of its own, as plain JSON. */
  readonly facts: Record<string, unknown>;
}

export const STAGES = ['open', 'check', 'seal'] as const;

export interface Preparer {
  /** `open` unseals copied values, `check` sees plain values and `seal` has the last word. */
  readonly stage: (typeof STAGES)[number];
  /**
   * On the member that got the request, deletions included. It changes the edits in place, or throws a `Problem`. The
   * member's tree may lag: if that matters, the edits are prepared afresh once it has caught up.
   */
  prepare(namespace: string, edits: readonly PreparedEdit[], caller: Caller): void | Promise<void>;
  /** On the leader, also when a draft or a scheduled release comes due. Throws `outdated` if a fact has changed. */
  recheck?(tree: TreeView, namespace: string, edit: PreparedEdit): void;
  /** On the leader, before that: the edit as it is to be stored, if a draft must keep it otherwise. */
  finish?(namespace: string, edit: PreparedEdit): PreparedEdit;
}

/** What was assumed in preparing an edit no longer holds. */
export const outdated = (detail: string): Problem => new Problem('conflict', detail, { outdated: true });

export interface ReleaseOptions {
  /** Checks everything and changes nothing. */
  readonly dryRun?: boolean | undefined;
  /** Holds the change for approval even where the namespace is not protected. */
  readonly draft?: boolean | undefined;
  /** Holds the change until then. */
  readonly atMs?: number | undefined;
}

export interface ChangeOptions extends ReleaseOptions {
  /** Only the clients that it selects get the values. */
  readonly canary?: CanaryRule | undefined;
  /** How the change came about, such as `import`. Its audit entries carry it as their `detail`. */
  readonly via?: string | undefined;
  /** What a repeat with the same `Idempotency-Key` must match, as JSON, if the edits themselves could differ. */
  readonly asked?: unknown;
}

/** A change that is no edit of a value, but needs approval as much: a schema, say. Its input is plain JSON. */
export interface Operation<Input> {
  /** The keys that it concerns, on which an approver needs the permission. None means the whole namespace. */
  keys(tree: TreeView, namespace: string, input: Input): readonly string[];
  /** Names the state that it builds on. A draft or a scheduled release fails if that has changed. */
  base(tree: TreeView, namespace: string, input: Input): string | number | null;
  /** All refusals belong here, and none in `apply`. */
  check?(tree: TreeView, namespace: string, input: Input): void;
  apply(transaction: Transaction, namespace: string, input: Input, origin: Origin): void;
}

export interface EditsProposal {
  readonly namespace: string;
  readonly edits: readonly PreparedEdit[];
  readonly canary?: CanaryRule | undefined;
  readonly via?: string | undefined;
}

export interface OperationProposal {
  readonly namespace: string;
  readonly operation: string;
  readonly input: unknown;
}

/** A change that is ready for the leader. */
export type Proposal = EditsProposal | OperationProposal;
