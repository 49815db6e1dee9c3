import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ProblemError } from '../../../src/core/node/problem.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { locate } from '../../../src/features/nodes/locate/locate.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { runCli } from '../../support/bot-process.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';

const pod = (name, podIP, status = {}, namespace = 'shop') => ({
  metadata: { namespace, name },
  status: { podIP, ...status },
});
const oomKilled = () => ({
  containerStatuses: [
    {
      name: 'main',
      restartCount: 3,
      lastState: {
        terminated: { reason: 'OOMKilled', finishedAt: new Date(Date.now() - 300_000) },
      },
    },
  ],
});

describe('among many nodes', () => {
  const SEEDED = { seed: 16, numRuns: 120 };
  // node-1 is a prefix of node-10, and so on for the addresses, the ids and the pods.
  const nodes = Array.from({ length: 12 }, (_, index) => ({
    name: `node-${index + 1}`,
    providerId: `aws:///eu-west-1a/i-0ab${index + 1}`,
    pods: [pod(`cart-${index + 1}`, `10.244.0.${index + 1}`), pod('twin', '', {}, `ns${index}`)],
  }));
  const OWN_LABELS = { PROMETHEUS_CLUSTER_LABEL: 'env', PROMETHEUS_NODE_LABEL: 'Machine' };
  let replay, clusters, addresses;
  beforeAll(async () => {
    replay = await startFaultyCluster({ nodes });
    clusters = await openClusters(loadConfig({ KUBECONFIG: replay.kubeconfig, ...OWN_LABELS }));
    addresses = nodes.map(({ name }) => replay.state.nodes.get(name).address);
  });
  afterAll(async () => {
    clusters[0].api.close();
    await replay.close();
  });
  const find = (typed) => locate(clusters, typed, () => Promise.resolve([]));

  /** Each names node `n`, and some mention `other` as an exporter's home. */
  const FORMS: ((n: number, other: number) => string)[] = [
    (n) => `node=node-${n}`,
    (n, other) => `env=replay Machine=node-${n} was=node-${other}`,
    (n) => `NODE-${n}:10250`,
    (n) => `${addresses[n - 1]}:9100`,
    (n) => `replay/${addresses[n - 1]}:9100`,
    (n) => `http://${addresses[n - 1]}:9100/metrics`,
    (n) => `i-0ab${n}`,
    (n) => `aws:///eu-west-1a/i-0ab${n}`,
    (n) => `cart-${n}`,
    (n) => `shop/cart-${n}`,
    (n) => `pod replay/shop/cart-${n}`,
    (n) => `pod/cart-${n}`,
    (n) => `replay/cart-${n}`,
    (n) => `10.244.0.${n}:8080`,
    (n) => `[FIRING:1] NodeMemoryHighUtilization Memory is filling up at ${addresses[n - 1]}:9100.`,
    (n) => `Pod shop/cart-${n} (main) is in waiting state`,
    (n, other) =>
      `{instance="${addresses[other - 1]}:8080",job="kube-state-metrics",node="node-${n}"}`,
    (n, other) => `instance: ${addresses[other - 1]}:8080 job: kube-state-metrics pod: cart-${n}`,
  ];

  test('every form leads to its own node, and none is enough for a restart', async () => {
    const number = fc.integer({ min: 1, max: nodes.length });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...FORMS), number, number, async (form, n, other) => {
        expect((await find(form(n, other))).resolution).toMatchObject({
          target: { node: { name: `node-${n}` } },
          certain: false,
        });
      }),
      { ...SEEDED, examples: FORMS.map((form) => [form, 1, 10]) },
    );
  });

  test('no text crashes it, or reaches a path or a selector as more than a name', async () => {
    const pieces = fc.constantFrom(...'pod / .. , = ! % : node= pod= shop x ? # é'.split(' '), ' ');
    const texts = fc.oneof(
      fc.string(),
      fc.array(pieces).map((each) => each.join('')),
    );
    const from = replay.requests.length;
    await fc.assert(
      fc.asyncProperty(texts, async (typed) => {
        const answer = await find(typed).catch((error) => error);
        expect(answer instanceof ProblemError || 'resolution' in answer).toBe(true);
      }),
      SEEDED,
    );
    const asked = replay.requests
      .slice(from)
      .map(({ path, query }) => `${path} ${query.fieldSelector}`);
    const proper =
      /^\/api\/v1\/(nodes undefined|(namespaces\/[a-z\d][a-z\d.-]*\/)?(pods undefined|(pods metadata.name|pods status.podIP|events involvedObject.kind=Pod,involvedObject.name)=[a-z\d.:-]+))$/;
    expect(asked.filter((line) => !proper.test(line))).toEqual([]);
    expect(asked.length).toBeGreaterThan(10);
  });

  test.each([
    ['twin', /fits several pods.*replay\/ns0\/twin/],
    ['pod shop/nobody', /no pod `shop\/nobody`/],
    ['prdo/node-1', /no cluster named `prdo`.*Choose from: replay/],
    ['node=node-99', /names no node or pod that is known here: `node-99`/],
    ['is '.repeat(4000), /more than 10,000 characters/],
  ])('refuses what it cannot place (%#)', (typed, why) => expect(find(typed)).rejects.toThrow(why));

  test("an exporter's address is no answer, and several nodes are a choice", async () => {
    await expect(find(`job=kube-state-metrics instance=${addresses[0]}:8080`)).rejects.toThrow(
      /no node/,
    );
    expect((await find('node=node-1 node=node-2')).resolution.kind).toBe('ambiguous');
  });

  test.each([
    'cluster=eu node=node-1',
    'Labels: env=eu node=node-1',
    'cluster=eu The kubelet on node-1 is slow',
    'cluster=replay node=gone cluster=eu node=node-1',
  ])('an alert of an unknown cluster is not answered with a namesake: %s', (typed) =>
    expect(find(typed)).rejects.toThrow(/cluster `eu`.*`replay\/node-1`.*ALERT_CLUSTER_NAMES/),
  );

  test('each alert of a paste is sought in its own cluster, by any of its names', async () => {
    const [us] = clusters;
    const eu = { ...us, name: 'eu', config: { ...us.config, ALERT_CLUSTER_NAMES: ['eu-west'] } };
    const paste = 'cluster=replay node=node-1 cluster=EU_West node=node-2';
    const { resolution } = await locate([us, eu], paste, () => Promise.resolve([]));
    const found = resolution.targets.map(({ cluster, node }) => `${cluster.name}/${node.name}`);
    expect(found).toEqual(['replay/node-1', 'eu/node-2']);
  });

  test('`check` in a terminal takes them too', async () => {
    const env = { KUBECONFIG: replay.kubeconfig };
    const [text, json] = await Promise.all([
      runCli(['check', 'pod', 'shop/cart-3'], env),
      runCli(['check', '10.244.0.4', '--json'], env),
    ]);
    expect(text.stdout).toMatch(/^The pod `?shop\/cart-3`? runs on node-3.*replay\/node-3: /s);
    expect(JSON.parse(json.stdout)).toMatchObject({ node: 'node-4', pod: { name: 'shop/cart-4' } });
  });
});

