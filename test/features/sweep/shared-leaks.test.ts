import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openSweeper } from '../../../bench/eval/classifier.ts';
import { seededRandom } from '../../../bench/eval/random.ts';
import { syntheticCluster } from '../../../bench/eval/synthetic-cluster.ts';
import type { FleetNode } from '../../../bench/eval/synthetic-fleet.ts';
import { FIRST_SWEEP_MS, syncsOf } from '../../../bench/eval/synthetic-node.ts';
import { BUILT_IN_CATALOGUE as catalogue } from '../../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC } from '../../../src/core/diagnosis/components/kubelet.ts';
import type { ComponentBrief } from '../../../src/core/node/report.ts';
import { DAY_MS, HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { trackedOf } from '../../../src/features/nodes/rules/tracked-node.ts';
import { chooseToProfile } from '../../../src/features/sweep/rules/triage.ts';
import { memberOf, peersAmong } from '../../../src/features/sweep/rules/cluster-peers.ts';
import { scanCluster } from '../../../src/features/sweep/scan.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { judgeSeries, nodeOf, reading, texts } from '../../core/diagnosis/cases.ts';
import { healthy } from './samples.ts';

interface Pool {
  name?: string;
  label?: string;
  version?: string;
  days?: [number, number];
  pods?: (days: number) => number;
  /** MiB of RSS beyond what the pods cost, half of it heap. */
  extra?: (days: number, pods: number) => number;
  hasContexts?: boolean;
}

function pool(size: number, options: Pool = {}): FleetNode[] {
  const { name = 'node', label, version = 'v1.35.4', days = [0, 10], extra = () => 0 } = options;
  const random = seededRandom(size);
  return Array.from({ length: size }, (_, at) => {
    const age = days[0] + ((at + 0.5) / size) * (days[1] - days[0]);
    const pods = Math.round(options.pods?.(age) ?? random.between(20, 60));
    const level = random.between(0.9, 1.1);
    const extraBytes = extra(age, pods) * MIB;
    const labels: Record<string, string> = label ? { 'cloud.google.com/gke-nodepool': label } : {};
    const identity = { name: `${name}-${at}`, uid: `${name}-${at}`, ready: true, notReady: null };
    return {
      node: { ...nodeOf('16Gi'), ...identity, labels, kubeletVersion: version },
      ageMs: age * DAY_MS,
      readingAt: (atMs) =>
        reading(0, {
          atMs: FIRST_SWEEP_MS + atMs,
          processStartMs: Math.round(FIRST_SWEEP_MS - age * DAY_MS),
          pods,
          rssBytes: Math.round(level * (80 + 0.6 * pods) * MIB + extraBytes),
          liveHeapBytes: Math.round(level * (9 + 0.2 * pods) * MIB + extraBytes / 2),
          podSyncs: syncsOf(pods, age * DAY_MS),
        }),
      contextBytes: () => (options.hasContexts ? extraBytes / 2 : 0),
      availableBytes: () => (200 + ((37 * at) % size) * 100) * MIB,
    };
  });
}

async function scan(fleet: FleetNode[], maxChecks = 0) {
  const { cluster, clock } = syntheticCluster(fleet);
  const { reports } = await scanCluster(cluster, { catalogue, clock, selector: null, maxChecks });
  return reports.map(reportJson);
}

const leaking = (verdicts: readonly { node: string | null; leak: unknown }[], prefix = '') =>
  verdicts.filter(({ node, leak }) => leak && node!.startsWith(prefix)).length;

describe('with no history and no profiles', () => {
  const extra = (days: number) => 100 * days;

  test('ages show the leak, its pace, and which version has it', async () => {
    const verdicts = await scan([
      ...pool(40, { name: 'new', version: 'v1.38.1', extra }),
      ...pool(30, { name: 'old', days: [20, 40] }),
    ]);
    expect(leaking(verdicts, 'new')).toBeGreaterThanOrEqual(39);
    expect(leaking(verdicts, 'old')).toBe(0);
    const { growth, forecast, evidence } = verdicts[30];
    expect(growth!.bytesPerDay / MIB).toBeCloseTo(100, -1);
    expect(forecast).not.toBeNull();
    expect(evidence[0].text).toMatch(
      /^Kubelets on v1.38.1 gain about (49|50|51) MiB of live heap a day; those on v1.35.4 do not\./,
    );
  });

  test('so do nodes that live only hours', async () => {
    const verdicts = await scan(pool(40, { days: [0, 0.25], extra: (days) => 1000 * days }));
    expect(leaking(verdicts)).toBeGreaterThanOrEqual(36);
  });

  test.each([
    ['within hours', [5, 5.1], extra, 50],
    ['over a day', [2, 3], extra, 50],
    ['to a version that is only heavier', [2, 3], () => 250, 0],
    ['at once to one that is twice as heavy', [3, 3.1], () => 100, 0],
  ])('so does the version before, after an upgrade %s', async (_, days, extra, count) => {
    const verdicts = await scan([
      ...pool(50, { version: 'v1.38.1', days, extra }),
      ...pool(20, { name: 'old' }),
    ]);
    expect(leaking(verdicts)).toBe(count);
  });

  test('a few heavy nodes in a pool of their own are not given the leak of all others', async () => {
    const verdicts = await scan([
      ...pool(60, { label: 'web', extra }),
      ...pool(5, { name: 'system', label: 'system', days: [3, 7], extra: () => 80 }),
    ]);
    expect([leaking(verdicts, 'node') > 55, leaking(verdicts, 'system')]).toEqual([true, 0]);
  });

  test('a scan knows the room that is left on a node that it does not profile', async () => {
    const near = pool(20, { extra }).map((node) => ({ ...node, availableBytes: () => 110 * MIB }));
    const leaks = (await scan(near)).filter(({ leak }) => leak);
    expect(new Set(leaks.map(({ severity }) => severity))).toEqual(new Set(['critical']));
  });

  test('a heavy pool that does not grow is left out', async () => {
    const verdicts = await scan([
      ...pool(60, { label: 'web', extra }),
      ...pool(15, { name: 'gpu', label: 'gpu', extra: () => 200 }),
    ]);
    expect([leaking(verdicts, 'node') > 55, leaking(verdicts, 'gpu')]).toEqual([true, 0]);
  });

  const older = (label?: string): FleetNode[] =>
    [0, 1, 2].flatMap((at) =>
      pool(30, {
        name: `pool${at}`,
        label: label && `${label}-${at}`,
        days: [10 * at, 10 * at + 10],
        extra: () => 120 * at,
      }),
    );
  test.each<[string, FleetNode[]]>([
    ['older pools that are heavier', older('pool')],
    ['the same without labels', older()],
    [
      'older nodes that are fuller',
      pool(80, { pods: (days) => 10 * days, extra: (_, pods) => 1.5 * pods }),
    ],
    ['a cache', pool(80, { extra: (days) => 300 * (1 - Math.exp(-days / 2)) })],
    ['a creep of 3 MiB a day', pool(80, { days: [0, 90], extra: (days) => 3 * days })],
    ['too few nodes', pool(6, { extra })],
  ])('no leak: %s', async (_, fleet) => {
    expect(leaking(await scan(fleet))).toBe(0);
  });

  test("a node's own level readings outrank the fleet", () => {
    const fleet = pool(40, { extra });
    const members = fleet.map((each) => memberOf(KUBELET_SPEC, each.node, each.readingAt(0), null));
    const peers = peersAmong(KUBELET_SPEC, catalogue, members);
    const { node, readingAt } = fleet[20];
    const verdictAfter = (hours: number) => {
      const history = Array.from({ length: hours + 1 }, (_, hour) => readingAt(hour * HOUR_MS));
      return judgeSeries(history, { node, version: node.kubeletVersion }, { peers }).verdict;
    };
    expect([verdictAfter(0), verdictAfter(48)]).toEqual(['leak', 'healthy']);
  });
});

describe('a proof spreads', () => {
  // All of one age, as after a rollout, so that ages show nothing.
  const rollout = {
    version: 'v1.36.1',
    days: [3, 3.01],
    extra: (days, pods) => days * pods,
    hasContexts: true,
  } satisfies Pool;
  const fleet = () => [
    ...pool(60, rollout),
    ...pool(30, { name: 'patched', version: 'v1.36.1', days: [3, 3.01] }),
    ...pool(10, { name: 'other', days: [3, 3.01], extra: () => 70 }),
  ];

  test('in a scan, to the nodes with a like excess on that version', async () => {
    expect(leaking(await scan(fleet(), 2))).toBe(2);
    const verdicts = await scan(fleet(), 5);
    expect(leaking(verdicts, 'node')).toBeGreaterThanOrEqual(57);
    expect(leaking(verdicts, 'patched') + leaking(verdicts, 'other')).toBe(0);
    expect(verdicts.filter(({ leak }) => leak && !leak.unproven)).toHaveLength(5);
    const { leak, evidence } = verdicts.find((each) => each.leak?.unproven)!;
    expect(leak).toMatchObject({ id: 'pod-sync-context', site: null, upgradeTo: 'v1.36.3' });
    expect(texts(evidence)).toContain('Profiles of 5 other nodes show this leak');
  });

  test('in the sweep that finds it; the next profiles those nearest eviction, and clears a clean one', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'shared-leaks-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [heavy] = pool(1, { ...rollout, name: 'heavy', hasContexts: false, extra: () => 75 });
    const world = syntheticCluster([...fleet(), { ...heavy, availableBytes: () => 110 * MIB }]);
    const config = loadConfig({ DATA_DIR: folder, SWEEP_MAX_PROFILES: '5' });
    const sweeper = await openSweeper(world, config);
    onTestFinished(() => sweeper.close());
    const sweep = async () => {
      const briefs = (await sweeper.sweep()) as ComponentBrief[];
      world.advance();
      return briefs;
    };

    const first = await sweep();
    expect(leaking(first, 'node')).toBeGreaterThanOrEqual(57);
    const soonest = first
      .filter(({ leak }) => leak?.unproven)
      .sort((a, b) => a.evictionAtMs! - b.evictionAtMs!)
      .slice(0, 5)
      .map(({ node }) => node);
    expect(soonest[0]).toBe('heavy-0');
    await sweep();
    const third = await sweep();
    const leaks = soonest.map((name) => third.find(({ node }) => node === name)!.leak);
    expect(leaks.map((leak) => leak && !leak.unproven)).toEqual([null, true, true, true, true]);
  });
});

test('first profiles leave room for follow-ups', () => {
  const latest = { reading: reading(24), pressure: false };
  const candidate = (name: string, profiledHour: number | null) => {
    const blank = trackedOf({ name, uid: name }, null);
    const profiled = profiledHour === null ? null : { ...latest, reading: reading(profiledHour) };
    const brief = healthy(name, { verdict: 'suspect' });
    return { name, latest, tracked: { ...blank, brief, profiled } };
  };
  const candidates = Array.from({ length: 100 }, (_, at) =>
    at < 90 ? candidate('first', null) : candidate('again', 22),
  );
  const chosen = chooseToProfile(candidates, { max: 6, roundMs: HOUR_MS, isAffected: () => false });
  expect(chosen.map(({ name }) => name).join()).toBe('first,first,first,first,again,again');
});
