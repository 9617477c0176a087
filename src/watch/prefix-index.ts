/** Finds who is interested in a name, in a time that does not grow with the number of those who are not. */
export class PrefixIndex<Member> {
  private readonly byLength = new Map<number, Map<string, Set<Member>>>();

  add(prefix: string, member: Member): void {
    const groups = this.byLength.get(prefix.length) ?? new Map<string, Set<Member>>();
    this.byLength.set(prefix.length, groups.set(prefix, (groups.get(prefix) ?? new Set<Member>()).add(member)));
  }

  delete(prefix: string, member: Member): void {
    const groups = this.byLength.get(prefix.length);
    const group = groups?.get(prefix);
    group?.delete(member);
    if (group?.size === 0) groups!.delete(prefix);
    if (groups?.size === 0) this.byLength.delete(prefix.length);
  }

  /** One live set for each prefix of `name` that has members. */
  *groupsFor(name: string): Generator<ReadonlySet<Member>> {
    for (const [length, groups] of this.byLength) {
      const group = length <= name.length && groups.get(name.slice(0, length));
      if (group) yield group;
    }
  }
}