test('Slack says what befell a pod, even one that has gone', async () => {
  const nodes = [LEAKING, { ...HEALTHY, pods: [pod('cart-0', '10.244.0.7', oomKilled())] }];
  const { ask, cluster } = await testBot({ nodes });
  const killed = /cart-0 runs on node-2. It was OOM-killed 5 minutes ago.*3 times.*node-2: /s;
  await ask('pod cart-0 -n shop', killed);
  await ask('*[FIRING:1]* KubePodCrashLooping\n • *namespace:* `shop`\n • *pod:* `cart-0`', killed);

  cluster.state.events.push({
    metadata: { name: 'search-0.1' },
    involvedObject: { kind: 'Pod', namespace: 'shop', name: 'search-0' },
    reason: 'Evicted',
    source: { component: 'kubelet', host: 'node-1' },
    lastTimestamp: new Date(Date.now() - 120_000),
  });
  await ask('shop/search-0', /has gone from node-1. It was evicted 2 minutes ago.*is leaking/s);

  // An OOM kill leaves no event, but the bot has seen it on the kubelet.
  cluster.changeNode('node-2', { pods: [] });
  await ask('cart-0', /cart-0 has gone from node-2. It was OOM-killed 5 minutes ago/);

  for (const name of ['cart-0', 'node=node-1', 'node-1:10250']) {
    expect(textOf(await ask(`restart ${name}`, /whole name|no node named/))).not.toContain(
      'approv',
    );
  }

  cluster.denied.add('list pods');
  await ask('pod shop/other-0', /right to list pods.*podLookup: true/s);
  await ask('other-0', /no node named other-0.*right to list pods/);
});
