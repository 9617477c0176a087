import { expect, test } from '@jest/globals';
import { ByteReader, ByteWriter } from '#base';
import { Planner, Tree } from '#tree';

const OPTIONS = { skipAcl: false, extendedTypesEnabled: false, enforceQuota: false };

test.each([
  ['throws', () => JSON.parse('{')],
  ['adds more than a transaction may hold', (transaction) => transaction.note('large', 'x'.repeat(65 << 20))],
])('a session expires although a hook %s', (_how, amend) => {
  const tree = new Tree(OPTIONS);
  const warnings = [];
  const planner = new Planner(tree, { covers: () => true, amend }, (warning) => warnings.push(warning));
  const commit = (plan) => {
    const [zxid, out] = [tree.zxid + 1, new ByteWriter()];
    plan(planner.begin(zxid, 0, out));
    tree.apply(new ByteReader(out.written()), zxid, 0, null);
    planner.settle();
    return out.length;
  };
  commit(() => planner.run((tx) => tx.put('/lock', Buffer.alloc(0), { session: tx.openSession('holder', 1000) })));
  expect(tree.view.has('/lock')).toBe(true);
  expect(commit(() => planner.expireSession(1))).toBeLessThan(100);
  expect(tree.view.has('/lock')).toBe(false);
  expect(warnings).toEqual([expect.stringMatching(/without its history/)]);
});
