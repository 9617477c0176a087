import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { TreeView } from '#tree';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import { clusterIdOf } from './cluster-id.js';
import type { Permission, Target } from './permissions.js';
import { ACCESS_ROOT } from './records.js';
import { fingerprintOf, sameSecret } from './secrets.js';
import { accountKey, credentialKey, readStanding, Subject, type AccessState, type Standing } from './subject.js';

const CACHED_MAX = 20_000;
const EXPIRY_CHECK_MS = 1000;

interface Watcher {
  readonly subject: Subject;
  readonly listener: () => void;
  known: Standing | null;
}

/** Who is who, by this member's copy of the tree. */
@Injectable()
export class Accounts implements AccessState, OnModuleDestroy {
  version = 0;
  lastChanged: ReadonlySet<string> | null = null;
  private readonly byKey = new LRUCache<string, Subject>({ max: CACHED_MAX });
  /** Holds only secrets that were right, so guesses cannot crowd them out. */
  private readonly bySecret = new LRUCache<string, Subject>({ max: CACHED_MAX });
  private readonly watchers = new Set<Watcher>();
  private readonly expiryTimer = setInterval(() => this.tellWatchers(), EXPIRY_CHECK_MS).unref();

  constructor(private readonly store: ZnodeStore) {
    const changed = (commit?: Commit): void => {
      this.version++;
      this.lastChanged = commit ? new Set(commit.changes.map(({ path }) => path)) : null;
      this.tellWatchers();
      store.reviewAccess();
    };
    store.listen({ prefixes: [ACCESS_ROOT], committed: changed, reset: changed });
  }

  get tree(): TreeView {
    return this.store.tree;
  }

  onModuleDestroy(): void {
    clearInterval(this.expiryTimer);
  }

  /** Null unless the subject is in good standing. */
  find(key: string): Subject | null {
    let subject = this.byKey.get(key);
    if (!subject) {
      const standing = readStanding(this.tree, key);
      if (!standing) return null;
      this.byKey.set(key, (subject = new Subject(this, key, standing)));
    }
    return subject.standing ? subject : null;
  }

  /** Whom a token or a login's cookie stands for. */
  authenticate(secret: string): Subject | null {
    const cached = this.bySecret.get(secret);
    if (cached) return cached.standing ? cached : null;
    if (clusterIdOf(this.tree) === null) return null;
    const { id, digest } = fingerprintOf(this.tree, secret);
    const subject = this.find(credentialKey(id));
    if (!sameSecret(subject?.standing?.credential?.digest ?? '', digest)) return null;
    this.bySecret.set(secret, subject!);
    return subject;
  }

  /** For work done later on an account's behalf. */
  may(account: string, permission: Permission, target?: Target): boolean {
    return this.find(accountKey(account))?.standing?.rights.may(permission, target) ?? false;
  }

  watch(subject: Subject, listener: () => void): () => void {
    const watcher = { subject, listener, known: subject.standing };
    this.watchers.add(watcher);
    return () => void this.watchers.delete(watcher);
  }

  private tellWatchers(): void {
    for (const watcher of this.watchers) {
      const { standing } = watcher.subject;
      if (standing === watcher.known) continue;
      watcher.known = standing;
      watcher.listener();
    }
  }
}
