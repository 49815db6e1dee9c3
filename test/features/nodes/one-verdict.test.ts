import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { kubeletOf } from '../../../src/core/node/report.ts';
import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { APPROVER, CHANNEL } from '../../../src/demo/slack/cast.ts';
import { analyzeSeries } from '../../../src/features/analyze/analyze.ts';
import { capture } from '../../../src/features/analyze/capture-cli.ts';
import { readSnapshots } from '../../support/snapshots.ts';
import { scanCluster } from '../../../src/features/sweep/scan.ts';
import { HEALTHY, LEAKING } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { kubeletOn } from '../../support/stores.ts';
import { times } from '../sweep/samples.ts';
import { demoBot } from './every-view.ts';

const PERSON = { kind: 'person', userId: APPROVER, channelId: CHANNEL } as const;

/** What must not depend on the way to the verdict. */
const gistOf = ({ components: [{ verdict, severity, leak }] }) => ({
  verdict,
  severity,
  leak: leak && { id: leak.id, site: leak.site, upgradeTo: leak.upgradeTo },
});

const anyNode = fc.record({
  recording: fc.constantFrom('context-leak', 'healthy-busy', 'healthy-filling', 'held-log-streams'),
  snapshot: fc.integer({ min: 0, max: 3 }),
  version: fc.constantFrom('v1.34.3', 'v1.36.1', 'v1.36.3', 'v1.34.3+k3s1'),
  capacityBytes: fc.constantFrom(600 * MIB, GIB, 16 * GIB),
  memoryPressure: fc.boolean(),
  metrics: fc.record(
    {
      process_resident_memory_bytes: fc.integer({ min: 80 * MIB, max: 2 * GIB - 1 }),
      go_goroutines: fc.integer({ min: 100, max: 9000 }),
    },
    { requiredKeys: [] },
  ),
});

/** One node over time: at each step its profiles answer, fail, or the whole kubelet is down. */
const anyLife = fc.tuple(
  anyNode,
  fc.array(fc.constantFrom(null, null, 'profiling-off', 'down'), { minLength: 1, maxLength: 3 }),
);

test('a check, a sweep, scan and analyze give the same measurements the same verdict', async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(anyLife, async ([node, failures]) => {
      const spec = { ...node, name: 'a', processStartMs: Date.now() - 3 * DAY_MS };
      const [checked, swept] = [await testFleet([spec]), await testFleet([spec])];
      const folder = mkdtempSync(join(tmpdir(), 'one-verdict-'));
      onTestFinished(() => rmSync(folder, { recursive: true }));

      for (const [step, failure] of failures.entries()) {
        for (const { replay } of [checked, swept]) replay.changeNode('a', { failure });
        checked.clock.atMs += 2 * DAY_MS;
        const { report } = (await checked.checks.check(PERSON, 'a')).checked!;
        seen.add(kubeletOf(report).verdict);

        // Two days on, every node is due for profiles again.
        await swept.sweep(2 * DAY_MS);
        const listed = async ({ nodes }) =>
          gistOf((await nodes.tracked(kubeletOn('prod', 'a'))).brief);
        expect(await listed(swept)).toEqual(await listed(checked));
        if (failure !== 'down') {
          expect(await listed(swept)).toEqual(gistOf(report));
          await capture({ ...checked }, 'a', folder);
          const analyzed = await analyzeSeries(await readSnapshots(folder), checked.catalogue);
          expect(gistOf(analyzed.report)).toEqual(gistOf(report));
        }
        // A scan remembers nothing, so it has the same measurements only the first time.
        if (step > 0) continue;
        const scanned = await scanCluster(checked.cluster, {
          ...checked,
          selector: null,
          maxChecks: 1,
        });
        expect(scanned.reports.map(gistOf)).toEqual([gistOf(report)]);
      }
    }),
    { seed: 11, numRuns: 30, endOnFailure: true },
  );
  expect([...seen].toSorted()).toEqual(['healthy', 'leak', 'suspect', 'unknown']);
}, 300_000);

