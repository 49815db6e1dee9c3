import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/**
 * The lab's leak takes minutes to grow, and two files each end it with a restart. So the others run
 * before and between them.
 */
const LAB_ORDER = ['chart', 'prometheus', 'restart-runtime', 'leak', '*', 'standing'];

class AroundTheLeak extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => {
      const name = /e2e\/([\w-]+)\.test\.ts$/.exec(moduleId)?.[1] ?? '*';
      return LAB_ORDER.indexOf(LAB_ORDER.includes(name) ? name : '*');
    };
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

/** The build trims the client library, so the tests must run what is left of it. */
const asBuilt = {
  alias: [
    {
      find: /^.*\/client-library\.ts$/,
      replacement: resolve('dist/platform/kube/client-library.js'),
    },
  ],
  server: { deps: { external: [/\/dist\//] } },
};

/** These only compute, so a busy machine cannot fail them. `.ci/run` has them use the lab's waits. */
const COMPUTING = [
  'test/core/**/*.test.ts',
  'test/features/restarts/rules/model*.test.ts',
  'test/cli/long-series.test.ts',
  'test/released/surface.test.ts',
];
const PARTS = {
  computing: { include: COMPUTING, maxWorkers: 1, testTimeout: 900_000, hookTimeout: 900_000 },
  rest: { exclude: ['test/e2e/**', ...COMPUTING] },
};

export default defineConfig({
  test: {
    sequence: { sequencer: AroundTheLeak },
    projects: [
      {
        test: {
          ...asBuilt,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**'],
          globalSetup: 'test/support/announce-skips.ts',
          // Most tests wait on timers and other processes, so even two cores serve three at a time.
          maxWorkers: Math.max(3, availableParallelism() - 1),
          // To load the bot and warm up its code costs seconds, so a worker does that once for all its
          // files. A test must leave the process as it found it.
          isolate: false,
          // Deadlines only catch a hang: no test asserts on speed.
          testTimeout: 90_000,
          hookTimeout: 90_000,
          expect: { poll: { timeout: 30_000, interval: 50 } },
          ...PARTS[process.env.TEST_PART as keyof typeof PARTS],
        },
      },
      {
        test: {
          ...asBuilt,
          name: 'cluster',
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: 'test/e2e/setup.ts',
          // The files share one cluster, and restart its kubelets.
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 600_000,
          expect: { poll: { timeout: 120_000, interval: 250 } },
        },
      },
    ],
  },
});
