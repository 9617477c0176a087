import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { TreeView } from '#tree';
import type { Caller, Permission } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command } from '../../core/znode-store.js';
import { AttemptRecorder } from '../../history/attempt-recorder.js';
import { ConfigWriter, digestibleEdits } from '../config-writer.js';
import type { PreparedEdit } from '../edits.js';
import { auditTargetOf, requireOnKeys } from '../key-access.js';
import { editOf } from './key-edits.js';
import { ReleaseDesk, type Amendment } from './release-desk.js';
import { requireRelease, type ReleaseRecord } from './release-records.js';
import type { ReleaseEdit, ReleasePath, ReleaseStatus } from './releases.schemas.js';

/** Permissions are checked on one edition's keys, so every command names that edition. */
interface EditionRef extends ReleasePath {
  readonly edition: number;
}

type Withdrawal = EditionRef & { readonly status: 'rejected' | 'cancelled' };

const laterEdition = ({ id, edition }: ReleaseRecord): Problem =>
  new Problem('precondition-failed', `The release ${id} is at edition ${edition}; look at it again`, { edition });

function requireOpen(tree: TreeView, ref: EditionRef): ReleaseRecord {
  const release = requireRelease(tree, ref);
  if (release.ending) throw new Problem('conflict', `The release ${ref.id} has ended: its status is ${release.status}`);
  if (release.edition !== ref.edition) throw laterEdition(release);
  return release;
}

/** What people do to drafts and scheduled releases. */
@Injectable()
export class Releases {
  private readonly revise: Command<EditionRef & Amendment, ReleaseStatus>;
  private readonly consent: Command<EditionRef, ReleaseStatus>;
  private readonly withdraw: Command<Withdrawal, ReleaseStatus>;

  constructor(
    private readonly store: ZnodeStore,
    desk: ReleaseDesk,
    private readonly writer: ConfigWriter,
    private readonly attempts: AttemptRecorder,
  ) {
    this.revise = store.command('release.edit', (transaction, amendment, origin) =>
      desk.edit(transaction, requireOpen(transaction, amendment), amendment, origin),
    );
    this.consent = store.command('release.approve', (transaction, ref, origin) =>
      desk.approve(transaction, requireOpen(transaction, ref), origin),
    );
    this.withdraw = store.command('release.end', (transaction, withdrawal, origin) =>
      desk.end(transaction, requireOpen(transaction, withdrawal), withdrawal.status, origin),
    );
  }

  async edit(path: ReleasePath, { edition, edits, canary, at }: ReleaseEdit, caller: Caller): Promise<void> {
    this.authorize(path, 'config:write', caller, edition);
    const send = async (prepared?: readonly PreparedEdit[]): Promise<void> => {
      const amendment = {
        ...path,
        edition,
        edits: prepared,
        canary,
        atMs: typeof at === 'string' ? Date.parse(at) : at,
      };
      const requestDigest = hash(
        'sha256',
        JSON.stringify({ ...amendment, edits: prepared && digestibleEdits(prepared) }),
      );
      const { result } = await this.revise(amendment, { ...caller.origin, requestDigest });
      this.requireNoFailure(path, result);
    };
    await (edits ? this.writer.withPrepared(path.namespace, edits.map(editOf), caller, send) : send());
  }

  async approve(path: ReleasePath, edition: number, caller: Caller): Promise<void> {
    const { keys } = this.authorize(path, 'config:approve', caller, edition);
    const { origin } = caller;
    const { result } = await this.consent({ ...path, edition }, origin).catch((error: unknown) => {
      if (error instanceof Problem && error.kind === 'forbidden') {
        const target = auditTargetOf(path.namespace, keys);
        const detail = `Release ${path.id}: ${error.message}`;
        this.attempts.record(origin, { action: 'release.approve', target, outcome: 'refused', detail });
      }
      throw error;
    });
    this.requireNoFailure(path, result);
  }

  async end(path: ReleasePath, status: Withdrawal['status'], caller: Caller): Promise<void> {
    const { edition } = this.authorize(path, status === 'rejected' ? 'config:approve' : 'config:write', caller);
    await this.withdraw({ ...path, edition, status }, caller.origin);
  }

  /** An earlier edition is left for the leader to refuse, since the request may be a repeat that it remembers. */
  private authorize(path: ReleasePath, permission: Permission, caller: Caller, edition = 0): ReleaseRecord {
    const release = requireRelease(this.store.tree, path);
    requireOnKeys(caller, permission, path.namespace, release.keys);
    if (edition > release.edition) throw laterEdition(release);
    return release;
  }

  /** A failure commits, so that it is on record, and only then becomes an error. */
  private requireNoFailure(path: ReleasePath, status: ReleaseStatus): void {
    if (status !== 'failed') return;
    const { cause } = requireRelease(this.store.tree, path).ending!;
    throw new Problem('conflict', `The release ${path.id} has failed, and nothing was changed. ${cause}`);
  }
}
