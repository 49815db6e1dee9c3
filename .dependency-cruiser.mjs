// The layout of docs/architecture.md, as rules. Type imports count like any other.

const PURE = ['model', 'profile', 'diagnosis', 'restart', 'fleet'];
const FRONT_END = ['services', 'present', 'model'];

/** What each folder of src/ may import, besides itself. */
const MAY_IMPORT = {
  model: [],
  profile: ['model'],
  diagnosis: ['model', 'profile'],
  restart: ['model'],
  fleet: ['model', 'diagnosis'],
  services: PURE,
  // Of all but model/ and profile/ only the types, which .oxlintrc.json sees to.
  present: [...PURE, 'services'],
  adapters: [...PURE, 'services/ports'],
  slack: FRONT_END,
  cli: FRONT_END,
  http: FRONT_END,
  config: ['model'],
  demo: ['app.ts', 'config', 'model'],
};

/** The program's entry starts what app.ts wires, and the demo. */
const ENTRY = 'cli/main.ts';

const within = (paths) => `^src/(${paths.join('|')})(/|$)`;

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `${folder}-imports`,
      severity: 'error',
      from: { path: within([folder]), pathNot: within([ENTRY]) },
      to: { path: '^src/', pathNot: within([folder, ...allowed]) },
    })),
    {
      name: 'entry-imports',
      severity: 'error',
      from: { path: within([ENTRY]) },
      to: { path: '^src/', pathNot: within(['cli', ...FRONT_END, 'app.ts', 'config', 'demo']) },
    },
    {
      name: 'folder-has-a-rule',
      severity: 'error',
      from: { path: '^src/', pathNot: within([...Object.keys(MAY_IMPORT), 'app.ts', 'worker.ts']) },
      to: {},
    },
    {
      name: 'pure-does-no-io',
      severity: 'error',
      from: { path: within([...PURE, 'present']) },
      to: { dependencyTypes: ['core'], pathNot: '^(crypto|util|module)$' },
    },
    {
      name: 'no-file-cycle',
      severity: 'error',
      from: { path: '^src/' },
      to: { circular: true },
    },
    {
      name: 'no-folder-cycle',
      severity: 'error',
      scope: 'folder',
      from: { path: '^src/' },
      to: { circular: true },
    },
  ],
  options: {
    // The linter cannot use TypeScript 7, which has no API.
    parser: 'swc',
    // The demo's page runs in a browser, and its JSX is more than this parser takes.
    exclude: ['node_modules', '[.]tsx$'],
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'default'] },
  },
};
