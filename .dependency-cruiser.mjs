// The layout of docs/architecture.md, as rules. Type imports count like any other.

const rule = (name, from, to, more = {}) => ({ name, severity: 'error', from, to, ...more });

export default {
  forbidden: [
    rule('core-imports-nothing-else', { path: '^src/core/' }, { path: '^src/(?!core/)' }),
    rule(
      'platform-knows-no-feature',
      { path: '^src/platform/' },
      { path: '^src/(?!core/|platform/)' },
    ),
    rule(
      'features-meet-at-their-indexes',
      { path: '^src/features/([^/]+)/' },
      { path: '^src/(?!core/|platform/)', pathNot: '^src/features/($1/|[^/]+/index[.]ts$)' },
    ),
    rule(
      'only-the-app-migrates',
      { path: '^src/(?!app[.]ts|migration/)' },
      { path: '^src/migration/' },
    ),
    rule('only-the-entry-starts-the-demo', { path: '^src/(?!cli/|demo/)' }, { path: '^src/demo/' }),
    rule(
      'pure-code-does-no-io',
      { path: '^src/(core|features/[^/]+/(rules|views))/' },
      { dependencyTypes: ['core'], pathNot: '^(crypto|util|module)$' },
    ),
    rule('no-file-cycle', { path: '^src/' }, { circular: true }),
    rule(
      'no-cycle-between-features',
      { path: '^src/features/[^/]+$' },
      { circular: true },
      { scope: 'folder' },
    ),
  ],
  options: {
    // The linter cannot use TypeScript 7, which has no API.
    parser: 'swc',
    // The demo's page runs in a browser, and its JSX is more than this parser takes.
    exclude: ['node_modules', '[.]tsx$'],
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'default'] },
  },
};
