// The current build starts on what a release left behind. scenario.ts says how that came about.
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { APPROVER, type Message, SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { DAY_MS, MIB } from '../../src/core/node/units.ts';
import { runApp } from '../support/bot.ts';
import { STORE_KINDS, type StoreKind } from '../support/stores.ts';
import { eventually, useTestTime } from '../support/time.ts';
import type { Env } from './builds.ts';
import { sendAlert } from './driving.ts';
import { RELEASES, restoreWorld } from './fixtures.ts';
import { GARBLED, auditTrail, podsAskedFor, troubleIn, untilSwept } from './observing.ts';
import { metricsOf } from './shapes.ts';

const APPROVE = 'restart.approve';
const casesOf = (releases: string[]) =>
  releases.flatMap((release) => STORE_KINDS.map((kind) => [release, kind] as const));

const shows = (message: Message, pattern: RegExp) =>
  eventually(() => textOf(message)).toMatch(pattern);

function rssChartOf({ blocks }: Message) {
  const block = blocks.find(({ type }) => type === 'data_visualization');
  return (block?.chart as { series: { data: object[] }[] } | undefined)?.series[0]?.data;
}

/** The bot serves only the clusters that a test is about, or all of them with `null`. */
const upgrader =
  (release: string, kind: StoreKind) =>
  async (served: string[] | null, env: Env = {}) => {
    const restored = await restoreWorld(release, kind, served);
    const { app, logLines } = await runApp({ ...restored.env, ...env });
    onTestFinished(() => {
      expect(troubleIn(logLines)).toEqual([]);
      expect(restored.slack.messages.map(textOf).join('\n')).not.toMatch(GARBLED);
    });
    const url = `http://127.0.0.1:${app.port}`;
    return { ...restored, url, scrape: async () => (await fetch(`${url}/metrics`)).text() };
  };

describe.each(casesOf(RELEASES))('after an upgrade from %s on %s', (release, kind) => {
  const upgrade = upgrader(release, kind);

  test('a pause and a halt hold, until an approver lifts them', async () => {
    const { slack, ask, press, posted, clusters } = await upgrade(['paused', 'halted']);
    await press(posted('held'), APPROVE, /are paused/);
    await ask('restart spare-1', /are halted/);
    expect([clusters.paused!, clusters.halted!].flatMap(podsAskedFor)).toEqual([]);

    await ask('resume halted', /lifts the halt after dead-1/);
    await ask('resume paused', /are resumed/);
    await slack.click(posted('held'), APPROVE);
    await shows(posted('held'), /kubelet restarted/);
  });

  test("a node's cooldown holds, and its saved profiles come from the old button", async () => {
    const { slack, ask, posted } = await upgrade(['prod'], { RESTART_COOLDOWN: '3h' });
    await ask('restart fresh-1', /cooldown/);
    await slack.click(posted('restarted'), 'restart.profile');
    const files = () => [...slack.files.values()].filter(({ state }) => state === 'complete');
    await eventually(() => files().map(({ name }) => name)).toEqual([
      'heap.pb.gz',
      'goroutine.pb.gz',
    ]);
    expect(gunzipSync(files()[0]!.bytes).includes('inuse_space')).toBe(true);
  });

  test("the snoozes and the channel's digest are listed as before", async () => {
    const { ask, posted } = await upgrade(['prod', 'busy', 'rolling']);
    const snoozes = textOf(posted('snoozes')).match(/^.* until \S+ \S+/gm)!;
    expect(snoozes).toHaveLength(3);
    const listed = textOf(await ask('snooze', /Snoozed/));
    for (const snooze of snoozes) expect(listed).toContain(snooze);
    const [schedule] = /every day at \d\d:\d\d/.exec(textOf(posted('digestOrder')))!;
    await ask('digest', new RegExp(`${schedule}.*for prod`));
  });

  test('the next digest is sent, and tells what changed since the last', async () => {
    const { world, seen, clusters, env } = await restoreWorld(release, kind, ['prod'], DAY_MS);
    const restarted = { recording: 'context-leak-restarted', snapshot: 0 } as const;
    clusters.prod!.changeNode('leak-2', { ...restarted, processStartMs: useTestTime().nowMs() });
    await runApp(env);
    const digest = textOf(await seen(/Kubelets in prod/, world.messages.length));
    expect(digest).toMatch(/leak-2 restarted, so the leak may return/);
    // The last digest told of that restart.
    expect(digest).not.toMatch(/restarted \(fresh-1/);
  });

  test('an open alert is not raised again, and its thread goes on', async () => {
    const { world, seen, posted, postedSince, clusters } = await upgrade(['prod'], {
      SWEEP_INTERVAL: '1s',
    });
    const prod = clusters.prod!;
    await untilSwept(prod, 'web-7');
    expect(postedSince().map(textOf)).toEqual([]);

    const restarted = { recording: 'context-leak-restarted', snapshot: 0, metrics: {} } as const;
    for (const node of ['leak-1', 'leak-2']) {
      prod.changeNode(node, { ...restarted, processStartMs: useTestTime().nowMs() });
    }
    const news = await seen(/Mitigated/, world.messages.length);
    expect([news.channel, news.threadTs]).toEqual([SECOND_CHANNEL, posted('alert').ts]);
  });

  test('the last sweep, the histories and a departed node are remembered', async () => {
    const { world, ask, posted, scrape, url } = await upgrade(null);
    const metrics = await scrape();
    expect(metrics).toContain('kubelet_check_nodes{cluster="prod",verdict="leak"} 2');
    const summary = await ask('leak-1', /is leaking/);
    // Its counter has no sample until then.
    if (world.settings.WEBHOOK_TOKEN) await sendAlert(url, 'web-1', 'firing');
    await eventually(async () => metricsOf(await scrape())).toMatchObject(world.metrics);

    // The newest point gives way to this check's own.
    const points = rssChartOf(posted('summary'))!.slice(0, -1);
    expect(points.length).toBeGreaterThan(4);
    expect(rssChartOf(summary)?.slice(0, points.length)).toEqual(points);
    expect(textOf(summary)).toMatch(/its peers use 126 MiB[^]*pod evictions in/);
    await ask('gone-1', /gone-1 has left the cluster[^]*is leaking[^]*every pod sync/);
  });

  test('a restart in flight ends once, the queue and a rollout go on, and the trail is whole', async () => {
    const { world, ask, posted, clusters, backend } = await upgrade([
      'halted',
      'paused',
      'busy',
      'rolling',
    ]);
    await shows(posted('launched'), /kubelet restarted/);
    await shows(posted('queued'), /kubelet restarted/);
    await shows(posted('rollout'), /done: 3 of 3/);
    const [busy, rolling] = [clusters.busy!, clusters.rolling!];
    await eventually(() => [...busy.pods, ...rolling.pods]).toEqual([]);
    // The first of each is the release's own pod.
    expect(podsAskedFor(busy)).toEqual(['launched-1', 'queued-1']);
    expect(podsAskedFor(rolling)).toEqual(['roll-2', 'roll-3']);

    let trail: Record<string, unknown>[] = [];
    const nodesOf = (wanted: string) =>
      trail
        .slice(world.audit.length)
        .flatMap(({ event, node }) => (event === wanted ? [node as string] : []))
        .toSorted();
    await eventually(async () => {
      trail = await auditTrail(backend.env);
      return nodesOf('restarted');
    }).toEqual(['launched-1', 'queued-1', 'roll-2', 'roll-3']);
    expect(nodesOf('started')).toEqual(['queued-1', 'roll-3']);
    expect(trail.slice(0, world.audit.length)).toMatchObject(world.audit);
    await ask('history dead-1', /failed[^]*started[^]*approved/);
    await ask('history paused', /paused \(<@/);
  });

  test('the old buttons of a request, a rollout and an alert restart their nodes', async () => {
    // Side by side, since a rollout idles for seconds between its nodes.
    const { slack, press, posted, clusters } = await upgrade(['prod'], {
      RESTART_CONCURRENCY: '3',
    });
    await slack.click(posted('request'), APPROVE);
    await slack.click(posted('rolloutOffer'), APPROVE);
    // The third of the alert's nodes has left since.
    if (release === 'c082136') {
      await press(posted('alert'), APPROVE, /done: 2 of 3/);
    } else {
      const offer = await press(posted('alert'), 'restart.review', /Restart 2 kubelets/);
      await slack.click(offer, APPROVE);
      await shows(offer, /done: 2 of 2/);
    }
    await shows(posted('request'), /kubelet restarted/);
    await shows(posted('rolloutOffer'), /done: 2 of 2/);
    const nodes = ['leak-1', 'leak-2', 'web-1', 'web-2', 'web-3'];
    expect(podsAskedFor(clusters.prod!).toSorted()).toEqual(nodes);
  });

  test("an old summary's buttons check again, give details and restart", async () => {
    const { slack, press, posted, clusters } = await upgrade(['prod']);
    const summary = posted('summary');
    await press(summary, 'check.again', /leak-1: the kubelet is leaking/);

    // A kubelet that serves no profiles leaves Details with those that a sweep saved.
    clusters.prod!.changeNode('leak-1', { failure: 'profiling-off' });
    await slack.click(summary, 'check.details');
    const inThread = () => slack.messages.filter(({ threadTs }) => threadTs === summary.ts);
    await eventually(() =>
      inThread().flatMap(({ files }) => files.map(({ name }) => name)),
    ).toContain('heap.pb.gz');

    await slack.click(summary, APPROVE);
    await shows(summary, /kubelet restarted/);
    expect(podsAskedFor(clusters.prod!)).toEqual(['leak-1']);
  });
});

const AFTER_THE_FIRST = RELEASES.filter((release) => release !== 'c082136');

describe.each(casesOf(AFTER_THE_FIRST))('after an upgrade from %s on %s', (release, kind) => {
  const upgrade = upgrader(release, kind);

  test('a standing approval keeps its count, and restarts the next node that is due', async () => {
    const { world, ask, posted, clusters, backend } = await upgrade(['standing'], {
      SWEEP_INTERVAL: '1s',
    });
    await ask('auto-restart', /pod-sync-context until .*1 restart so far/);
    expect(podsAskedFor(clusters.standing!)).toEqual([]);

    clusters.standing!.changeNode('later-1', { availableBytes: 110 * MIB });
    await ask('later-1', /severity critical/);
    await shows(posted('standing'), /So far: 2 restarts[^]*due-1/);
    expect(podsAskedFor(clusters.standing!)).toEqual(['later-1']);
    const { grant } = world.audit.find(
      ({ node, event }) => node === 'due-1' && event === 'started',
    )!;
    expect(grant).toMatchObject({ approvers: [APPROVER] });
    await eventually(() => auditTrail(backend.env)).toContainEqual(
      expect.objectContaining({ node: 'later-1', event: 'started', grant }),
    );
  });

  test("an old summary's button gives way to a restart that is approved elsewhere", async () => {
    const { slack, ask, posted } = await upgrade(['prod']);
    await slack.click(await ask('restart leak-1', /needs approval/), APPROVE);
    await shows(posted('summary'), /is leaking[^]*leak-1: kubelet restarted[^]*\[Details\]/);
    expect(textOf(posted('summary'))).not.toContain('[Restart kubelet]');
  });

  test('the old buttons end one standing approval, and give another', async () => {
    const { slack, posted } = await upgrade(['standing']);
    await slack.click(posted('standing'), 'standing.end');
    await shows(posted('standing'), /has ended/);
    await slack.click(posted('standingOffer'), 'standing.approve');
    await shows(posted('standingOffer'), /Restarting whenever needed[^]*hostname=later-1/);
  });

  test('what was asked of containerd is done to containerd, once', async () => {
    const { slack, ask, posted, clusters } = await upgrade(['runtime']);
    await shows(posted('runtimeLaunched'), /shim-5: containerd restarted/);
    await ask('restart shim-2 --runtime', /cooldown/);
    await ask('history shim-2', /containerd/);
    await slack.click(posted('runtimeSummary'), APPROVE);
    await shows(posted('runtimeSummary'), /shim-1: containerd restarted/);
    await slack.click(posted('runtimeRolloutOffer'), APPROVE);
    await shows(posted('runtimeRolloutOffer'), /done: containerd restarted on 2 of 2/);
    const runtime = clusters.runtime!;
    expect(podsAskedFor(runtime)).toEqual(['shim-5', 'shim-1', 'shim-3', 'shim-4']);
    const units = runtime.restarts.map(({ pod }) => pod.spec!.containers[0]!.args![2]);
    expect(new Set(units)).toEqual(new Set(['containerd']));
  });

  test("containerd's history is remembered, and its alert goes on in its thread", async () => {
    const { world, ask, seen, posted, postedSince, clusters } = await upgrade(['runtime'], {
      SWEEP_INTERVAL: '1s',
    });
    await untilSwept(clusters.runtime!, 'shim-1');
    expect(postedSince().map(textOf)).toEqual([]);
    await ask('shim-1', /containerd is leaking[^]*from 200 MiB to 800 MiB/);
    await ask('history shim-1', /alerted/);

    clusters.runtime!.changeNode('shim-1', { runtimeBytes: 200 * MIB });
    await ask('shim-1', /shim-1: /);
    const news = await seen(/Mitigated[^]*containerd/, world.messages.length);
    expect(news.threadTs).toBe(posted('runtimeAlert').ts);
  });

  test('memory pressure is not told again, and an evicted pod is remembered', async () => {
    const { ask, postedSince, clusters } = await upgrade(['pressed'], { SWEEP_INTERVAL: '1s' });
    await untilSwept(clusters.pressed!, 'short-1');
    expect(postedSince().map(textOf)).toEqual([]);
    await ask('all', /🚨 short-1: .* (filled the node|memory)/);
    clusters.pressed!.changeNode('short-1', { pods: [] });
    await ask('pod shop/cart-0', /has gone from short-1. It was evicted/);
  });

  test("a webhook's alert is not answered again, and resolves in its thread", async () => {
    const { url, seen, posted, postedSince } = await upgrade(['pressed']);
    expect(await (await sendAlert(url, 'fired-1', 'firing')).json()).toMatchObject({ added: 0 });
    await sendAlert(url, 'fired-1', 'resolved');
    const news = await seen(/Resolved: NodeMemoryHighUtilization/);
    expect(news.threadTs).toBe(posted('webhookPost').ts);
    expect(postedSince()).toEqual([news]);
  });

  test('a thread keeps its subject, and a mention is not answered twice', async () => {
    const { world, slack, seen, posted, postedSince } = await upgrade(['prod']);
    const threadTs = posted('summary').ts;
    await slack.mention('help', { threadTs, fields: { ts: world.bookmarks.mention } });
    await slack.mention('restart', { threadTs });
    const request = await seen(/leak-1: a kubelet restart needs approval/, world.messages.length);
    expect(request.threadTs).toBe(threadTs);
    expect(postedSince()).toEqual([request]);

    await slack.mention('snooze 4h', { channel: SECOND_CHANNEL, threadTs: posted('alert').ts });
    await seen(/snoozed alerts for the leak pod-sync-context in prod/, world.messages.length);
  });

  test('a large rollout goes on to the end of its backlog, and restarts no node twice', async () => {
    const env = { RESTART_CONCURRENCY: '25', ROLLOUT_CONCURRENCY: '25', RESTART_MIN_READY: '10%' };
    const { world, posted, clusters } = await upgrade(['wide'], env);
    await eventually(() => textOf(posted('wideRollout')), { timeout: 80_000 }).toMatch(
      /done: 52 of 52/,
    );
    const before = world.audit.filter(
      ({ cluster, event }) => cluster === 'wide' && event === 'restarted',
    );
    const restarted = [
      ...before.map(({ node }) => node as string),
      ...podsAskedFor(clusters.wide!),
    ];
    expect(restarted.toSorted()).toEqual(world.clusters.wide!.nodes.map(({ name }) => name));
  });
});
