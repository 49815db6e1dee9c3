import { describe, expect, test } from 'vitest';
import { compareFolder, findPprof } from '../../../bench/compare-pprof.ts';
import { top } from '../../../src/core/profile/top.ts';
import { findProgram } from '../../support/programs.ts';
import { problemFrom, profileOf, recording } from './build.ts';

const profile = profileOf(
  ['inuse_objects', 'inuse_space'],
  [
    [['walk', 'walk', 'main'], 1, 100],
    [['read', 'walk', 'main'], 2, 30],
  ],
);

test('a recursive function counts once a sample', () => {
  expect(top(profile)).toEqual({
    total: 130,
    rows: [
      { name: 'walk', flat: 100, cum: 130 },
      { name: 'read', flat: 30, cum: 30 },
      { name: 'main', flat: 0, cum: 130 },
    ],
  });
});

test('a sample type is chosen by name or position, and a wrong one lists the choices', () => {
  expect(top(profile, { sampleIndex: 'inuse_objects' }).total).toBe(3);
  expect(top(profile, { sampleIndex: '0' }).total).toBe(3);
  expect(problemFrom(() => top(profile, { sampleIndex: 'cpu' }))?.next).toContain('inuse_space');
});

test('a base is subtracted, and one of another kind is refused', () => {
  const base = profileOf(['inuse_space'], [[['read', 'walk', 'main'], 50]]);
  const { total, rows } = top(profile, { base });
  expect(total).toBe(120);
  expect(rows).toContainEqual({ name: 'read', flat: -20, cum: -20 });
  expect(problemFrom(() => top(profile, { base: profileOf(['goroutine'], []) }))?.code).toBe(
    'base-mismatch',
  );
});

test('frames that the profile asks to hide give their weight to their caller', () => {
  const { rows } = top({ ...profile, hiddenFrames: { drop: 'read|main', keep: '' } });
  expect(rows).toEqual([
    { name: 'walk', flat: 130, cum: 130 },
    { name: 'main', flat: 0, cum: 130 },
  ]);
});

const go = findProgram('go');

describe.skipIf(!go)('go tool pprof', () => {
  // The deadline allows for Go building pprof on its first use.
  test.each(['context-leak', 'formats'])('agrees on %s', { timeout: 400_000 }, (folder) => {
    const { tables, differences } = compareFolder(recording(folder), findPprof(go));
    expect(differences).toEqual([]);
    expect(tables).toBeGreaterThanOrEqual(5);
  });
});
