// Builds src/platform/kube/client-library.ts, which says why.
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const LIBRARY = dirname(fileURLToPath(import.meta.resolve('@kubernetes/client-node')));

const leaveOutUnused = {
  name: 'leave-out-unused',
  setup(bundler) {
    // Each generated model sets its own static fields, which esbuild takes for a side effect.
    bundler.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.startsWith(LIBRARY)
        ? { path: resolve(resolveDir, path), sideEffects: false }
        : undefined,
    );
    // The bot sends its own requests, and node-fetch would print a deprecation warning at each start.
    bundler.onLoad({ filter: /[/\\]node-fetch[/\\]/ }, () => ({
      contents:
        'export const { Headers, AbortError, FetchError } = globalThis; export default fetch;',
    }));
  },
};

await build({
  entryPoints: ['src/platform/kube/client-library.ts'],
  outdir: 'dist/platform/kube',
  bundle: true,
  platform: 'node',
  format: 'esm',
  plugins: [leaveOutUnused],
  // Some of the library's own dependencies are CommonJS.
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  logLevel: 'warning',
});
