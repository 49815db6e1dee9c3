import { botWithEviction } from '../../support/evictions.ts';
import { jumpTime } from '../../support/time.ts';
import { describe, expect, test } from 'vitest';
import { DAY_MS, GIB, HOUR_MS } from '../../../src/core/node/units.ts';
import { CHANNEL, SECOND_CHANNEL, textOf } from '../../../src/demo/slack/stand-in.ts';
import { aboutNodes } from '../../../src/platform/slack/thread-subject.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { parseCommand } from '../../support/commands.ts';
import { clustersEnv, configFile, testCluster, testFleet } from '../../support/fleet.ts';
import { kubeletOn } from '../../support/stores.ts';
import { times } from '../sweep/samples.ts';

describe('chat', () => {
  test.each([
    ['why did this happen?', 'question', []],
    ['what is wrong with node-7', 'question', ['node-7']],
    ['is shop/cart on-call at 3am?', 'question', ['shop/cart']],
    ['check it', 'question', []],
    ['cause?', 'question', []],
    ['thanks a lot', 'thanks', []],
    ['danke schön', 'other', []],
    ['yes, go ahead', 'other', []],
    ['deploy is done', 'other', []],
    [':+1:', 'other', []],
    ['👍🏽', 'other', []],
  ])('%j is talk', (text, kind, names) => {
    expect(parseCommand(text, aboutNodes('prod', ['node-1'])).talk).toMatchObject({ kind, names });
  });

  test.each(['cart', 'node-1 nope', 'deployment cart', 'Pod shop/cart-0 is down', 'puase it'])(
    '%j is not',
    (text) => expect(parseCommand(text).talk).toBeUndefined(),
  );

  test('gets one answer, takes no word for a name, and approves nothing', async () => {
    const { slack, ask, seen, cluster } = await testBot({ nodes: [LEAKING, { name: 'alpha' }] });
    const { ts: threadTs } = await ask('node-1', /Restart kubelet/);
    for (const [text, pattern] of [
      ['why did this happen?', /^\S+ node-1: .*leaking/],
      ['thanks a lot', /^You're welcome/],
      [':pray:', /nothing was done or approved/],
      ['yes, approved', /nothing was done or approved/],
      ['could someone pause restarts', /^Nothing was paused/],
      ['and alpha?', /^\S+ alpha: /],
    ]) {
      const from = slack.messages.length;
      await slack.mention(text, { threadTs });
      await seen(pattern, from);
    }
    const answers = slack.messages.filter((each) => each.threadTs === threadTs).map(textOf);
    expect(answers.filter((text) => /no node named/.test(text))).toEqual([]);
    expect(cluster.restarts).toEqual([]);
    await ask('why is it slow?', /^Which node\?/);
  });
});

const owned = (kind: string, owner: string, name: string, namespace = 'shop') => ({
  metadata: { namespace, name, ownerReferences: [{ kind, name: owner }] },
});

test("a workload's name finds its nodes", async () => {
  const cart = (suffix: string) =>
    owned('ReplicaSet', 'cart-5d8f7c9b6d', `cart-5d8f7c9b6d-${suffix}`);
  const { ask } = await testBot({
    nodes: [
      { name: 'node-1', pods: [cart('aaaaa'), owned('StatefulSet', 'db', 'db-0')] },
      { name: 'node-2', pods: [cart('bbbbb'), owned('StatefulSet', 'db', 'db-0', 'crm')] },
      {
        name: 'node-3',
        pods: [owned('Job', 'etl', 'etl-x'), owned('DaemonSet', 'logs', 'logs-x')],
      },
    ],
  });
  const both = await ask('cart', /Deployment shop\/cart has or had pods on 2 nodes/);
  expect(textOf(both)).toMatch(/node-1: [^]*node-2: /);
  await ask('db', /Name one: replay\/shop\/db, replay\/crm\/db/);
  await ask('sts db -n crm', /crm\/db-0 runs on node-2/);
  await ask('job/etl', /etl-x runs on node-3/);
  await ask('shop/logs', /logs-x runs on node-3/);
  await ask('shop/car', /no pod shop\/car, no workload/);
});

test('in a large cluster a workload is found by its labels, without a list of all pods', async () => {
  const pod = owned('DaemonSet', 'logs', 'logs-x');
  const pods = [{ metadata: { ...pod.metadata, labels: { 'k8s-app': 'logs' } } }];
  const others = times(100, (name) => ({ name, pods: [] }));
  const { ask, cluster } = await testBot({ nodes: [{ name: 'odd', pods }, ...others] });
  await ask('logs', /logs-x runs on odd/);
  const lists = cluster.requests.filter(({ path }) => path === '/api/v1/pods');
  expect(lists.filter(({ query }) => !query.fieldSelector && !query.labelSelector)).toEqual([]);
});

describe('a deleted node', () => {
  test('answers with its last first line, by any way of asking, and is never green', async () => {
    const name = 'ip-10-0-1-2.ec2.internal';
    const { ask, press, cluster, slack } = await testBot({
      nodes: [{ ...LEAKING, name }, HEALTHY],
    });
    const summary = await ask(name, /is leaking/);
    await ask('node-2', /node-2: /);
    cluster.removeNode(name);
    cluster.removeNode('node-2');
    const gone = /has left the cluster[^]*is leaking[^]*every pod sync/;
    await ask(name, gone);
    await ask('nope', /no node named nope/);
    await ask('ip-10-0-1-2', gone);
    await ask(`KubeNodeNotReady node=${name}`, gone);
    await press(summary, 'check.again', gone);
    expect(textOf(await ask('node-2', /node-2 has left/))).not.toContain('🟢');
    await ask(`restart ${name}`, /no node named/);

    await ask(`report ${name} for 2 days`, /write-up/);
    await expect.poll(() => [...slack.files.values()].at(-1)?.state).toBe('complete');
    expect(String([...slack.files.values()].at(-1).bytes)).toMatch(
      /has left[^]*Nothing was restarted[^]*startPodSync[^]*v1\.36\.1[^]*containerd v[^]*\| OS \| `\w[^]*\| Kernel \| `\d[^]*\| proven \|[^]*\| left \|/,
    );
    await ask('report', /Say which node/);
    await ask('report node-2 for 3', /needs a duration/);
    await ask('report nope', /no node named nope/);
  });

  test('keeps the cause of a real eviction, which its thread still gives after it has passed', async () => {
    const { ask, seen, slack, cluster, playTo } = await botWithEviction('pod');
    await playTo('later');
    const { ts: threadTs } = await ask('node-1', /node-1: /);
    await jumpTime(3 * HOUR_MS, () => {});
    await slack.mention('why did this happen?', { threadTs });
    await seen(/^Now: 🟢[^]*batch\/etl-0 filled the node/);
    await jumpTime(20 * DAY_MS, () => cluster.removeNode('node-1'));
    for (const name of ['node-1', 'etl-0', 'batch/etl'])
      await ask(name, /node-1 has left the cluster[^]*batch\/etl-0 filled the node/);
    await ask('evictions', /has left[^]*batch\/etl-0 was evicted 20 days ago. It had filled/);
  });

  test('names the culprit to whoever asks about its victim', async () => {
    const { ask, cluster, playTo } = await botWithEviction('daemonset');
    await playTo('later');
    await jumpTime(2 * HOUR_MS, () => cluster.removeNode('node-1'));
    const listed = await ask(
      'evictions',
      /has left[^]*shop\/web\S+ was evicted .*logging\/shipper\S+ had filled/,
    );
    const [victim] = /shop\/web\S+/.exec(textOf(listed));
    await ask(victim, /node-1 has left the cluster[^]*node-1: .*logging\/shipper/);
  });

  test('is not shown to a channel that may not see its cluster', async () => {
    const [prod, dev] = [await testCluster('prod', [LEAKING]), await testCluster('dev', [HEALTHY])];
    const channels = { [SECOND_CHANNEL]: ['dev'], [CHANNEL]: ['prod', 'dev'] };
    const { ask } = await testBot({
      env: { ...clustersEnv(prod, dev), CONFIG_FILE: configFile({ channels }) },
    });
    await ask('node-1', /is leaking/);
    prod.removeNode('node-1');
    await ask('node-1', /has left/);
    for (const text of ['node-1', 'report node-1'])
      await ask(text, /no node named node-1/, { channel: SECOND_CHANNEL });
  });

  test('keeps its worst moment, whatever comes after it or with it', async () => {
    const small = { capacityBytes: 4 * GIB, availableBytes: 3 * GIB, evictions: 0 };
    const fleet = await testFleet([{ name: 'sick', ...small }], { SWEEP_MAX_PROFILES: '0' });
    const { sweep, replay, nodes } = fleet;
    const shortOf = async (pod: string, evictions: number) => {
      const hungry = { memoryPressure: true, availableBytes: 0, podBytes: { [pod]: 3 * GIB } };
      replay.changeNode('sick', { ...hungry, evictions });
      await sweep();
      replay.changeNode('sick', { ...small, evictions, memoryPressure: false, podBytes: {} });
      await sweep(3 * HOUR_MS);
    };
    await sweep();
    await shortOf('batch/first-0', 1);
    for (const name of ['a', 'b', 'c']) await shortOf(`batch/${name}-0`, 1);
    replay.changeNode('sick', { ready: false });
    await sweep();
    replay.removeNode('sick');
    await sweep(DAY_MS);
    const churn = times(60, (name) => name, 'x');
    for (const round of [churn, churn.map((name) => `y${name}`)]) {
      for (const name of round) replay.addNode({ name });
      await sweep();
      for (const name of round) replay.removeNode(name);
    }
    await sweep();
    const { episodes } = await nodes.lastKnown(kubeletOn('prod', 'sick'));
    expect(episodes.map(({ report }) => report.cause.name)).toEqual([
      'batch/first-0',
      'batch/b-0',
      'batch/c-0',
    ]);
  });
});
