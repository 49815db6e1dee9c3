import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { APPROVER, textOf } from '../../src/demo/slack/stand-in.ts';
import { permissionsFor } from '../../src/features/doctor/check-permissions.ts';
import { checkPrometheus } from '../../src/features/doctor/check-prometheus.ts';
import { loadConfig } from '../../src/platform/config/config.ts';
import { openClusters } from '../../src/platform/open-clusters.ts';
import { probePrometheus } from '../../src/platform/prometheus/probe.ts';
import { HAS_PROMETHEUS, startPrometheus } from '../support/prometheus.ts';
import { labBot, labEnv, runPod } from './lab-bot.ts';
import {
  adminKubeconfig,
  apply,
  kubectl,
  kubeletScrape,
  kubeletStarts,
  RESTART_NAMESPACE,
  sleeper,
} from './lab.ts';
import { hasTurn } from './rotation.ts';

const NODE = 'node-2';
const ACCOUNT = 'e2e-prometheus';

/** The kubeconfig of a service account with just the rights that these settings need. */
async function serviceAccountFor(env: Record<string, string>) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const labels = { e2e: ACCOUNT };
  const account = { kind: 'ServiceAccount', name: ACCOUNT, namespace: 'default' };
  const grants = permissionsFor(loadConfig(env).clusters[0]).flatMap((right, index) => {
    const kind = right.namespace ? 'Role' : 'ClusterRole';
    const metadata = { name: `${ACCOUNT}-${index}`, namespace: right.namespace, labels };
    const common = { apiVersion: `${apiGroup}/v1`, metadata };
    const rule = {
      apiGroups: [right.group ?? ''],
      resources: [right.resource],
      verbs: [right.verb],
    };
    const roleRef = { apiGroup, kind, name: metadata.name };
    return [
      { ...common, kind, rules: [rule] },
      { ...common, kind: `${kind}Binding`, roleRef, subjects: [account] },
    ];
  });
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-e2e-'));
  onTestFinished(async () => {
    rmSync(folder, { recursive: true });
    const kinds = 'serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings';
    await kubectl('delete', kinds, '--all-namespaces', '--wait=false', '-l', `e2e=${ACCOUNT}`);
  });
  const metadata = { name: ACCOUNT, namespace: 'default', labels };
  await apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata }, ...grants);

  const kubeconfig = adminKubeconfig();
  kubeconfig.users[0].user = { token: await kubectl('create', 'token', ACCOUNT) };
  writeFileSync(join(folder, 'kubeconfig'), JSON.stringify(kubeconfig));
  return join(folder, 'kubeconfig');
}

test.skipIf(!HAS_PROMETHEUS)("works with what kube-prometheus-stack's rules leave", async () => {
  await runPod(sleeper('scraped', NODE));
  const drop = (source_labels: string[], regex: string) => ({
    source_labels,
    regex,
    action: 'drop',
  });
  const cadvisor = {
    ...kubeletScrape(NODE, '/metrics/cadvisor', '2s'),
    metric_relabel_configs: [
      drop(['__name__'], 'container_(spec.*|memory_mapped_file|memory_swap)'),
      drop(['id', 'pod'], '.+;'),
    ],
  };
  const scrapeConfigs = [kubeletScrape(NODE, '/metrics', '2s'), cadvisor];
  const prometheus = await startPrometheus({ scrapeConfigs });
  onTestFinished(prometheus.stop);
  const env = { ...labEnv(), KUBELET_ACCESS: 'none', PROMETHEUS_URL: prometheus.url };
  const [cluster] = await openClusters(loadConfig(env));
  onTestFinished(() => cluster.api.close());
  const node = (await cluster.nodes.get(NODE))!;

  const fixes = async () =>
    (await checkPrometheus(cluster, [node])).flatMap(({ fix }) => fix ?? []);
  await expect
    .poll(fixes)
    .toEqual([
      expect.stringContaining('resourcePath: /metrics/resource'),
      expect.stringContaining('cAdvisorMetricRelabelings'),
    ]);
  const { reading, memory } = (await cluster.source.measure(node)).parts;
  expect(Object.values(reading!)).not.toContain(null);
  expect(memory).toMatchObject({ isEstimated: true, workingSetBytes: null, system: [] });
  expect(memory!.availableBytes).toBeLessThan(node.capacityBytes! - reading!.rssBytes);
});

const SCRAPE_EVERY = hasTurn('slow-scrapes') ? '30s' : '3s';

test.skipIf(!HAS_PROMETHEUS)(
  `checks, sweeps and restarts without nodes/proxy, with scrapes every ${SCRAPE_EVERY}`,
  async () => {
    const scrapeConfigs = ['/metrics', '/metrics/resource'].map((path) =>
      kubeletScrape(NODE, path, SCRAPE_EVERY),
    );
    const prometheus = await startPrometheus({ scrapeConfigs });
    onTestFinished(prometheus.stop);
    const env = { ...labEnv(), KUBELET_ACCESS: 'none', PROMETHEUS_URL: prometheus.url };
    const KUBECONFIG = await serviceAccountFor(env);
    await expect(
      kubectl('--kubeconfig', KUBECONFIG, 'get', '--raw', `/api/v1/nodes/${NODE}/proxy/metrics`),
    ).rejects.toThrow('cannot get resource "nodes/proxy"');
    await expect
      .poll(async () => (await probePrometheus('lab', loadConfig(env).clusters[0])).nodeNames)
      .toEqual([NODE]);

    const bot = await labBot({ ...env, KUBECONFIG, SWEEP_INTERVAL: '5s' });
    const check = textOf(await bot.ask(NODE, /node-2: /));
    expect(check).toContain('the kubelet is healthy');
    expect(check).toMatch(/RSS: \d+ MiB/);
    expect(check).toMatch(/No heap profile.*KUBELET_ACCESS=none/);
    expect(check).not.toContain('no recent sample');

    // Only this node is scraped, so the others must not pass for healthy. In a new lab they count as
    // joining at first, so this waits until a sweep calls them unknown.
    await expect.poll(() => bot.logLines.join(), { timeout: 180_000 }).toMatch(/"unknown":[1-9]/);
    const digest = await bot.ask('digest now', /Kubelets in lab/, { user: APPROVER });
    expect(textOf(digest)).toMatch(/\d+ not measured, 1 healthy/);

    const startsBefore = await kubeletStarts(NODE);
    const offer = await bot.ask(`restart ${NODE}`, /\[Restart/);
    await bot.slack.click(offer, 'restart.approve', { user: APPROVER });
    expect(textOf(await bot.seen(/kubelet restarted/))).toMatch(/RSS \d+ MiB → \d+ MiB/);
    expect(await kubeletStarts(NODE)).toBe(startsBefore + 1);
    const onThisNode = ['-n', RESTART_NAMESPACE, '--field-selector', `spec.nodeName=${NODE}`];
    await expect.poll(() => kubectl('get', 'pods', ...onThisNode, '-o', 'name')).toBe('');
  },
);
