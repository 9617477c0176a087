import { createHmac, hkdfSync } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { TreeView } from '#tree';
import type { Caller } from '../auth/index.js';
import { ConfigWriter } from '../config/config-writer.js';
import { outdated, type PreparedEdit } from '../config/edits.js';
import type { KeyRef } from '../config/key-names.js';
import { ZnodeStore } from '../core/znode-store.js';
import { isMasked, isSecret, wasEverSecret } from '../history/concealment.js';
import { KEY_BYTES, seal } from './envelope.js';
import { Keyring } from './keyring.js';
import { Secrets } from './secrets.js';

const SEALS_PER_TURN = 200;

/** Tells a repeated request from a different one, and cannot be tested against guesses without the data key. */
const fingerprintOf = (secretKey: Buffer, { namespace, key }: KeyRef, value: Buffer): string =>
  createHmac('sha256', secretKey)
    .update(JSON.stringify([namespace, key]))
    .update(value)
    .digest('base64url');

/** Secrets' part in every change to config. Values are sealed on the member that got them, before the leader does. */
@Injectable()
export class Sealing {
  constructor(
    private readonly store: ZnodeStore,
    private readonly keyring: Keyring,
    private readonly secrets: Secrets,
    writer: ConfigWriter,
  ) {
    writer.addPreparer({
      stage: 'open',
      prepare: (namespace, edits, caller) => {
        for (const edit of edits) this.settleSecrecy({ namespace, key: edit.key }, edit, caller);
      },
      recheck: (tree, namespace, edit) => this.recheck(tree, { namespace, key: edit.key }, edit),
    });
    writer.addPreparer({
      stage: 'seal',
      prepare: (namespace, edits) => this.sealAll(namespace, edits),
      finish: (namespace, edit) => this.openIfCleared(namespace, edit),
    });
  }

  private settleSecrecy(ref: KeyRef, edit: PreparedEdit, caller: Caller): void {
    const { source, value } = edit;
    const wasSecret = this.secrets.isSecret(ref);
    const clears = edit.secret === false;
    if (wasSecret) edit.facts.wasSecret = true;
    if (wasSecret && clears) caller.require('secrets:read', { namespace: ref.namespace, name: ref.key });
    const copiesSecret = value !== null && source !== undefined && isMasked(this.store.tree, source, source.version);
    if (copiesSecret) {
      // Within its own key it stays as hidden as it was. Elsewhere, other people may be able to read it.
      const staysPut = !clears && source.namespace === ref.namespace && source.key === ref.key;
      const stored = { version: source.version, value, secret: true };
      edit.value = staysPut ? this.secrets.open(source, stored) : this.secrets.reveal(caller, source, stored);
      edit.size = edit.value.length;
    }
    if (!clears && (wasSecret || copiesSecret)) edit.secret = true;
  }

  private recheck(tree: TreeView, ref: KeyRef, { facts, secret, source }: PreparedEdit): void {
    if (isSecret(tree, ref) !== (facts.wasSecret === true)) throw outdated(`The secrecy of "${ref.key}" has changed`);
    if (source && secret === undefined && isMasked(tree, source, source.version)) {
      throw outdated(`"${source.key}", which it copies, has become secret`);
    }
  }

  private async sealAll(namespace: string, edits: readonly PreparedEdit[]): Promise<void> {
    // The repeat of a request that cleared the mark is sealed as the first was, so that their fingerprints match.
    const due = edits.filter(
      ({ key, value, secret }) =>
        value !== null && (secret || (secret === false && wasEverSecret(this.store.tree, { namespace, key }))),
    );
    if (due.length === 0) return;
    await this.keyring.ensure();
    const { dataKeys } = this.keyring;
    const fingerprintKey = Buffer.from(hkdfSync('sha256', dataKeys[0]!.bytes, '', 'fingerprint', KEY_BYTES));
    for (const [index, edit] of due.entries()) {
      if (index % SEALS_PER_TURN === SEALS_PER_TURN - 1) await nextTurn();
      const ref = { namespace, key: edit.key };
      edit.facts.fingerprint = fingerprintOf(fingerprintKey, ref, edit.value!);
      edit.value = seal(dataKeys.at(-1)!, ref, edit.value!);
      edit.size = edit.value.length;
      edit.sealed = true;
    }
  }

  /** Only now, so that a draft to clear the mark leaves nothing in the log if it is rejected. */
  private openIfCleared(namespace: string, edit: PreparedEdit): PreparedEdit {
    if (edit.secret || !edit.sealed) return edit;
    const value = this.secrets.open({ namespace, key: edit.key }, { value: edit.value, secret: true });
    return { ...edit, value, size: value.length, sealed: undefined };
  }
}
