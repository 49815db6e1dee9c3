import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The programs that some suites need, and what goes untested without each. */
export const PROGRAMS = {
  'redis-server': { names: ['redis-server', 'valkey-server'], suites: 'Redis store and replicas' },
  'redis-server-6.2': { names: ['redis-server-6.2'], suites: 'Redis 6.2' },
  chromium: { names: ['chromium', 'chromium-browser', 'google-chrome'], suites: 'demo page' },
  prometheus: { names: ['prometheus'], suites: 'Prometheus' },
  promtool: { names: ['promtool'], suites: 'Prometheus history and alert rules' },
  alertmanager: { names: ['prometheus-alertmanager', 'alertmanager'], suites: 'Alertmanager' },
  go: { names: ['go'], suites: 'comparison with go tool pprof' },
  helm: { names: ['helm'], suites: 'Helm chart' },
};

/** The program's path, or undefined. Use with `describe.skipIf`; announce-skips.ts does the rest. */
export function findProgram(program: keyof typeof PROGRAMS) {
  return findOnPath(PROGRAMS[program].names);
}

export function findOnPath(names: readonly string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}
