/** Each library, with the only libraries it may import. */
const LAYERS = {
  base: [],
  protocol: ['base'],
  tree: ['base', 'protocol'],
  zab: ['base'],
  storage: ['base'],
  replica: ['base', 'protocol', 'tree', 'zab', 'storage'],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([lib, allowed]) =>
      forbid(`layer-${lib}`, { path: `^libs/${lib}/` }, { path: `^libs/(?!(${[lib, ...allowed].join('|')})/)` }),
    ),
    forbid('libs-know-no-application', { path: '^libs/' }, { path: '^src/|node_modules/@nestjs/' }),
    forbid(
      'consensus-does-no-io',
      { path: '^libs/(zab|tree|storage|replica)/' },
      { dependencyTypes: ['core'], path: '^(node:)?(fs|net|tls|dns|timers|perf_hooks|worker_threads)(/|$)' },
    ),
    forbid(
      'features-know-no-zab',
      { path: '^src/(?!core/|settings/|import/)' },
      { path: '^libs/(zab|storage|replica)/' },
    ),
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['source', 'import', 'node', 'default'] },
  },
};
