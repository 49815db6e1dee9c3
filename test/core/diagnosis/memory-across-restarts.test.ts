import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { readSnapshots } from '../../support/snapshots.ts';
import { GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import {
  START_MS,
  course,
  goroutinesOf,
  heapOf,
  judge,
  nodeOf,
  reading,
  snapshotOf,
} from './cases.ts';

const recorded = (name: string) =>
  readSnapshots(fileURLToPath(new URL(`../../../recordings/${name}`, import.meta.url)));
const memory = (availableBytes: number) => ({
  availableBytes,
  workingSetBytes: null,
  pods: [],
  system: [],
});

describe('after a restart', () => {
  const RESTART_HOUR = 48;
  const leaking = Array.from({ length: RESTART_HOUR }, (_, hour) =>
    snapshotOf({
      version: 'v1.36.1',
      memory: memory(2 * GIB - 10 * hour * MIB),
      reading: reading(hour, {
        rssBytes: (92 + 10 * hour) * MIB,
        liveHeapBytes: 13 * MIB + hour * 5 * MIB,
        podSyncs: hour * 10_000,
      }),
    }),
  );
  const fresh = (hours: number, version = 'v1.36.1') =>
    snapshotOf({
      version,
      reading: reading(RESTART_HOUR + hours, { processStartMs: START_MS + RESTART_HOUR * HOUR_MS }),
    });

  test('the same binary is not green, and the next restart is foreseen', async () => {
    const last = (await course([...leaking, fresh(0.02)])).at(-1);
    expect(last).toMatchObject({
      verdict: 'healthy',
      previousLeak: { id: 'pod-sync-context', endedAt: '2026-06-03T00:00:00Z' },
    });
    expect(last.previousLeak.bytesPerDay / MIB).toBeCloseTo(240, -1);
    expect(last.headline).toMatch(/^🟡 .*its leak may come back/);
    expect(last.advice[0].text).toMatch(/nothing shows that to be fixed.*within 7 days.*v1.36.3/);
  });

  test('the doubt ends with an upgrade to the fix, a rollback, or time', async () => {
    for (const version of ['v1.36.3', 'v1.35.4']) {
      expect((await course([...leaking, fresh(0.02, version)])).at(-1).headline).toMatch(/^🟢/);
    }
    const later = await course([
      ...leaking,
      ...[0.02, 12, 24, 48, 100].map((hours) => fresh(hours)),
    ]);
    expect([later.at(-4).previousLeak !== null, later.at(-1).previousLeak]).toEqual([true, null]);
  });

  test('a leak that is back within minutes is one that no restart helps', async () => {
    const stuck = (hours: number, count: number, processStartMs = START_MS) =>
      snapshotOf({
        reading: reading(hours, { goroutines: 265 + count, processStartMs }),
        goroutines: goroutinesOf([['net/http.(*http2serverConn).serve'], count]),
      });
    const restartMs = START_MS + 10 * HOUR_MS;
    const after = async (minutes: number) =>
      (
        await course([
          stuck(10, 3000),
          stuck(10 + (minutes * MINUTE_MS) / HOUR_MS, 2800, restartMs + 5000),
        ])
      ).at(-1);
    const soon = await after(2);
    expect(soon.leak).toMatchObject({ id: 'http2-idle-conns', restartHelps: false });
    expect(soon.advice[0].text).toMatch(/^Find the client.*back within minutes/);
    expect((await after(540)).leak.restartHelps).toBe(true);
  });
});

test('proof of one fix spares the upgrade for that bug, and for no other', async () => {
  const upgradeOf = async (version: string) =>
    (await course([snapshotOf({ version, reading: reading(500), heap: heapOf() })]))[0];
  expect(await upgradeOf('v1.36.1')).toMatchObject({
    fix: { status: 'verified' },
    upgradeTo: null,
  });
  expect(await upgradeOf('v1.30.0')).toMatchObject({
    fix: { status: 'verified' },
    upgradeTo: expect.any(String),
  });
});

describe('urgency without proof', () => {
  const large = (gib: number, availableBytes: number, capacity: string) =>
    judge({
      reading: reading(240, { rssBytes: gib * GIB }),
      memory: memory(availableBytes),
      node: nodeOf(capacity),
    });

  test('a kubelet that has most of its node is to be profiled and restarted now', () => {
    expect(large(950, GIB, '1007Gi')).toMatchObject({
      verdict: 'suspect',
      severity: 'critical',
      advice: [
        {
          code: 'restart-now',
          text: expect.stringMatching(/capture node-1.*restart the kubelet now/),
        },
      ],
    });
  });

  test('a suspect gets a forecast, and the severity that it implies', () => {
    const [near, far] = [large(2, 250 * MIB, '16Gi'), large(2, 8 * GIB, '16Gi')];
    expect([near.severity, far.severity, far.advice[0].code]).toEqual(['critical', 'low', 'watch']);
    expect(far.forecast.earliestSeconds).toBeGreaterThan(near.forecast.latestSeconds);
  });
});

describe('on real kubelets', () => {
  test.each([
    ['held-attach-streams', /holds 721 attach streams/, 'pods/attach'],
    ['held-log-streams', /holds 696 log streams/, 'pods/log'],
  ])('%s are put down to a client, under one name', async (name, summary, subresource) => {
    const answers = await course(await recorded(name));
    expect(answers.at(-1)).toMatchObject({
      verdict: 'leak',
      summary: expect.stringMatching(summary),
      advice: [{ text: expect.stringContaining(subresource) }],
    });
    expect(new Set(answers.flatMap(({ leak }) => leak?.site ?? [])).size).toBe(1);
  });

  test('empty cgroups get their cure first, and no restart', async () => {
    expect((await course(await recorded('empty-cgroups'))).at(-1)).toMatchObject({
      leak: { id: 'cadvisor-housekeeping', restartHelps: false },
      advice: [{ code: 'cure' }, {}],
    });
  });
});
