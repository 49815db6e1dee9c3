// The current build starts on what a release left behind. scenario.ts says how that came about.
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type Message, SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { DAY_MS } from '../../src/model/units.ts';
import { runApp } from '../support/bot.ts';
import { STORE_KINDS } from '../support/stores.ts';
import type { Env } from './builds.ts';
import { RELEASES, restoreWorld } from './fixtures.ts';
import { GARBLED, auditTrail, podsAskedFor, troubleIn, untilSwept } from './observing.ts';
import { metricsOf } from './shapes.ts';

const APPROVE = 'restart.approve';
const CASES = RELEASES.flatMap((release) => STORE_KINDS.map((kind) => [release, kind] as const));

const shows = (message: Message, pattern: RegExp) =>
  expect.poll(() => textOf(message)).toMatch(pattern);

function rssChartOf({ blocks }: Message) {
  const block = blocks.find(({ type }) => type === 'data_visualization');
  return (block?.chart as { series: { data: object[] }[] } | undefined)?.series[0]?.data;
}

describe.each(CASES)('after an upgrade from %s on %s', (release, kind) => {
  async function upgrade({ env = {} as Env, laterMs = undefined as number | undefined } = {}) {
    const restored = await restoreWorld(release, kind, laterMs);
    const { app, logLines } = await runApp({ ...restored.env, ...env });
    onTestFinished(() => {
      expect(troubleIn(logLines)).toEqual([]);
      expect(restored.slack.messages.map(textOf).join('\n')).not.toMatch(GARBLED);
    });
    const scrape = async () => (await fetch(`http://127.0.0.1:${app.port}/metrics`)).text();
    return { ...restored, scrape };
  }

  test('a pause and a halt hold, until an approver lifts them', async () => {
    const { slack, ask, press, posted, clusters } = await upgrade();
    await press(posted('held'), APPROVE, /are paused/);
    await ask('restart spare-1', /are halted/);
    expect([clusters.paused!, clusters.halted!].flatMap(podsAskedFor)).toEqual([]);

    await ask('resume halted', /lifts the halt after dead-1/);
    await ask('resume paused', /are resumed/);
    await slack.click(posted('held'), APPROVE);
    await shows(posted('held'), /kubelet restarted/);
  });

  test("a node's cooldown holds, and its saved profiles come from the old button", async () => {
    const { slack, ask, posted } = await upgrade({ env: { RESTART_COOLDOWN: '3h' } });
    await ask('restart fresh-1', /cooldown/);
    await slack.click(posted('restarted'), 'restart.profile');
    const files = () => [...slack.files.values()].filter(({ state }) => state === 'complete');
    await expect
      .poll(() => files().map(({ name }) => name))
      .toEqual(['heap.pb.gz', 'goroutine.pb.gz']);
    expect(gunzipSync(files()[0]!.bytes).includes('inuse_space')).toBe(true);
  });

  test("the snoozes and the channel's digest are listed as before", async () => {
    const { ask, posted } = await upgrade();
    const snoozes = textOf(posted('snoozes')).match(/^.* until \S+ \S+/gm)!;
    expect(snoozes).toHaveLength(3);
    const listed = textOf(await ask('snooze', /Snoozed/));
    for (const snooze of snoozes) expect(listed).toContain(snooze);
    const [schedule] = /every day at \d\d:\d\d/.exec(textOf(posted('digestOrder')))!;
    await ask('digest', new RegExp(`${schedule}.*for prod`));
  });

  test('the next digest is sent, and tells what changed since the last', async () => {
    const { world, seen, clusters, env } = await restoreWorld(release, kind, DAY_MS);
    const restarted = { recording: 'context-leak-restarted', snapshot: 0 } as const;
    clusters.prod!.changeNode('leak-2', { ...restarted, processStartMs: Date.now() });
    await runApp(env);
    const digest = textOf(await seen(/Kubelets in prod/, world.messages.length));
    expect(digest).toMatch(/leak-2 restarted, so the leak may return/);
    // The last digest told of that restart.
    expect(digest).not.toMatch(/restarted \(fresh-1/);
  });

  test('an open alert is not raised again, and its thread goes on', async () => {
    const { world, seen, posted, postedSince, clusters } = await upgrade({
      env: { SWEEP_INTERVAL: '1s' },
    });
    const prod = clusters.prod!;
    await untilSwept(prod, 'web-7');
    expect(postedSince().map(textOf)).toEqual([]);

    const restarted = { recording: 'context-leak-restarted', snapshot: 0, metrics: {} } as const;
    for (const node of ['leak-1', 'leak-2']) {
      prod.changeNode(node, { ...restarted, processStartMs: Date.now() });
    }
    const news = await seen(/Mitigated/, world.messages.length);
    expect([news.channel, news.threadTs]).toEqual([SECOND_CHANNEL, posted('alert').ts]);
  });

  test('the last sweep, the histories and a departed node are remembered', async () => {
    const { world, ask, posted, scrape } = await upgrade();
    const metrics = await scrape();
    expect(metrics).toContain('kubelet_check_nodes{cluster="prod",verdict="leak"} 2');
    const summary = await ask('leak-1', /is leaking/);
    expect(metricsOf(await scrape())).toMatchObject(world.metrics);

    // The newest point gives way to this check's own.
    const points = rssChartOf(posted('summary'))!.slice(0, -1);
    expect(points.length).toBeGreaterThan(4);
    expect(rssChartOf(summary)?.slice(0, points.length)).toEqual(points);
    expect(textOf(summary)).toMatch(/its peers use 126 MiB[^]*pod evictions in/);
    await ask('gone-1', /gone-1 has left the cluster[^]*is leaking[^]*every pod sync/);
  });

  test('a restart in flight ends once, the queue and a rollout go on, and the trail is whole', async () => {
    const { world, ask, posted, clusters, backend } = await upgrade();
    await shows(posted('launched'), /kubelet restarted/);
    await shows(posted('queued'), /kubelet restarted/);
    await shows(posted('rollout'), /done: 3 of 3/);
    const [busy, rolling] = [clusters.busy!, clusters.rolling!];
    await expect.poll(() => [...busy.pods, ...rolling.pods]).toEqual([]);
    // The first of each is the release's own pod.
    expect(podsAskedFor(busy)).toEqual(['launched-1', 'queued-1']);
    expect(podsAskedFor(rolling)).toEqual(['roll-2', 'roll-3']);

    let trail: Record<string, unknown>[] = [];
    const nodesOf = (wanted: string) =>
      trail.flatMap(({ event, node }) => (event === wanted ? [node as string] : [])).toSorted();
    const restarted = ['fresh-1', 'launched-1', 'queued-1', 'roll-1', 'roll-2', 'roll-3'];
    await expect
      .poll(async () => {
        trail = await auditTrail(backend.env);
        return nodesOf('restarted');
      })
      .toEqual(restarted);
    expect(nodesOf('started')).toEqual(['dead-1', ...restarted]);
    expect(trail.slice(0, world.audit.length)).toMatchObject(world.audit);
    await ask('history dead-1', /failed[^]*started[^]*approved/);
    await ask('history paused', /paused \(<@/);
  });

  test('the old buttons of a request, a rollout and an alert restart their nodes', async () => {
    // Side by side, since a rollout idles for seconds between its nodes.
    const { slack, press, posted, clusters } = await upgrade({ env: { RESTART_CONCURRENCY: '3' } });
    await slack.click(posted('request'), APPROVE);
    await slack.click(posted('rolloutOffer'), APPROVE);
    // The third of the alert's nodes has left since.
    await press(posted('alert'), APPROVE, /done: 2 of 3/);
    await shows(posted('request'), /kubelet restarted/);
    await shows(posted('rolloutOffer'), /done: 2 of 2/);
    const nodes = ['leak-1', 'leak-2', 'web-1', 'web-2', 'web-3'];
    expect(podsAskedFor(clusters.prod!).toSorted()).toEqual(nodes);
  });

  test("an old summary's buttons check again, give details and restart", async () => {
    const { slack, press, posted, clusters } = await upgrade();
    const summary = posted('summary');
    await press(summary, 'check.again', /leak-1: the kubelet is leaking/);

    // A kubelet that serves no profiles leaves Details with those that a sweep saved.
    clusters.prod!.changeNode('leak-1', { failure: 'profiling-off' });
    await slack.click(summary, 'check.details');
    const inThread = () => slack.messages.filter(({ threadTs }) => threadTs === summary.ts);
    await expect
      .poll(() => inThread().flatMap(({ files }) => files.map(({ name }) => name)))
      .toContain('heap.pb.gz');

    await slack.click(summary, APPROVE);
    await shows(summary, /kubelet restarted/);
    expect(podsAskedFor(clusters.prod!)).toEqual(['leak-1']);
  });
});
