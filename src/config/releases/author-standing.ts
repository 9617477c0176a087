import type { TreeView } from '#tree';
import { rightsOf } from '../../auth/persons.js';
import { Problem } from '../../core/problem.js';
import { isMasked } from '../../history/concealment.js';
import type { PreparedEdit, Proposal } from '../edits.js';
import { mayOnKeys } from '../key-access.js';
import type { KeyRef } from '../key-names.js';
import type { ReleaseRecord } from './release-records.js';

/** The secret that an edit would open, or carry to another key. */
function exposedBy(tree: TreeView, namespace: string, { key, secret, facts, source }: PreparedEdit): KeyRef[] {
  const cleared = secret === false && facts.wasSecret === true ? [{ namespace, key }] : [];
  const staysPut = source?.namespace === namespace && source.key === key && secret !== false;
  return source && !staysPut && isMasked(tree, source, source.version) ? [...cleared, source] : cleared;
}

/** A held release runs in its author's name, so the author must still be allowed to make the change. */
export function requireAuthorStanding(tree: TreeView, release: ReleaseRecord, proposal: Proposal): void {
  const { author, namespace, keys } = release;
  const rights = rightsOf(tree, author.actor);
  if (!rights || !mayOnKeys(rights, keys.length > 0 ? 'config:write' : 'namespaces:manage', namespace, keys)) {
    throw new Problem('forbidden', `Its author, "${author.actor}", may no longer make this change`);
  }
  const exposed = 'edits' in proposal ? proposal.edits.flatMap((edit) => exposedBy(tree, namespace, edit)) : [];
  const hidden = exposed.find((ref) => !rights.may('secrets:read', { namespace: ref.namespace, name: ref.key }));
  if (hidden)
    throw new Problem('forbidden', `"${author.actor}" may not read the secret "${hidden.key}", which it shows`);
}
