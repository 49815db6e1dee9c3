import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { NON_APPROVER, SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { MAX_BODY_BYTES } from '../../../src/features/incidents/webhooks/webhook-route.ts';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { POD_SEARCHES_PER_MINUTE } from '../../../src/features/incidents/webhooks/pod-searches.ts';
import { HAS_ALERTMANAGER, startAlertmanager } from '../../support/alertmanager.ts';
import { HEALTHY, LEAKING, actionsOf, movableClock, runApp, testBot } from '../../support/bot.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { runJobsUntilIdle } from '../../support/time.ts';
import { findProgram } from '../../support/programs.ts';

const TOKEN = 'a-token-of-some-length';
const DEAD = { failure: 'down', ready: false } as const;
const notifies = ({ text }) => text.includes(`<@${NON_APPROVER}>`);
const startsAt = new Date().toISOString();

async function webhookBot({ env = {}, ...options }: Parameters<typeof testBot>[0] = {}) {
  const clock = movableClock();
  const bot = await testBot({
    clock,
    ...options,
    env: {
      WEBHOOK_TOKEN: TOKEN,
      ALERT_CHANNEL: SECOND_CHANNEL,
      ALERT_MENTION: NON_APPROVER,
      ...env,
    },
  });
  const url = (port = bot.app.port) => `http://127.0.0.1:${port}/webhooks/alertmanager`;
  const post = (body, { token = TOKEN, to = url() } = {}) =>
    fetch(to, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
  const fire = (labelSets, more?) =>
    post(JSON.stringify({ alerts: labelSets.map((labels) => ({ labels, startsAt })) }), more);
  const metrics = async () => (await fetch(`http://127.0.0.1:${bot.app.port}/metrics`)).text();
  /** Puts the clock forward, and has the jobs run. */
  const skip = (ms) => {
    clock.aheadMs += ms;
    return runJobsUntilIdle();
  };
  /** Fires, skips the wait for more alerts, and returns the answer. */
  const answerTo = async (alertname, nodes, waitMs = 2000) => {
    await fire(nodes.map((node) => ({ alertname, node })));
    await skip(waitMs);
    return bot.seen(new RegExp(`${alertname} (fired|on)`));
  };
  return { ...bot, url, post, fire, metrics, skip, answerTo };
}

test.skipIf(!HAS_ALERTMANAGER)(
  "the manual's route, on two real Alertmanagers, makes one diagnosis and one note of its end",
  async () => {
    const bot = await webhookBot({ env: { ALERT_CLUSTER_NAMES: 'eu-west' } });
    const [, values] = /```yaml\n(alertmanager:.*?)```/s.exec(
      readFileSync('docs/webhooks.md', 'utf8'),
    )!;
    const { config } = parse(values).alertmanager;
    const [hook] = config.receivers.find(({ name }) => name === 'kubelet-check').webhook_configs;
    hook.url = `${bot.url()}?cluster=replay`;
    hook.http_config.authorization = { credentials: TOKEN };
    Object.assign(config.route.routes[0], { group_wait: '0s', group_interval: '1s' });
    config.route.receiver = 'null';
    const pair = await Promise.all([startAlertmanager(config), startAlertmanager(config)]);
    for (const { stop } of pair) onTestFinished(stop);

    const instance = `${bot.cluster.state.nodes.get('node-2')!.address}:9100`;
    const alert = { alertname: 'NodeMemoryHighUtilization', instance, cluster: 'eu-west' };
    const unrouted = { alertname: 'TargetDown', node: 'node-1' };
    await Promise.all(pair.map(({ fire }) => fire(alert, unrouted)));
    const diagnosis = await bot.seen(
      /NodeMemoryHighUtilization fired.*node-2: the kubelet is healthy/s,
    );
    await Promise.all(pair.map(({ resolve }) => resolve(alert)));
    expect((await bot.seen(/Resolved: NodeMemoryHigh.* on node-2/)).threadTs).toBe(diagnosis.ts);
    expect(bot.slack.messages.map(({ channel }) => channel)).toEqual([
      SECOND_CHANNEL,
      SECOND_CHANNEL,
    ]);
  },
);

test.skipIf(!findProgram('redis-server'))(
  "two replicas answer once, in the cause's thread, with a button that only a person can press",
  async () => {
    const bot = await webhookBot({ store: 'redis', env: { ALERT_MIN_SEVERITY: 'low' } });
    const second = await runApp(bot.env);
    const labels = { alertname: '<!channel> `x` @here', node: 'node-1', approve: 'true' };
    await Promise.all([bot.fire([labels]), bot.fire([labels], { to: bot.url(second.app.port) })]);
    const diagnosis = await bot.seen(/<!channel> `x` @here fired.*node-1: the kubelet is leaking/s);
    expect(bot.slack.messages.map(({ threadTs }) => threadTs)).toEqual([
      null,
      bot.slack.messages[0].ts,
    ]);
    expect(bot.slack.messages.map(notifies)).toEqual([true, false]);
    expect(JSON.stringify(diagnosis.blocks)).not.toMatch(/mrkdwn|broadcast/);
    expect(diagnosis.text).not.toContain('<!');
    expect(bot.cluster.requests.filter(({ method }) => method !== 'GET')).toEqual([]);

    expect(actionsOf(diagnosis)).toContain('restart.approve');
    await bot.slack.click(diagnosis, 'restart.approve');
    await bot.seen(/node-1: kubelet restarted/);
  },
);

test('a storm of 500 nodes is one summary, for which five kubelets are read', async () => {
  const nodes = Array.from({ length: 500 }, (_, index) => ({ name: `n-${index}` }));
  // The clock stands until both deliveries are in, however slow the machine is.
  let stoppedAtMs: number | null = Date.now();
  const clock = { ...movableClock(), nowMs: () => stoppedAtMs ?? Date.now() };
  const { fire, seen, slack, cluster } = await webhookBot({ nodes, clock });
  const labels = nodes.map(({ name }) => ({ alertname: 'KubeNodeNotReady', node: name }));
  await fire(labels.slice(0, 300));
  expect(await (await fire(labels)).json()).toEqual({ added: 200, skipped: 0 });
  stoppedAtMs = null;
  await seen(/Alerts on 500 nodes in replay.*KubeNodeNotReady on 500.*5 .*other 495/s);
  expect(slack.messages).toHaveLength(1);
  const read = cluster.requests.flatMap(({ path }) => /nodes\/([^/]+)/.exec(path)?.[1] ?? []);
  expect(new Set(read).size).toBe(5);
});

test('a thread notifies whenever it gets worse, and only then', async () => {
  const { answerTo, cluster } = await webhookBot();
  const answers = [await answerTo('Well', ['node-2'])];
  cluster.changeNode('node-2', { diskPressure: true });
  answers.push(await answerTo('Unwell', ['node-2']));
  cluster.changeNode('node-2', DEAD);
  answers.push(await answerTo('Dead', ['node-2']), await answerTo('StillDead', ['node-2']));
  expect(answers.map(notifies)).toEqual([false, true, true, false]);
  expect(answers.at(-1)!.threadTs).toBe(answers[0].ts);
});

test('a storm notifies of nodes outside its sample, and of worse latecomers', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const nodes = [...names.map((name) => ({ name, diskPressure: true })), { name: 'late', ...DEAD }];
  const { answerTo, ask, cluster } = await webhookBot({ nodes });
  await ask(names.join(' '), /6 kubelets checked/);
  for (const name of names) cluster.changeNode(name, { diskPressure: false });
  const storm = await answerTo('Storm', names);
  expect(textOf(storm)).toMatch(/5 healthy.*1 not well/s);
  const late = await answerTo('Late', ['late'], MINUTE_MS);
  expect([notifies(storm), notifies(late), late.threadTs]).toEqual([true, true, storm.ts]);
});

test('a leak under a standing approval notifies nobody, but the death of its node does', async () => {
  const env = { RESTART_STANDING_MAX: '30d' };
  const { answerTo, ask, slack, cluster } = await webhookBot({ env });
  const offer = await ask('auto-restart pod-sync-context for 10d', /needs approval/);
  await slack.click(offer, 'standing.approve');
  await expect.poll(() => actionsOf(offer)).not.toContain('standing.approve');
  const covered = await answerTo('Leak', ['node-1']);
  expect(textOf(covered)).toContain('is leaking');
  expect(notifies(covered)).toBe(false);
  cluster.changeNode('node-1', DEAD);
  expect(notifies(await answerTo('Dead', ['node-1']))).toBe(true);
});

test('a refused answer is tried ever more seldom, and then given up', async () => {
  const { fire, skip, slack, logLines, answerTo } = await webhookBot();
  const refusals = () => logLines.filter((line) => line.includes('message is held up')).length;
  /** An alert without a node is logged by a run that starts after the last has ended. */
  const wholeRun = async () => {
    for (const _ of [1, 2]) {
      const alertname = `Probe${logLines.length}`;
      await fire([{ alertname }]);
      await expect.poll(() => logLines.join()).toContain(alertname);
    }
  };
  slack.faults.fail('chat.postMessage', 'not_in_channel', Infinity);
  await fire([{ alertname: 'Refused', node: 'node-2' }]);
  const counts: number[] = [];
  for (const minutes of [0.1, 1.1, 1, 1.5]) {
    await skip(minutes * MINUTE_MS);
    await wholeRun();
    counts.push(refusals());
  }
  expect(counts).toEqual([1, 2, 2, 3]);
  slack.faults.clear();
  await skip(60 * MINUTE_MS);
  await answerTo('Fresh', ['node-2']);
  expect(slack.messages).toHaveLength(1);
});

test('pods are looked up at a bounded pace, and none is placed from its past alone', async () => {
  const { fire, skip, cluster, slack, metrics } = await webhookBot();
  const lists = () => cluster.requests.filter(({ path }) => path.endsWith('/shop/pods')).length;
  const counted = (outcome, count) =>
    expect.poll(metrics).toContain(`webhook_alerts_total{outcome="${outcome}"} ${count}\n`);
  const alerts = (alertname, count, from = 0) =>
    Array.from({ length: count }, (_, n) => ({
      alertname,
      namespace: 'shop',
      pod: `p-${from + n}`,
    }));
  cluster.state.events.push({
    metadata: { name: 'p-0.1' },
    involvedObject: { kind: 'Pod', namespace: 'shop', name: 'p-0' },
    source: { host: 'node-2' },
  });
  cluster.denied.add('list pods');
  await fire(alerts('Denied', 200));
  await counted('no-pod-right', 200);
  expect(lists()).toBeLessThan(20);
  expect(await (await fire(alerts('Denied', 200))).json()).toMatchObject({ added: 0 });

  cluster.denied.clear();
  const before = lists();
  const count = POD_SEARCHES_PER_MINUTE + 1;
  await fire([...alerts('A', count, 1), ...alerts('B', count, 1)]);
  await counted('unknown-node', 2 * (count - 1));
  await skip(MINUTE_MS);
  await counted('unknown-node', 2 * count);
  expect([lists() - before, slack.messages]).toEqual([count, []]);
});

test('of two clusters with the same node names, the labelled one is checked', async () => {
  const other = await startFaultyCluster({ context: 'eu', nodes: [{ name: 'node-1' }] });
  const home = await startFaultyCluster({ context: 'us', nodes: [LEAKING] });
  for (const { close } of [other, home]) onTestFinished(close);
  const KUBECONFIG = `${home.kubeconfig}:${other.kubeconfig}`;
  const bot = await webhookBot({ env: { KUBECONFIG, CLUSTERS: 'us,eu' } });
  const labels = [
    { alertname: 'Either', node: 'node-1' },
    { alertname: 'Labelled', node: 'node-1', cluster: 'eu' },
  ];
  await bot.fire(labels);
  await bot.seen(/Labelled fired.*node-1: the kubelet is healthy.*eu · /s);
  expect(await bot.metrics()).toContain('webhook_alerts_total{outcome="ambiguous-node"} 1');
  await bot.fire(labels, { to: `${bot.url()}?cluster=us` });
  await bot.seen(/Either fired.*node-1: the kubelet is leaking.*us · /s);
  await bot.seen(/disagree.*eu.*\?cluster=us/s);
  expect(await bot.metrics()).toContain('webhook_alerts_total{outcome="clusters-disagree"} 1');
});

test("an alert of another cluster than its URL's gets no namesake, and the channel hears why", async () => {
  const pods = [{ metadata: { namespace: 'shop', name: 'cart-0' } }];
  const env = { ALERT_CLUSTER_NAMES: 'eu-west' };
  const bot = await webhookBot({ env, nodes: [LEAKING, { ...HEALTHY, pods }] });
  const fire = (...labelSets) => bot.fire(labelSets, { to: `${bot.url()}?cluster=replay` });
  bot.slack.faults.fail('chat.postMessage', 'not_in_channel');
  await fire(
    { alertname: 'OnNode', cluster: 'payments', node: 'node-1' },
    { alertname: 'OnPod', cluster_name: '<!here>', namespace: 'shop', pod: 'cart-0' },
  );
  await expect.poll(() => bot.logLines.join('')).toContain('not_in_channel');
  await bot.skip(61_000);
  const notice = await bot.seen(/disagree.*OnNode, OnPod.*payments.*ALERT_CLUSTER_NAMES/s);
  expect(notice.text).not.toContain('<!here>');
  await fire(
    { alertname: 'Again', cluster: 'payments', node: 'node-1' },
    { alertname: 'Spelled', cluster: 'EU_West', node: 'node-2' },
  );
  await bot.seen(/Spelled fired.*node-2: the kubelet is healthy/s);
  expect(bot.slack.messages).toHaveLength(2);
  expect(await bot.metrics()).toContain('webhook_alerts_total{outcome="clusters-disagree"} 3');
});

test('an alert without a node of ours is counted and logged, and one for a pod tells of it', async () => {
  const pods = [{ metadata: { namespace: 'shop', name: 'cart-0' } }];
  const bot = await webhookBot({ nodes: [LEAKING, { ...HEALTHY, pods }] });
  const exporter = {
    job: 'kube-state-metrics',
    instance: `${bot.cluster.state.nodes.get('node-1')!.address}:8080`,
  };
  await bot.fire([
    { alertname: 'KubeMemoryOvercommit', ...exporter },
    { alertname: 'Elsewhere', cluster: 'staging', node: 'node-1' },
    { alertname: 'Prefix', node: 'node' },
    { alertname: 'KubePodCrashLooping', ...exporter, namespace: 'shop', pod: 'cart-0' },
  ]);
  expect(textOf(await bot.seen(/KubePodCrashLooping/))).toMatch(/cart-0 runs on node-2.*node-2: /s);
  expect(bot.slack.messages).toHaveLength(1);
  const metrics = await bot.metrics();
  for (const outcome of ['placed', 'no-node', 'unknown-cluster', 'unknown-node']) {
    expect(metrics).toContain(`kubelet_check_webhook_alerts_total{outcome="${outcome}"} 1`);
  }
  expect(bot.logLines.join('')).toMatch(/staging.*ALERT_CLUSTER_NAMES.*Elsewhere/);
});

test('an alert for a node that has been replaced gets its cause, unless it left well', async () => {
  const bot = await webhookBot();
  for (const node of ['node-1', 'node-2']) {
    await bot.ask(node, new RegExp(`${node}: `));
    bot.cluster.removeNode(node);
  }
  await bot.skip(2 * MINUTE_MS);
  expect(textOf(await bot.answerTo('NodeMemoryHigh', ['node-1', 'node-2']))).toMatch(
    /node-1 has left the cluster.*is leaking.*every pod sync/s,
  );
  expect(await bot.metrics()).toContain('webhook_alerts_total{outcome="unknown-node"} 1');
});

test('it answers while the API server does not, and the alert waits for it', async () => {
  const { fire, seen, cluster, logLines } = await webhookBot();
  cluster.fail({ match: /nodes$/, status: 500, times: Infinity });
  const labels = Array.from({ length: 400 }, (_, n) => ({
    alertname: 'A',
    node: 'node-2',
    n: `${n}`,
  }));
  expect((await fire([...labels, { alertname: 'Last' }])).status).toBe(200);
  await expect.poll(() => logLines.join()).toContain('An alert has no node');
  expect(cluster.requests.length).toBeLessThan(10);
  cluster.clearFaults();
  await seen(/A fired.*node-2: /s);
});

test("a cluster that is down fills only its own inbox, and another's alert is answered", async () => {
  const down = await startFaultyCluster({ context: 'down', nodes: [HEALTHY] });
  const up = await startFaultyCluster({ context: 'up', nodes: [HEALTHY] });
  for (const { close } of [down, up]) onTestFinished(close);
  const KUBECONFIG = `${down.kubeconfig}:${up.kubeconfig}`;
  const bot = await webhookBot({ env: { KUBECONFIG, CLUSTERS: 'down,up' } });
  down.fail({ match: /nodes/, status: 500, times: Infinity });
  const thousand = (alertname) =>
    Array.from({ length: 1000 }, (_, n) => ({ alertname, cluster: 'down', node: `n-${n}` }));
  const statuses: number[] = [];
  for (const name of ['A', 'B', 'C']) statuses.push((await bot.fire(thousand(name))).status);
  statuses.push((await bot.fire([{ alertname: 'Other', cluster: 'up', node: 'node-2' }])).status);
  expect(statuses).toEqual([200, 200, 503, 200]);
  await bot.seen(/Other fired.*node-2: /s);
});

test('it refuses, and says why', async () => {
  const bot = await webhookBot();
  const answers = await Promise.all([
    bot.fire([], { token: `${TOKEN}x` }),
    fetch(bot.url(), { method: 'POST' }),
    fetch(bot.url(), { headers: { authorization: `Bearer ${TOKEN}` } }),
    bot.post('{"alerts": ['),
    bot.post('{"text": "a custom payload"}'),
    bot.fire([], { to: `${bot.url()}?cluster=nowhere` }),
    bot.post(' '.repeat(MAX_BODY_BYTES + 1)),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 405, 400, 400, 400, 413]);
  expect((await answers[6].json()).error.cause).toContain('larger than 4.0 MiB');
  expect(bot.logLines.join('')).not.toContain(TOKEN);

  const off = await runApp({ ...bot.env, WEBHOOK_TOKEN: undefined });
  expect((await bot.fire([], { to: bot.url(off.app.port) })).status).toBe(404);
});
