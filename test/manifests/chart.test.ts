import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { loadConfig } from '../../src/platform/config/config.ts';
import { DIRECT } from '../../src/platform/kube/access-review.ts';
import { POD_LOOKUP, permissionsFor } from '../../src/features/doctor/check-permissions.ts';
import { restartPod } from '../../src/features/restarts/rules/restart-pod.ts';
import { renderChart, run } from '../support/chart.ts';
import { findProgram } from '../support/programs.ts';

const restarts = { enabled: true, approvers: ['U0APPROVER1', 'S0APPROVERS'] };
const ingress = { enabled: true, host: 'bot.example.org' };
const noProxy = { kubeletAccess: 'none', settings: { PROMETHEUS_URL: 'http://prometheus:9090' } };

function scratchFile(name, content) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-chart-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** The settings as the bot in the pod would read them. */
function configOf(chart) {
  const [settings, file] = chart.all('ConfigMap');
  const CONFIG_FILE = file && scratchFile('config.yaml', file.data['config.yaml']);
  return loadConfig({ ...settings.data, CONFIG_FILE });
}

function rightsOf(chart) {
  return [...chart.all('ClusterRole'), ...chart.all('Role')]
    .flatMap(({ metadata, rules }) => rules.map((rule) => ({ ...rule, ...metadata })))
    .flatMap(({ verbs, resources, apiGroups, namespace = '*' }) =>
      verbs.flatMap((verb) => resources.map((name) => [verb, apiGroups, name, namespace].join())),
    )
    .sort((a, b) => (a < b ? -1 : 1));
}

