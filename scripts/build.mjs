// Builds dist/. Loading a bundle takes half the CPU that a thousand modules do, and 25 MiB less.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const PROGRAMS = ['cli/main', 'worker'];
/** What the tests and the benchmark reach into, so that they too run the code as it is built. */
const PARTS = [
  'app',
  'demo/cluster/replay-cluster',
  'platform/config/config',
  'platform/kube/client-library',
  'platform/system/clock',
  'platform/system/log',
];

const CLIENT_LIBRARY = dirname(fileURLToPath(import.meta.resolve('@kubernetes/client-node')));

/** The library's kubeconfig code imports every API's generated client: 50 MiB and a second of CPU. */
const onlyKubeconfig = {
  name: 'only-kubeconfig',
  setup(bundler) {
    // Each generated model sets its own static fields, which esbuild takes for a side effect.
    bundler.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.startsWith(CLIENT_LIBRARY)
        ? { path: resolve(resolveDir, path), sideEffects: false }
        : undefined,
    );
    // The bot sends its own requests, and node-fetch would print a deprecation warning at each start.
    bundler.onLoad({ filter: /[/\\]node-fetch[/\\]/ }, () => ({
      contents: 'export let Headers, AbortError, FetchError; export default undefined;',
    }));
  },
};

/** An `import` of one of Node's modules runs all its lazy getters. Those of `node:http` load a second undici. */
const requireBuiltIns = {
  name: 'require-built-ins',
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path)
        ? { path, namespace: 'built-in', sideEffects: false }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const common = { bundle: true, format: 'esm', metafile: true, logLevel: 'warning' };
const builds = await Promise.all([
  build({
    ...common,
    entryPoints: [...PROGRAMS, ...PARTS].map((name) => `src/${name}.ts`),
    outdir: 'dist',
    platform: 'node',
    target: 'node20',
    // Each `import()` starts a chunk. They must lie as deep as platform/system/package-root.ts.
    splitting: true,
    chunkNames: 'lib/chunks/[name]-[hash]',
    // V8 keeps all source text in memory. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    // Read only under `node --enable-source-maps`.
    sourcemap: true,
    sourcesContent: false,
    legalComments: 'none',
    // Native code.
    external: ['libsql', '@resvg/resvg-js'],
    plugins: [onlyKubeconfig, requireBuiltIns],
    // For the libraries that are CommonJS.
    banner: {
      js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);",
    },
  }),
  build({
    ...common,
    entryPoints: ['main.tsx', 'index.html', 'logo.svg'].map((name) => `src/demo/page/${name}`),
    outdir: 'dist/demo/page',
    loader: { '.html': 'copy', '.svg': 'copy' },
    minify: true,
  }),
]);

const packages = builds
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .flatMap((input) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
writeFileSync('dist/LICENSES.txt', [...new Set(packages)].sort().map(licenceOf).join('\n\n'));

function licenceOf(folder) {
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
}