test('with profiling failing, a check still knows what a sweep proved, and says how old that is', async () => {
  const { sweep, replay, checks, clock } = await testFleet([LEAKING]);
  await sweep();
  replay.changeNode('node-1', { failure: 'profiling-off' });
  clock.atMs += 12 * MINUTE_MS;
  const { leak, evidence } = reportJson((await checks.check(PERSON, 'node-1')).checked!.report);
  expect(leak).toMatchObject({ id: 'pod-sync-context', upgradeTo: 'v1.36.3' });
  expect(evidence[0].text).toMatch(/taken 12 minutes ago, showed it: \d+ MiB in `podWorkers/);

  replay.changeNode('node-1', { failure: 'down' });
  clock.atMs += 3 * HOUR_MS;
  const silent = reportJson((await checks.check(PERSON, 'node-1')).checked!.report);
  expect(silent.verdict).toBe('unknown');
  expect(silent.evidence[0].text).toContain('leaking when it last answered, 3 hours ago');

  const restarted = { recording: 'context-leak-restarted', processStartMs: clock.atMs } as const;
  replay.changeNode('node-1', { ...restarted, failure: 'profiling-off' });
  expect((await checks.check(PERSON, 'node-1')).checked!.report.components[0].verdict).toBe(
    'healthy',
  );
});

test('what a check proves is in the list, the metrics and an alert at once, and stays', async () => {
  const fleet = await testFleet([LEAKING, HEALTHY], { SWEEP_MAX_PROFILES: '0' });
  expect((await fleet.sweep()).counts.leak).toBe(0);
  await fleet.checks.check(PERSON, 'node-1');
  await fleet.runNudged();
  expect(fleet.said()).toEqual([expect.stringContaining('node-1 on v1.36.1 has a leak')]);
  expect((await fleet.tables.sweeps.get('prod'))!.counts.leak).toBe(1);
  const all = await fleet.fleet.overview(PERSON, { cluster: null, selector: null });
  expect(all.digest.counts).toMatchObject({ leak: 1, healthy: 1 });
  expect((await fleet.sweep()).counts.leak).toBe(1);
  expect(fleet.said()).toHaveLength(1);
});

test('a sweep that ends after a check does not overwrite what the check proved', async () => {
  const fleet = await testFleet([LEAKING, ...times(60, (name) => ({ name }), 'other')], {
    SWEEP_MAX_PROFILES: '1',
  });
  fleet.replay.changeNode('node-1', { failure: 'profiling-off' });
  await fleet.sweep();
  fleet.replay.changeNode('node-1', { failure: null });
  // The next sweep is held at another node's profile, with node-1 judged by its metrics alone.
  const checkIsDone = new AbortController();
  const until = once(checkIsDone.signal, 'abort');
  fleet.replay.fail({ match: /other-\d+\/proxy\/debug\/pprof\/heap/, until });
  const sweeping = fleet.sweep();
  await expect.poll(() => fleet.asked('/heap')).toHaveLength(2);
  await fleet.checks.check(PERSON, 'node-1');
  checkIsDone.abort();
  expect((await sweeping).unhealthy).toMatchObject([{ node: 'node-1', verdict: 'leak' }]);
  await fleet.sweep();
  const timeline = await (await fleet.timeline.reader('prod'))('node-1');
  expect(timeline.filter(({ event }) => event === 'proven')).toHaveLength(1);
});

const WATCHED = ['node-1', 'node-2', 'node-10'];
type Bot = Awaited<ReturnType<typeof demoBot>>;

const EVENTS: Record<string, (bot: Bot) => unknown> = {
  'a sweep': () => {},
  'a check': (bot) => bot.check('node-1'),
  'a restart of a kubelet': (bot) => bot.restartKubelet('node-1'),
  'a restart of containerd': (bot) => bot.restartRuntime('node-10'),
  'an outage': (bot) => bot.setOutage(true),
  'a replaced node': (bot) => bot.replace('node-1'),
};

async function expectViewsToAgree(bot: Bot, isOutage: boolean) {
  const { text, rows } = await bot.all();
  const api = await bot.api();
  const count = (fits: (node) => unknown) => Object.values(api).filter(fits).length;
  const counted = (pattern: RegExp, within: string) =>
    [...within.matchAll(pattern)].reduce((sum, [, figure]) => sum + Number(figure), 0);
  const leaking = count(({ verdict }) => verdict === 'leak');

  expect(Object.keys(rows).toSorted()).toEqual(Object.keys(api).toSorted());
  expect(counted(/(\d+) healthy/g, text)).toBe(count(({ status }) => status === 'ok'));
  expect(counted(/(\d+) leaking/g, await bot.versions())).toBe(leaking);
  expect(counted(/_nodes\{.*verdict="leak".*\} (\d+)/g, await bot.metrics())).toBe(leaking);
  const plan = await bot.plan();
  for (const node of WATCHED) {
    const { status, verdict, severity, leak, others, previousLeak, unfixed } = api[node];
    expect(rows[node]).toMatchObject({ status, verdict, severity, leak: leak?.id ?? '' });
    if (isOutage) {
      expect(status).not.toBe('ok');
      continue;
    }
    const isLeaking = leak !== null || others.some((other) => other.leak);
    const isFreed = previousLeak !== null || unfixed.length > 0;
    expect(node in plan, `${node} is in the plan`).toBe(isLeaking || isFreed);
    const [latest] =
      /(?<= )(likely|proven|worsened|ended|freed|fixed)(?=:)/.exec(await bot.history(node)) ?? [];
    expect(['likely', 'proven', 'worsened'].includes(latest!), `${node} is ${latest}`).toBe(
      isLeaking,
    );
    if (isFreed) expect(latest).toBe('freed');
    expect((await bot.check(node)).status, `the check of ${node}`).toBe(status);
  }
}

const anyOrder = fc.shuffledSubarray(Object.keys(EVENTS), {
  minLength: Object.keys(EVENTS).length,
});

test.each(fc.sample(anyOrder, { seed: 7, numRuns: 2 }).map((order) => [order.join(', '), order]))(
  'every view agrees after each of: %s',
  async (_, order) => {
    const bot = await demoBot(WATCHED);
    await expectViewsToAgree(bot, false);
    for (const event of order) {
      await EVENTS[event]!(bot);
      bot.wait();
      await expectViewsToAgree(bot, event === 'an outage');
      bot.setOutage(false);
    }
  },
  300_000,
);