describe.skipIf(!findProgram('helm'))('the chart', () => {
  test.each([
    ['by default', {}],
    ['with restarts', { restarts: { ...restarts, namespace: 'elsewhere' } }],
    ['without the proxy', noProxy],
    ['with inspection', { inspection: { enabled: true } }],
    ['with inspection and restarts', { inspection: { enabled: true }, restarts }],
    ['with approvers, while restarts are off', { restarts: { ...restarts, enabled: false } }],
  ])('grants exactly what its settings need %s', async (_, values) => {
    const chart = await renderChart(values);
    const needed = permissionsFor(configOf(chart).clusters[0]).map(
      ({ verb, group = '', resource, namespace = '*' }) =>
        [verb, group, resource, namespace].join(),
    );
    expect(rightsOf(chart)).toEqual(needed.sort());
  });

  test('reads the locks of other maintainers whenever restarts are on', async () => {
    const rights = rightsOf(await renderChart({ restarts: { ...restarts, readLocks: false } }));
    const locks = ['get,apps,daemonsets,*', 'get,coordination.k8s.io,leases,*'];
    expect(rights).toEqual(expect.arrayContaining(locks));
  });

  test("pins the restart pod's image by digest, to the one that the bot has by itself", async () => {
    const chart = await renderChart({ restarts });
    const image = configOf(chart).clusters[0].RESTART_IMAGE;
    expect(image).toMatch(/@sha256:[\da-f]{64}$/);
    expect(image).toBe(loadConfig({}).clusters[0].RESTART_IMAGE);
    expect(JSON.stringify(chart.one('ValidatingAdmissionPolicy'))).toContain(image);
  });

  test('lets the bot only read by default, and only nodes without the proxy', async () => {
    const nodes = ['get,,nodes,*', 'list,,nodes,*'];
    expect(rightsOf(await renderChart())).toEqual([...nodes, 'get,,nodes/proxy,*'].sort());
    expect(rightsOf(await renderChart(noProxy))).toEqual(nodes);
  });

  test('in direct mode, gives the three rights to a second account, whose token the bot reads', async () => {
    const chart = await renderChart({ restarts }, '-f', 'manifests/strict-values.yaml');
    const direct = DIRECT.map(({ verb, resource }) => `${verb},,${resource},*`);
    expect(rightsOf(chart)).toEqual(['get,,nodes,*', 'list,,nodes,*', ...direct].sort());
    const [reader] = chart
      .all('ClusterRoleBinding')
      .filter(({ roleRef }) => roleRef.name.endsWith('-reader'));
    expect(reader.subjects).toMatchObject([{ name: 'kubelet-check-reader' }]);
    const { volumeMounts } = chart.one('Deployment').spec.template.spec.containers[0];
    const { mountPath } = volumeMounts.find(({ name }) => name === 'reader');
    expect(configOf(chart).clusters[0].KUBELET_TOKEN_FILE).toBe(`${mountPath}/token`);
  });

  test('puts commonLabels on everything and in no selector, and can leave the rights to others', async () => {
    const on = { enabled: true };
    const values = {
      restarts,
      kubeletAccess: 'direct',
      state: { kind: 'valkey' },
      replicas: 2,
      networkPolicy: on,
      serviceMonitor: on,
    };
    const chart = await renderChart({
      ...values,
      commonLabels: { team: 'sre' },
      rbac: { create: false },
    });
    const pods = chart.all('Deployment').map(({ spec }) => spec.template);
    for (const { metadata } of [...chart.objects, ...pods])
      expect(metadata.labels.team).toBe('sre');
    expect(chart.text.match(/team: sre/g)).toHaveLength(chart.objects.length + pods.length);
    expect(chart.objects.filter(({ kind }) => kind.includes('Role'))).toEqual([]);
  });

  test.each(['volume', 'valkey'])(
    'with a %s, stops the old bot before it starts the new',
    async (kind) => {
      const deployments = (await renderChart({ state: { kind } })).all('Deployment');
      expect(new Set(deployments.map(({ spec }) => spec.strategy.type))).toEqual(
        new Set(['Recreate']),
      );
    },
  );

  test('grants what finding a pod takes only when told to', async () => {
    const [plain, more] = [await renderChart(), await renderChart({ podLookup: true })];
    const added = rightsOf(more).filter((right) => !rightsOf(plain).includes(right));
    expect(added).toEqual(POD_LOOKUP.map(({ verb, resource }) => `${verb},,${resource},*`).sort());
  });

  test("by default closes the bot's port, and lets only the bot reach Valkey", async () => {
    const chart = await renderChart({ state: { kind: 'valkey' } });
    const [bot, valkey] = chart.all('NetworkPolicy').map(({ spec }) => spec);
    expect([bot.policyTypes, bot.ingress]).toEqual([['Ingress'], undefined]);
    expect(valkey.ingress).toMatchObject([{ from: [{ podSelector: bot.podSelector }] }]);
  });

  test('admits any Prometheus to a ServiceMonitor, until one is named', async () => {
    const admitted = async (from) => {
      const values = { serviceMonitor: { enabled: true }, networkPolicy: { from } };
      return (await renderChart(values)).one('NetworkPolicy').spec.ingress[0].from;
    };
    const [{ podSelector }] = await admitted([]);
    expect(podSelector.matchExpressions[0].values).toContain('prometheus');
    const own = [{ podSelector: { matchLabels: { app: 'own' } } }];
    expect(await admitted(own)).toEqual(own);
  });

  test("lets the kubelets' reader see pods only when told to", async () => {
    const rights = async (kubeletPods) =>
      rightsOf(await renderChart({ kubeletAccess: 'direct', kubeletPods }));
    expect(await rights(false)).not.toContain('get,,nodes/pods,*');
    expect(await rights(true)).toContain('get,,nodes/pods,*');
  });

  test('for the webhook, admits Alertmanager, needs the token and adds warnings', async () => {
    const on = { enabled: true };
    const values = { webhook: on, networkPolicy: on, prometheusRule: on };
    await expect(renderChart(values)).rejects.toThrow('needs settings.ALERT_CHANNEL');
    const chart = await renderChart({ ...values, settings: { ALERT_CHANNEL: 'C0123' } });
    const [{ ports, from }] = chart.one('NetworkPolicy').spec.ingress;
    expect(ports[0].port).toBe(chart.one('Service').spec.ports[0].port);
    expect(from[0].podSelector.matchLabels).toEqual({ 'app.kubernetes.io/name': 'alertmanager' });
    const [{ env }] = chart.one('Deployment').spec.template.spec.containers;
    expect(env.map(({ name }) => name)).toContain('WEBHOOK_TOKEN');
    const { rules } = chart.one('PrometheusRule').spec.groups[1];
    expect(rules.map(({ labels }) => labels.severity)).toEqual(['warning', 'warning']);
  });

  test.each([
    [{}, '/readyz'],
    [{ ingress, networkPolicy: { from: [{ namespaceSelector: {} }] } }, '/readyz?exclude=store'],
  ])('with %j, a pod is ready by %s', async (values, path) => {
    const [bot] = (await renderChart(values)).one('Deployment').spec.template.spec.containers;
    expect(bot.readinessProbe.httpGet.path).toBe(path);
  });

  test("pins the bot's own command, image and unit", async () => {
    const chart = await renderChart({ restarts: { ...restarts, unit: 'k3s', image: 'tools:2' } });
    const order = { requestId: '', nodeName: '', deadlineMs: 0, startedByMs: 0 };
    const [container] = restartPod(order, configOf(chart).clusters[0]).spec.containers;
    const pinned = (start) => {
      const { validations } = chart.one('ValidatingAdmissionPolicy').spec;
      const { expression } = validations.find((rule) => rule.expression.startsWith(start));
      return JSON.parse(expression.slice(start.length));
    };
    expect(pinned('variables.container.command ==')).toEqual(container.command);
    expect(pinned('variables.container.image ==')).toBe(container.image);
    expect(pinned('variables.container.args[2] in')).toEqual([container.args[2]]);
  });

  test('hands settings of every YAML type to the bot', async () => {
    const config = configOf(
      await renderChart({
        clusterName: 'prod',
        restarts,
        settings: {
          SWEEP_INTERVAL: 0,
          SWEEP_MAX_PROFILES: 1000,
          SHARE_PROFILES: false,
          RESTART_WINDOWS: ['mon-fri 09:00-17:00', 'sat,sun 10:00-11:00'],
          PROMETHEUS_SELECTOR: 'job=~"a|$(b)",x="y"',
        },
        kubeconfig: { existingSecret: 'others' },
        config: { clusters: { no: { context: 'arn:x/y', RESTART_APPROVERS: [] }, plain: {} } },
      }),
    );
    expect(config).toMatchObject({
      SWEEP_INTERVAL: 0,
      SWEEP_MAX_PROFILES: 1000,
      SHARE_PROFILES: false,
      clusters: [
        { name: 'prod', context: 'in-cluster', RESTART_APPROVERS: restarts.approvers },
        { name: 'no', context: 'arn:x/y', RESTART_APPROVERS: [] },
        { name: 'plain', context: 'plain', PROMETHEUS_SELECTOR: 'job=~"a|$(b)",x="y"' },
      ],
    });
    expect(config.clusters[0].RESTART_WINDOWS).toHaveLength(2);
  });

  test('mounts the CA of your own Redis where its setting points', async () => {
    const redis = { url: 'rediss://bot@redis:6380/1', caSecret: 'redis-ca' };
    const chart = await renderChart({ state: { kind: 'redis', redis } });
    const { volumes, containers } = chart.one('Deployment').spec.template.spec;
    const { name, secret } = volumes.find((volume) => volume.secret?.secretName === 'redis-ca');
    const { mountPath } = containers[0].volumeMounts.find((mount) => mount.name === name);
    expect(configOf(chart)).toMatchObject({
      REDIS_URL: redis.url,
      REDIS_CA_FILE: `${mountPath}/${secret.items[0].path}`,
    });
    expect(chart.all('PersistentVolumeClaim')).toEqual([]);
  });

  test('installs no bot in access-only mode, and needs no image for it', async () => {
    const subject = { kind: 'Group', name: 'bots', apiGroup: 'rbac.authorization.k8s.io' };
    const values = {
      accessOnly: true,
      restarts: { enabled: true },
      access: { subjects: [subject] },
    };
    const chart = await renderChart({ ...values, image: {} });
    for (const { kind } of chart.objects) expect(kind).toMatch(/Role|Policy|Account|Namespace/);
    expect(rightsOf(chart)).toEqual(rightsOf(await renderChart({ restarts })));
    for (const { subjects } of [...chart.all('RoleBinding'), chart.one('ClusterRoleBinding')]) {
      expect(subjects).toContainEqual(subject);
    }
  });

  test('renders the same every time, and rolls the pods when a secret changes', async () => {
    const values = { state: { kind: 'valkey' }, secrets: { REDIS_PASSWORD: 'one' }, restarts };
    const [first, again, changed] = await Promise.all(
      [values, values, { ...values, secrets: { REDIS_PASSWORD: 'two' } }].map((v) =>
        renderChart(v),
      ),
    );
    expect(again.text).toBe(first.text);
    for (const index of [0, 1]) {
      const template = (chart) => chart.all('Deployment')[index].spec.template;
      expect(template(changed)).not.toEqual(template(first));
    }
  });

  test("grants OpenShift's privileged constraint there only, in the restart namespace", async () => {
    const grants = async (...flags: string[]) =>
      (await renderChart({ restarts }, ...flags)).objects
        .filter(({ rules }) => rules?.some(({ verbs }) => verbs.includes('use')))
        .map(({ kind, metadata }) => [kind, metadata.namespace]);
    expect(await grants()).toEqual([]);
    expect(await grants('--api-versions', 'security.openshift.io/v1')).toEqual([
      ['Role', 'kubelet-check-restarts'],
    ]);
  });

  test('leaves the user ids to OpenShift when they are null', async () => {
    const podSecurityContext = { runAsUser: null, runAsGroup: null, fsGroup: null };
    const chart = await renderChart({ podSecurityContext });
    const { securityContext } = chart.one('Deployment').spec.template.spec;
    expect(Object.keys(securityContext)).toEqual(['runAsNonRoot', 'seccompProfile']);
  });

  test.each([
    [{ image: {} }, 'image.repository'],
    [{ replicas: 2 }, 'shared state'],
    [{ replica: 2 }, 'replica'],
    [{ kubeletAccess: 'none' }, 'PROMETHEUS_URL'],
    [{ commonLabels: { 'app.kubernetes.io/name': 'x' } }, 'commonLabels'],
    [{ settings: { ALERT_CHANEL: 'C01' } }, 'ALERT_CHANEL'],
    [{ settings: { SLACK_BOT_TOKEN: 'xoxb-1' } }, 'SLACK_BOT_TOKEN'],
    [{ settings: { RESTART_APPROVERS: 'U01' } }, 'RESTART_APPROVERS'],
    [{ restarts: { enabled: true } }, 'restarts.approvers'],
    [{ restarts: { enabled: true, approvers: ['@approver'] } }, 'approvers'],
    [{ restarts: { ...restarts, namespace: 'bots' } }, 'of its own'],
    [{ restarts: { ...restarts, namespace: 'kube-system' } }, 'of its own'],
    [{ restarts: { ...restarts, unit: '--now' } }, 'unit'],
    [{ state: { kind: 'valkey' }, secrets: { SLACK_BOT_TOKEN: 'x' } }, 'REDIS_PASSWORD'],
    [{ state: { kind: 'redis', redis: { url: 'redis://:secret@host' } } }, 'url'],
    [{ state: { redis: { url: 'redis://host' } } }, 'state.kind'],
    [{ serveOwnCluster: false }, 'kubeconfig.existingSecret'],
    [{ ingress: { enabled: true } }, 'ingress.host'],
    [{ ingress }, 'networkPolicy.from'],
  ])('refuses %j', async (values, words) => {
    await expect(renderChart(values)).rejects.toThrow(words);
  });

  test('refuses restarts on a Kubernetes that cannot pin the pod', async () => {
    await expect(renderChart({ restarts }, '--kube-version=1.29.9-eks')).rejects.toThrow('1.30');
    const chart = await renderChart({ restarts }, '--kube-version=1.30.1-eks');
    expect(chart.all('ValidatingAdmissionPolicy')).toHaveLength(1);
  });

  const withWebhook = { webhook: { enabled: true }, settings: { ALERT_CHANNEL: 'C0123' } };
  test.skipIf(!findProgram('promtool')).each([
    ['alert', {}],
    ['webhook', withWebhook],
  ])('has %s rules that fire when they should', async (name, values) => {
    const chart = await renderChart({ ...values, prometheusRule: { enabled: true } });
    const { spec } = chart.one('PrometheusRule');
    const cases = parse(readFileSync(`test/manifests/${name}-rules.test.yaml`, 'utf8'));
    const rule_files = [scratchFile('rules.json', JSON.stringify(spec))];
    const file = scratchFile('cases.json', JSON.stringify({ ...cases, rule_files }));
    expect(await run('promtool', ['test', 'rules', file])).toContain('SUCCESS');
  });
});
