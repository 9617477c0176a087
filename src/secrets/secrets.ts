import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import type { KeyRef } from '../config/key-names.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { AttemptRecorder } from '../history/attempt-recorder.js';
import { CONCEALED_PATH, isSecret } from '../history/concealment.js';
import { unseal } from './envelope.js';
import { Keyring } from './keyring.js';

/** A value as the tree, history or a draft holds it. It is no deletion. */
export interface StoredValue {
  /** Left out for a draft's. */
  readonly version?: number | undefined;
  readonly value: Buffer | null;
  /** The value is sealed. */
  readonly secret?: boolean | undefined;
}

const targetOf = ({ namespace, key }: KeyRef): { namespace: string; name: string } => ({ namespace, name: key });

/** The one way from a stored value to its bytes. What is not secret passes through unchecked. */
@Injectable()
export class Secrets {
  constructor(
    private readonly store: ZnodeStore,
    private readonly keyring: Keyring,
    private readonly attempts: AttemptRecorder,
  ) {}

  isSecret(ref: KeyRef): boolean {
    return isSecret(this.store.tree, ref);
  }

  mayRead(caller: Caller, ref: KeyRef): boolean {
    return caller.may('secrets:read', targetOf(ref));
  }

  /** Checks the permission and audits the read. Throws `forbidden`, or `unavailable` without the master key. */
  reveal(caller: Caller, ref: KeyRef, stored: StoredValue): Buffer {
    if (!stored.secret) return stored.value!;
    // `require` remembers each success for the leader, which a long stream would pile up.
    if (!this.mayRead(caller, ref)) caller.require('secrets:read', targetOf(ref));
    const value = this.open(ref, stored);
    this.attempts.recordRead(caller.origin, {
      action: 'secret.read',
      outcome: 'done',
      target: { kind: 'config', ...targetOf(ref) },
      detail: stored.version === undefined ? 'An unreleased value' : `Version ${stored.version}`,
    });
    return value;
  }

  /** Like `reveal`, but null for a caller who lacks the permission. */
  revealIfAllowed(caller: Caller, ref: KeyRef, stored: StoredValue): Buffer | null {
    return stored.secret && !this.mayRead(caller, ref) ? null : this.reveal(caller, ref, stored);
  }

  /** With no check and no record: only for work whose result tells nothing of the value. */
  open(ref: KeyRef, { value, secret }: StoredValue): Buffer {
    if (!secret) return value!;
    const plain = unseal((number) => this.keyring.dataKeys[number - 1], ref, value!);
    if (plain) return plain;
    throw new Problem('conflict', `The value of "${ref.key}" was not sealed for that key, or is damaged`);
  }

  /** Calls `listener` on the apply path once earlier versions were masked or erased. Copies of them must go then. */
  onConcealed(listener: () => void): void {
    this.store.listen({ prefixes: [CONCEALED_PATH], committed: listener });
  }
}
