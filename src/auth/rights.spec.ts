import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Grant } from './auth.schemas.js';
import { ZnodeRules } from './doors/znode-rules.js';
import { PERMISSIONS, ROLES, type Role } from './permissions.js';
import { Rights } from './rights.js';

const inProd = (name: string) => ({ namespace: 'prod', name });

describe('a grant', () => {
  const orders = Rights.of([{ role: 'editor', namespace: 'prod', config: 'orders' }]);

  test.each([
    ['orders', true, true],
    ['orders/db.url', true, true],
    ['orders,eu/db.url', true, true],
    ['application/log.level', true, false],
    ['application,eu/log.level', true, false],
    ['orders-admin/db.url', false, false],
    ['applications/x', false, false],
    ['billing/orders', false, false],
    ['', false, false],
  ])('on an application: %j is readable %s and writable %s', (name, read, write) => {
    expect([orders.may('config:read', inProd(name)), orders.may('config:write', inProd(name))]).toEqual([read, write]);
  });

  test('on a folder within an application covers no other layer', () => {
    const rights = Rights.of([{ role: 'viewer', config: 'orders/db/' }]);
    const names = ['orders/db/url', 'orders/db2', 'orders/db,eu/url', 'orders,eu/db/url', 'application/db/url'];
    expect(names.filter((name) => rights.may('config:read', inProd(name)))).toEqual(['orders/db/url']);
  });

  test('holds only in its namespace, and only for what it names', () => {
    expect(orders.may('config:read', { namespace: 'test', name: 'orders/x' })).toBe(false);
    expect(orders.may('config:read', { namespace: 'prod', partly: true })).toBe(true);
    expect(PERMISSIONS.filter((permission) => orders.may(permission, { partly: true }))).toEqual([
      'config:read',
      'config:write',
      'audit:read',
      'cluster:read',
    ]);
    expect(orders.may('audit:read', { namespace: 'prod' })).toBe(false);
    expect(orders.auditScopes()).toEqual([{ kind: 'config', namespace: 'prod', name: 'orders' }]);
  });

  test("of one namespace's administrator reaches no account and no znode", () => {
    const rights = Rights.of([{ role: 'administrator', namespace: 'prod' }]);
    const missing = PERMISSIONS.filter((permission) => !rights.may(permission, { partly: true }));
    expect(missing).toEqual(['znode:read', 'znode:write', 'access:manage', 'jobs:run']);
  });

  test.each([
    { config: 'orders/*' },
    { config: '/orders' },
    { config: `${'a'.repeat(1000)}//` },
    { namespace: '*' },
    { znode: 'locks' },
    { znode: '/services/orders' },
    { key: 'orders' },
  ])('that would not mean what it says is refused: %#', (limits) => {
    expect(Grant.safeParse({ role: 'viewer', ...limits }).success).toBe(false);
  });
});

test("writing a Dubbo provider's node takes both the znode grant and the service's", () => {
  const znodes: Grant = { role: 'service', znode: '/dubbo' };
  const service = (name: string, namespace = 'default'): Grant => ({ role: 'service', namespace, service: name });
  const writable = (...grants: Grant[]) => {
    const rules = new ZnodeRules(Rights.of(grants));
    const paths = ['a.B/providers/url', 'orders/providers/url', 'orders/providers', 'orders/consumers/url'];
    return [...paths, 'config/providers/key'].map((path) => Number(rules.mayWrite(`/dubbo/${path}`))).join('');
  };
  expect(writable(znodes)).toBe('00111');
  expect(writable(znodes, service('', 'prod'))).toBe('00111');
  expect(writable(znodes, service('a.B'))).toBe('10111');
  expect(writable(znodes, service(''))).toBe('11111');
  expect(writable(service(''))).toBe('00000');
});

describe('on any grants', () => {
  const SEED = { seed: 7, numRuns: 300 };
  const NAMESPACES = ['default', 'prod'];
  const KEYS = ['', 'a', 'a/b', 'a/b/c', 'a,p', 'a,p/b', 'ab', 'application', 'application,p/b'];
  const SERVICES = ['', 'a', 'ab'];
  const PATHS = ['/', '/a', '/a/b', '/ab'];
  const grant = fc.record(
    {
      role: fc.constantFrom(...(Object.keys(ROLES) as Role[])),
      namespace: fc.constantFrom(...NAMESPACES),
      config: fc.constantFrom(...KEYS),
      service: fc.constantFrom(...SERVICES),
      znode: fc.constantFrom(...PATHS),
    },
    { requiredKeys: ['role'] },
  );
  const rights = fc.array(grant, { maxLength: 3 }).map((grants) => Rights.of(grants));
  const QUESTIONS = PERMISSIONS.flatMap((permission) =>
    [undefined, ...NAMESPACES].flatMap((namespace) =>
      [...KEYS, ...PATHS].map((name) => [permission, { namespace, name }] as const),
    ),
  );
  const answers = (rights: Rights) => QUESTIONS.map(([permission, target]) => rights.may(permission, target));

  test('a scoped token may do exactly what both its owner and its scope allow', () => {
    const property = fc.property(rights, rights, (owner, scope) => {
      const [byOwner, byScope] = [answers(owner), answers(scope)];
      const both = byOwner.map((allowed, index) => allowed && byScope[index]);
      expect(answers(owner.narrowedTo(scope)).join()).toBe(both.join());
      expect(owner.exceededBy(owner.narrowedTo(scope))).toBeUndefined();
      if (!owner.exceededBy(scope)) expect(both.join()).toBe(byScope.join());
    });
    fc.assert(property, SEED);
  });

  test('the ZooKeeper port gives the answers that HTTP gives', () => {
    const property = fc.property(rights, (rights) => {
      const rules = new ZnodeRules(rights);
      const at = (root: string, name: string) => {
        const path = name ? `${root}/${name}` : root;
        return [rules.mayRead(path), rules.mayWrite(path)];
      };
      for (const namespace of NAMESPACES) {
        const published = `/zabra/namespaces/${namespace}`;
        for (const name of KEYS) {
          expect(at(`${published}/config`, name)).toEqual([rights.may('config:read', { namespace, name }), false]);
        }
        for (const name of SERVICES) {
          const target = { namespace, name };
          const root = namespace === 'default' ? '/services' : `${published}/services`;
          const expected = [rights.may('service:read', target), rights.may('service:register', target)];
          expect(at(root, name && `${name}/instance`)).toEqual(expected);
        }
      }
      for (const name of [...PATHS, '/services2', '/zabras']) {
        expect(at(name, '')).toEqual([rights.may('znode:read', { name }), rights.may('znode:write', { name })]);
      }
    });
    fc.assert(property, SEED);
  });
});
