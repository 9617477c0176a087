import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import type { Transaction } from '#tree';
import { DEFAULT_NAMESPACE, putNamespace } from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { Settings } from '../settings/settings.js';
import { Accounts } from './accounts.js';
import { AccountAdmin, ADMINISTRATOR } from './admin/account-admin.js';
import { Tokens } from './admin/tokens.js';
import { clusterTarget } from './audit-terms.js';
import type { Grant, RecoveredLogin } from './auth.schemas.js';
import { CLUSTER_ID_PATH, clusterIdOf } from './cluster-id.js';
import { writePrivateFile } from './private-file.js';
import { accounts, ANONYMOUS, FIRST_ADMINISTRATOR, newAccount } from './records.js';
import { createClusterKey, fingerprintOf } from './secrets.js';
import { generatePassword } from './sign-in/password-hash.js';

const FIRST_TOKEN_NAME = 'bootstrap';
const RETRY_MS = 200;

const ANONYMOUS_GRANTS: Grant[] = [
  { role: 'service', znode: '/' },
  { role: 'service', namespace: DEFAULT_NAMESPACE, service: '' },
  { role: 'viewer', namespace: DEFAULT_NAMESPACE, config: '' },
];

type FirstLogin = ReturnType<typeof generatePassword>;

interface Founding {
  readonly passwordHash: string;
  readonly adminToken: string | null;
}

/**
 * Creates the cluster on the first leader. That member keeps the generated password in a private file from before the
 * transaction until it has been printed, so that no crash in between loses it.
 */
@Injectable()
export class Bootstrap implements OnModuleDestroy {
  private readonly logger = new Logger('bootstrap');
  private readonly found: Command<Founding, void>;
  private readonly loginFile: string;
  private readonly created: Promise<void>;
  private founding: Promise<void> | null = null;
  private stopped = false;

  constructor(
    private readonly store: ZnodeStore,
    private readonly settings: Settings,
    private readonly audit: AuditRecorder,
    private readonly directory: Accounts,
    private readonly admin: AccountAdmin,
    private readonly tokens: Tokens,
  ) {
    this.loginFile = join(settings.dataDir, 'first-login.json');
    this.found = store.command('access.bootstrap', (transaction, input: Founding, origin) => {
      if (clusterIdOf(transaction) === null) this.createCluster(transaction, input, origin);
    });
    this.created = new Promise((resolve, reject) => {
      const check = (): void => void (this.exists() && resolve());
      store.listen({ prefixes: [CLUSTER_ID_PATH], committed: check, reset: check });
      store.onStatus(() => {
        if (this.founding || !this.mustFound()) return;
        this.founding = this.foundWhileLeading()
          .catch(reject)
          .finally(() => (this.founding = null));
      });
    });
  }

  onModuleDestroy(): void {
    this.stopped = true;
  }

  /** Resolves once this member knows the cluster: with the first login if this member has yet to print it. */
  async ready(): Promise<RecoveredLogin | null> {
    await this.created;
    await this.founding;
    const { adminToken } = this.settings;
    if (adminToken !== null && !this.directory.authenticate(adminToken)) {
      this.logger.warn('adminToken is not a valid token here: it counts only on the member that creates the cluster');
    }
    const login = await this.readLogin();
    if (login && login.passwordHash === accounts.get(this.store.tree, FIRST_ADMINISTRATOR)?.passwordHash) {
      return { username: FIRST_ADMINISTRATOR, password: login.password };
    }
    // Another leader created the cluster first, or the password has been changed since.
    await this.shown();
    return null;
  }

  /** Call it once the login is printed. */
  shown(): Promise<void> {
    return rm(this.loginFile, { force: true });
  }

  private exists(): boolean {
    return clusterIdOf(this.store.tree) !== null;
  }

  private mustFound(): boolean {
    return !this.stopped && this.store.status.role === 'leader' && !this.exists();
  }

  private async foundWhileLeading(): Promise<void> {
    // An earlier attempt may yet commit, so its password is kept.
    const login = (await this.readLogin()) ?? generatePassword();
    await writePrivateFile(this.loginFile, { format: 1, ...login });
    while (this.mustFound()) {
      try {
        await this.found({ passwordHash: login.passwordHash, adminToken: this.settings.adminToken }, SYSTEM_ORIGIN);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        this.logger.warn(`Cannot create the cluster yet: ${error.message}`);
        await delay(RETRY_MS);
      }
    }
  }

  private async readLogin(): Promise<FirstLogin | null> {
    try {
      return JSON.parse(await readFile(this.loginFile, 'utf8')) as FirstLogin;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
      throw error;
    }
  }

  private createCluster(transaction: Transaction, { passwordHash, adminToken }: Founding, origin: Origin): void {
    const clusterId = randomUUID();
    transaction.put(CLUSTER_ID_PATH, Buffer.from(clusterId));
    putNamespace(transaction, DEFAULT_NAMESPACE, '');
    createClusterKey(transaction);
    const after = { clusterId, namespace: DEFAULT_NAMESPACE };
    this.audit.record(transaction, origin, { action: 'cluster.create', target: clusterTarget(clusterId), after });

    const admin = { ...newAccount(FIRST_ADMINISTRATOR, 'local'), grants: [ADMINISTRATOR], passwordHash };
    this.admin.store(transaction, origin, admin);
    const anonymous = newAccount(ANONYMOUS, 'anonymous');
    const description = 'ZooKeeper and DNS clients in trustedNetworks';
    this.admin.store(transaction, origin, { ...anonymous, grants: ANONYMOUS_GRANTS, description });
    if (adminToken === null) return;
    const token = { account: admin.name, tokenName: FIRST_TOKEN_NAME, scope: null, expiresAtMs: null };
    this.tokens.store(transaction, origin, { ...token, ...fingerprintOf(transaction, adminToken) });
  }
}
