import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Injectable, Logger } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../core/problem.js';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { Settings } from '../settings/settings.js';
import { KEY_BYTES, type DataKey } from './envelope.js';
import { KEYRING_PATH, readKeyring, unwrap, wrap, writeKeyring, type WrappedKeys } from './keyring-record.js';
import { generateMasterKeyFile, readMasterKeys, type MasterKey } from './master-key-file.js';

const DATA_KEYS_MAX = 10_000;
/** A member without the right key looks at its file again this often, so mending the file takes no restart. */
const REREAD_MS = 1000;

interface Unlocked {
  readonly master: MasterKey;
  readonly keys: readonly DataKey[];
}

const summaryOf = ({ masterKey, count }: WrappedKeys): object => ({ masterKey, dataKey: count });

/** The cluster's data keys, as far as this member's master keys open them. */
@Injectable()
export class Keyring {
  private readonly logger = new Logger('secrets');
  private readonly replace: Command<WrappedKeys, void>;
  private unlocked: Unlocked | null = null;
  private refusal: { readonly problem: Problem; readonly untilMs: number } | null = null;

  constructor(
    private readonly store: ZnodeStore,
    private readonly settings: Settings,
    private readonly recorder: AuditRecorder,
  ) {
    this.replace = store.command('secrets.keyring', this.planReplace.bind(this));
    const changed = (): void => {
      this.unlocked = this.refusal = null;
      setImmediate(() => this.follow());
    };
    store.listen({ prefixes: [KEYRING_PATH], committed: changed, reset: changed });
  }

  /** Oldest first. Throws `unavailable`, with the cause, if this member cannot open them. */
  get dataKeys(): readonly DataKey[] {
    return this.unlock().keys;
  }

  /** As the file holds them now, oldest first. */
  masterKeys(): MasterKey[] {
    try {
      return readMasterKeys(this.settings.secretKeyFile);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') throw this.refuse(`cannot be used: ${message}`);
      const remedy = readKeyring(this.store.tree)
        ? 'Copy it from another member, or from where you keep it'
        : 'Make one with "openssl rand -base64 32", and give the same file to every member';
      throw this.refuse(`does not exist. ${remedy}`);
    }
  }

  /** By the file as it is now, which is what a restart would find. */
  inspect(): { masterKeys: string[]; problem: string | null } {
    const inUse = readKeyring(this.store.tree) !== undefined;
    let masterKeys: string[] = [];
    try {
      if (!inUse && this.makesOwnKey && !existsSync(this.settings.secretKeyFile)) return { masterKeys, problem: null };
      masterKeys = this.masterKeys().map(({ id }) => id);
      if (inUse) this.openRecord();
      return { masterKeys, problem: null };
    } catch (error) {
      return { masterKeys, problem: (error as Error).message };
    }
  }

  /** The first secret makes the first data key. A single server makes its master key then too. */
  async ensure(): Promise<void> {
    const { store, settings } = this;
    if (this.unlocked || readKeyring(store.tree)) return;
    await store.confirm();
    if (readKeyring(store.tree)) return;
    if (this.makesOwnKey) this.generate(settings.secretKeyFile);
    await this.replace(wrap(this.masterKeys().at(-1)!, [randomBytes(KEY_BYTES)]), SYSTEM_ORIGIN);
  }

  /** Adds a data key for the values to come, and wraps all of them with `master`, by default the present one. */
  async rotate(origin: Origin, master = this.unlock().master): Promise<void> {
    const keys = this.dataKeys.map(({ bytes }) => bytes);
    if (keys.length >= DATA_KEYS_MAX) throw new Problem('conflict', `A cluster has at most ${DATA_KEYS_MAX} data keys`);
    await this.replace(wrap(master, [...keys, randomBytes(KEY_BYTES)]), { ...origin, requestDigest: master.id });
  }

  /** Members that each made a key would each have another. */
  private get makesOwnKey(): boolean {
    return this.store.status.members.length === 1;
  }

  private planReplace(transaction: Transaction, next: WrappedKeys, origin: Origin): void {
    const before = readKeyring(transaction);
    if (before && next.count === 1) return; // Another member made the first key meanwhile.
    if (next.count !== (before?.count ?? 0) + 1) throw new Problem('conflict', 'The keys were rotated meanwhile');
    const retires = before !== undefined && before.masterKey !== next.masterKey;
    const rewrapped = retires ? transaction.zxid : (before?.rewrapped ?? 0);
    writeKeyring(transaction, { ...next, changedAtMs: transaction.timeMs, rewrapped });
    this.recorder.record(transaction, origin, {
      action: !before ? 'secret.create-key' : retires ? 'secret.rotate-master-key' : 'secret.rotate-data-key',
      target: { kind: 'cluster', namespace: null, name: 'secret-keys' },
      before: before && summaryOf(before),
      after: summaryOf(next),
    });
  }

  private generate(file: string): void {
    try {
      if (!generateMasterKeyFile(file)) return;
    } catch (error) {
      throw this.refuse(`cannot be created: ${(error as Error).message}`);
    }
    this.logger.warn(`Created the master key ${file}. Keep a copy apart from your backups: secrets are lost with it`);
  }

  /** Tells the operator of a wrong key before a client runs into it. */
  private follow(): void {
    const record = readKeyring(this.store.tree);
    if (!record) return;
    if (record.rewrapped > 0) void this.store.purgeThrough(record.rewrapped);
    try {
      this.unlock();
    } catch (error) {
      this.logger.warn((error as Error).message);
    }
  }

  private unlock(): Unlocked {
    if (this.unlocked) return this.unlocked;
    if (this.refusal && performance.now() < this.refusal.untilMs) throw this.refusal.problem;
    try {
      return (this.unlocked = this.openRecord());
    } catch (error) {
      this.refusal = { problem: error as Problem, untilMs: performance.now() + REREAD_MS };
      throw error;
    }
  }

  private openRecord(): Unlocked {
    const record = readKeyring(this.store.tree);
    if (!record) throw new Problem('conflict', 'There are no keys yet: the first secret makes them');
    const held = this.masterKeys();
    for (const master of held) {
      const keys = unwrap(master, record);
      if (keys) return { master, keys };
    }
    const ids = held.map(({ id }) => id).join(', ');
    throw this.refuse(`holds the master key ${ids}, but the cluster's is ${record.masterKey}. Add that key to it`);
  }

  private refuse(cause: string): Problem {
    const { replica, secretKeyFile } = this.settings;
    return new Problem(
      'unavailable',
      `Member ${replica.id} refuses secrets: its secretKeyFile ${secretKeyFile} ${cause}.`,
    );
  }
}
