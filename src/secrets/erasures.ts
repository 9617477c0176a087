import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { noSuchKey, requireKeyName, type KeyRef } from '../config/key-names.js';
import { latestVersion, liveRecord } from '../config/key-records.js';
import { ReleaseDesk } from '../config/releases/release-desk.js';
import { allOpenReleases, heldProposal, requireRelease, type HeldEdit } from '../config/releases/release-records.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { isErased, isSecret, markErased } from '../history/concealment.js';
import { showRanges, without, type Range } from '../history/ranges.js';
import { MemberReports } from './member-reports.js';
import type { Erased, ErasureQuery } from './secrets.schemas.js';

const WAIT_MS = 10_000;

type Request = KeyRef & Pick<ErasureQuery, 'version'>;

function versionsOf(tree: TreeView, request: Request): Range[] {
  const { key, version } = request;
  const latest = latestVersion(tree, request);
  if (latest === 0) throw noSuchKey(request);
  if (version !== 'earlier' && version > latest) {
    throw new Problem('not-found', `Version ${version} of "${key}" does not exist; the latest is ${latest}`);
  }
  const live = liveRecord(tree, request);
  const inUse = [live, live?.canary].flatMap((one) => (one ? { first: one.version, last: one.version } : []));
  const versions = without(
    version === 'earlier' ? { first: 1, last: latest } : { first: version, last: version },
    inUse,
  );
  if (versions.length > 0) return versions;
  throw new Problem('conflict', `A live version of "${key}" cannot be erased. Replace or delete it first`);
}

/** Erases the values of config versions for good. Their audit entries stay, and so the chain stays whole. */
@Injectable()
export class Erasures {
  private readonly commit: Command<Request, void>;

  constructor(
    store: ZnodeStore,
    private readonly recorder: AuditRecorder,
    private readonly releases: ReleaseDesk,
    private readonly reports: MemberReports,
  ) {
    this.commit = store.command('secrets.erase', this.plan.bind(this), { essential: true });
  }

  async erase(request: Request, origin: Origin): Promise<Erased> {
    requireKeyName(request.key);
    const { revision } = await this.commit(request, origin);
    const pending = (await this.reports.all(WAIT_MS)).filter(({ erased }) => !erased).map(({ id }) => id);
    return { revision: String(revision), pending };
  }

  private plan(transaction: Transaction, request: Request, origin: Origin): void {
    const versions = versionsOf(transaction, request);
    markErased(transaction, request, versions);
    this.recorder.record(transaction, origin, {
      action: 'secret.erase',
      target: { kind: 'config', namespace: request.namespace, name: request.key },
      detail: `Versions: ${showRanges(versions)}`,
    });
    this.endOpenReleases(transaction, request, origin);
  }

  /** They would keep a copy of an erased version, or a value from before the key was marked, in the tree. */
  private endOpenReleases(transaction: Transaction, { namespace, key }: KeyRef, origin: Origin): void {
    const isMarked = isSecret(transaction, { namespace, key });
    for (const ref of allOpenReleases(transaction)) {
      const held = heldProposal(transaction, ref)!;
      const holdsCopy = (edit: HeldEdit): boolean =>
        edit.source?.namespace === namespace &&
        edit.source.key === key &&
        isErased(transaction, edit.source, edit.source.version);
      const holdsOpenValue = (edit: HeldEdit): boolean =>
        isMarked && ref.namespace === namespace && edit.key === key && !edit.sealed && edit.span !== null;
      if (!('edits' in held) || !held.edits.some((edit) => holdsCopy(edit) || holdsOpenValue(edit))) continue;
      this.releases.end(
        transaction,
        requireRelease(transaction, ref),
        'failed',
        origin,
        `Values of "${key}" were erased`,
      );
    }
  }
}
