// The part of the build that tsc does not do.
import { chmodSync } from 'node:fs';
import { build } from 'esbuild';

chmodSync('dist/cli/main.js', 0o755);

await build({
  entryPoints: ['main.tsx', 'index.html', 'logo.svg'].map((name) => `src/demo/page/${name}`),
  outdir: 'dist/demo/page',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  logLevel: 'warning',
});
