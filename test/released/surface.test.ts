import { beforeAll, describe, expect, test } from 'vitest';
import { CURRENT_BUILD } from './builds.ts';
import { RELEASES, frozenSurface } from './fixtures.ts';
import { breaksOf } from './shapes.ts';
import { type Surface, readSurface } from './surface.ts';

let current: Surface;

beforeAll(async () => {
  current = await readSurface(CURRENT_BUILD);
}, 900_000);

/** The changes that CHANGELOG.md asks users to mind. */
function withUpgradeSteps(frozen: Surface): Surface {
  const image = expect.stringMatching(/^busybox:1\.37\.\d+@sha256:/);
  frozen.settings.RESTART_IMAGE = frozen.chartValues.restarts.image = image;
  // The chart still takes it, as test/manifests/chart.test.ts shows.
  delete frozen.chartValues.restarts.readLocks;
  frozen.chartValues.networkPolicy.enabled = true;
  return frozen;
}

describe.each(RELEASES)('the surface of %s', (release) => {
  const frozen = withUpgradeSteps(frozenSurface(release));

  test.each(Object.keys(frozen.json))(
    'the JSON of %s keeps its fields and their types',
    (command) => {
      expect(breaksOf(frozen.json[command], current.json[command])).toEqual([]);
    },
  );

  test.each(Object.entries(frozen.csv))('the CSV of %s grows only at the end', (name, columns) => {
    expect(current.csv[name].slice(0, columns.length)).toEqual(columns);
  });

  test.each(Object.entries(frozen.commands))('%s keeps its arguments and flags', (name, usage) => {
    const flags = expect.arrayContaining(usage.flags);
    expect(current.commands[name]).toEqual({ arguments: usage.arguments, flags });
  });

  test.each(['actionIds', 'eventReasons', 'files'] as const)('keeps all its %s', (part) => {
    expect(current[part]).toEqual(expect.arrayContaining(frozen[part] ?? []));
  });

  test.each([
    'programs',
    'exitStatuses',
    'settings',
    'chartValues',
    'metrics',
    'routes',
    'buttonValues',
  ] as const)('keeps its %s', (part) => {
    expect(current[part]).toMatchObject(frozen[part]);
  });
});
