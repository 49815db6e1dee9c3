// The part of the build that tsc does not do.
import { chmodSync } from 'node:fs';

chmodSync('dist/cli/main.js', 0o755);
