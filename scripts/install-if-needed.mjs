// Lets `npm run demo` and `npm test` work straight after a clone or a pull.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes the hidden lock file last, so it dates the last complete install.
if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', {
    shell: true,
    stdio: 'inherit',
  });
  process.exit(status ?? 1);
}
