import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/platform/config/config.ts';
import { APPROVER, CHANNEL, startSlackStandIn, textOf } from '../../src/demo/slack/stand-in.ts';
import { MINUTE_MS } from '../../src/core/node/units.ts';
import { restartPod } from '../../src/features/restarts/rules/restart-pod.ts';
import { chatWith } from '../support/bot.ts';
import { renderChart, run } from '../support/chart.ts';
import { freePort } from '../support/free-port.ts';
import { loadImages } from './images.ts';
import { LAB_IMAGE, apply, kubectl, kubeletStarts, lab, labKubeconfig, onNode } from './lab.ts';
import { DEPARTURES, PLATFORM_ADDITIONS } from './pod-departures.ts';
import { FULL, hasTurn } from './rotation.ts';

const NODE = 'node-3';
const LAB_NODES = ['node-1', 'node-2', 'node-3', 'node-4'];
const NAMESPACE = 'e2e-chart';
const RESTARTS = { enabled: true, namespace: 'e2e-chart-restarts' };
const { RESTART_IMAGE } = loadConfig({}).clusters[0];
const AS_BOT = `--as=system:serviceaccount:${NAMESPACE}:kubelet-check`;
const TAG = `e2e-${process.pid}`;
const IMAGES = { bot: `lab.local/kubelet-check:${TAG}`, valkey: `lab.local/valkey:${TAG}` };
const CLAIMS = ['kubelet-check-data', 'kubelet-check-valkey'];

const remoteEnv = { LAB_NAME: `kubelab-far-${process.pid}`, LAB_PORT: String(await freePort()) };
const remoteKubeconfig = join(tmpdir(), remoteEnv.LAB_NAME, 'admin.kubeconfig');
const remote = (...args) => lab(args, { env: remoteEnv });
const here = (...args) => kubectl('-n', NAMESPACE, ...args);

const slack = await startSlackStandIn();
const chat = chatWith(slack);
const slackPort = new URL(slack.env.SLACK_API_URL).port;
let values;

function helm(kubeconfig, chartValues) {
  const release = ['kubelet-check', 'manifests/chart', '-n', NAMESPACE, '--create-namespace'];
  const flags = ['--kubeconfig', kubeconfig, '-f', '-', '--wait', '--timeout=150s'];
  return run('helm', ['upgrade', '--install', ...release, ...flags], {
    input: JSON.stringify(chartValues),
  });
}

const botPods = async () =>
  (await here('get', 'pods', '-l', 'app.kubernetes.io/component=bot', '-o', 'name')).split('\n');

/** Adds to the values so far, and waits until only the new pods are left. */
async function upgrade(more) {
  values = { ...values, ...more };
  try {
    await helm(labKubeconfig(), values);
  } catch (error) {
    const logs = await here('logs', 'deploy/kubelet-check', '-c', 'bot').catch(String);
    throw new Error(`${await here('describe', 'pods')}\n${logs}`, { cause: error });
  }
  await expect.poll(botPods).toHaveLength(values.replicas ?? 1);
  await expect.poll(slack.connections).toBe(values.replicas ?? 1);
}

const inBot = (...command) => here('exec', 'deploy/kubelet-check', '-c', 'bot', '--', ...command);
const doctor = () =>
  inBot('kubelet-check', 'doctor').catch(({ stdout, stderr }) => stdout + stderr);

async function approve(request) {
  await slack.click(request, 'restart.approve');
  await expect.poll(() => textOf(request)).toMatch(/kubelet restarted|not restarted|failed/);
  expect(textOf(request)).toContain('kubelet restarted');
}

/** Its deadline has long passed, so it could restart nothing. */
const podFor = (nodeName) =>
  restartPod(
    { requestId: '0123456789abcdef', nodeName, deadlineMs: 0, startedByMs: 0 },
    { RESTART_NAMESPACE: RESTARTS.namespace, RESTART_IMAGE },
  );

const secret = (name, stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: NAMESPACE },
  stringData,
});

/** The lab has no storage provisioner. */
const volumeFor = (claim) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name: claim },
  spec: {
    capacity: { storage: '2Gi' },
    accessModes: ['ReadWriteOnce'],
    claimRef: { name: claim, namespace: NAMESPACE },
    local: { path: `/var/lib/${NAMESPACE}/${claim}` },
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [NODE] }] },
        ],
      },
    },
  },
});

beforeAll(async () => {
  const [slackAddress] = await Promise.all([
    lab(['door', slackPort]),
    loadImages(NODE, IMAGES),
    remote('up', '1'),
    onNode(NODE, `mkdir -p ${CLAIMS.map((claim) => volumeFor(claim).spec.local.path).join(' ')}`),
  ]);
  // The lab reaches no registry, so its own busybox takes the name that containerd looks up.
  const pinned = `docker.io/library/${RESTART_IMAGE.replace(/:[^@]*@/, '@')}`;
  const tag = ['ctr', '-n', 'k8s.io', 'images', 'tag', '--force', LAB_IMAGE, pinned];
  await Promise.all([lab(['exec', NODE, ...tag]), remote('exec', 'node-1', ...tag)]);
  const { SLACK_API_URL, ...tokens } = slack.env;
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await apply(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE, labels } },
    secret('kubelet-check', { ...tokens, REDIS_PASSWORD: 'a $(pass) "word\n' }),
    ...CLAIMS.map(volumeFor),
  );
  // The stand-in hands out loopback URLs, so a sidecar leads that port of the pod to it.
  const forward = `nc -ll -p ${slackPort} -e nc ${slackAddress.replace(':', ' ')}`;
  const command = ['sh', '-c', `trap exit TERM; ${forward} & wait`];
  values = {
    image: { repository: 'lab.local/kubelet-check', tag: TAG },
    clusterName: 'near',
    nodeSelector: { 'kubernetes.io/hostname': NODE },
    settings: { SLACK_API_URL, ALERT_CHANNEL: CHANNEL, RESTART_SETTLE: '1s' },
    initContainers: [{ name: 'slack', image: LAB_IMAGE, restartPolicy: 'Always', command }],
  };
});

afterAll(async () => {
  const uninstall = ['uninstall', 'kubelet-check', '-n', NAMESPACE, '--ignore-not-found'];
  await Promise.all([remote('down'), run('helm', [...uninstall, '--kubeconfig', labKubeconfig()])]);
  await here('delete', 'deployments,pods,pvc', '--all');
  await kubectl('delete', 'pv', ...CLAIMS, '--ignore-not-found');
  await kubectl('delete', 'namespace', NAMESPACE, '--ignore-not-found', '--wait=false');
  await onNode(
    NODE,
    `rm -rf /var/lib/${NAMESPACE}; ctr -n k8s.io images rm ${IMAGES.bot} ${IMAGES.valkey}`,
  );
  for (const port of [slackPort, remoteEnv.LAB_PORT]) await closeDoor(port);
  await slack.close();
  expect(slack.violations).toEqual([]);
});

async function closeDoor(port) {
  const pids = ['inside', 'outside'].map((side) => `pid/door-${port}-${side}`);
  const script = 'for file; do [ ! -f $file ] || { kill -- -$(cat $file); rm $file; }; done';
  await run('bash', ['-c', script, 'close-door', ...pids], { cwd: dirname(labKubeconfig()) });
}

// Each test upgrades the release that the one before it left.
describe('the chart', () => {
  test('with its defaults, answers a check and can create nothing', async () => {
    await upgrade({});
    expect(textOf(await chat.ask(NODE, /RSS/))).toContain('near');
    await chat.ask(`restart ${NODE}`, /RESTART_APPROVERS/);
    expect(await doctor()).toContain('\n0 failures, 0 warnings.');
    const rights = (await here('auth', 'can-i', '--list', AS_BOT)).split('\n').slice(1);
    const writes = rights.filter((line) => /\[(?!(get|list|get list)\])[^[]*$/.test(line));
    // Everyone may ask about themselves.
    expect(writes.filter((line) => !line.startsWith('selfsubject'))).toEqual([]);
    expect(writes).not.toEqual([]);

    const metrics = `/api/v1/namespaces/${NAMESPACE}/services/kubelet-check:http/proxy/metrics`;
    await expect
      .poll(() => kubectl('get', '--raw', metrics))
      .toMatch(/kubelet_check_nodes{cluster="near",verdict="healthy"} [1-9]/);
  });

  test('without nodes/proxy, restarts the kubelet of the node that it runs on', async () => {
    // Each of the lab's kubelets has a CA of its own, which its certificate's file ends with.
    const cas = await Promise.all(
      LAB_NODES.map((node) => onNode(node, 'cat /var/lib/kubelet/pki/kubelet.crt')),
    );
    await apply(secret('kubelet-cas', { 'ca.crt': cas.join('\n') }));
    await upgrade({
      restarts: { ...RESTARTS, approvers: [APPROVER] },
      kubeletAccess: 'direct',
      kubeletPods: true,
      settings: { ...values.settings, KUBELET_CA_FILE: '/cas/ca.crt', SWEEP_INTERVAL: '30s' },
      extraVolumes: [{ name: 'cas', secret: { secretName: 'kubelet-cas' } }],
      extraVolumeMounts: [{ name: 'cas', mountPath: '/cas' }],
    });
    for (const account of [AS_BOT, `${AS_BOT}-reader`]) {
      const path = `/api/v1/nodes/${NODE}/proxy/metrics`;
      await expect(kubectl('get', '--raw', path, account)).rejects.toThrow('"nodes/proxy"');
    }
    expect(await doctor()).toMatch(
      /cannot restart one[^]*It sees OOM kills[^]*gives metrics: RSS[^]*\n0 failures, 0 warnings/,
    );
    const [before, pods] = [await kubeletStarts(NODE), await botPods()];
    await approve(await chat.ask(`restart ${NODE}`, /needs approval/));
    expect(await kubeletStarts(NODE)).toBe(before + 1);
    expect(await botPods()).toEqual(pods);
    await expect.poll(() => kubectl('get', 'pods', '-n', RESTARTS.namespace)).toBe('');
    await expect
      .poll(() => kubectl('get', 'events', '-n', 'default'))
      .toContain('approved in Slack by @approver');
    expect(await kubectl('get', 'leases', '-n', RESTARTS.namespace)).toContain('kubelet-check-b');
  });

  // A trend takes a quarter of an hour.
  test.runIf(FULL)("and finds node-1's growth", { timeout: 40 * MINUTE_MS }, async () => {
    // The summary's one reason may be the profile that the release before took.
    const check = async () =>
      textOf(await chat.press(await chat.ask('node-1', /RSS/), 'check.details', /Evidence/));
    await expect
      .poll(check, { timeout: 35 * MINUTE_MS, interval: MINUTE_MS })
      .toMatch(/rose steadily[^]*KUBELET_ACCESS=direct/);
  });

  describe("with the bot's service account", () => {
    function create(change = () => undefined) {
      const pod = podFor(NODE);
      change(pod, pod.spec.containers[0]);
      const flags = [AS_BOT, '--dry-run=server', '--validate=false'];
      return lab(['kubectl', 'create', '-f', '-', ...flags], { input: JSON.stringify(pod) });
    }

    test('the restart pod is admitted, in its own namespace only', async () => {
      expect(await create()).toContain('created');
      for (const namespace of ['default', 'kube-system', NAMESPACE]) {
        const move = (pod) => (pod.metadata.namespace = namespace);
        await expect(create(move)).rejects.toThrow('cannot create resource "pods"');
      }
    });

    test.each(PLATFORM_ADDITIONS)('it is admitted with what %s adds', async (_, change) => {
      expect(await create(change)).toContain('created');
    });

    test.each(DEPARTURES)('%s is denied', async (_, words, change) => {
      await expect(create(change)).rejects.toThrow(new RegExp(`AdmissionPolicy.*denied.*${words}`));
    });
  });

  test('not even an admin can change a restart pod, or add a container to it', async () => {
    const pod = podFor('absent');
    const onPod = (verb, ...args) =>
      kubectl(verb, 'pod', pod.metadata.name, '-n', RESTARTS.namespace, ...args);
    const patch = (spec, ...flags) => onPod('patch', '-p', JSON.stringify({ spec }), ...flags);
    await lab(['kubectl', 'create', '-f', '-'], { input: JSON.stringify(pod) });
    onTestFinished(() => onPod('delete', '--force', '--ignore-not-found'));
    await expect(patch({ containers: [{ name: 'restart', image: 'other' }] })).rejects.toThrow(
      'the image must be',
    );
    await expect(
      patch(
        { ephemeralContainers: [{ name: 'debug', image: LAB_IMAGE }] },
        '--subresource=ephemeralcontainers',
      ),
    ).rejects.toThrow('may not set ephemeralContainers');
  });

  test('serves a second cluster through an exec plugin, as two replicas on Valkey', async () => {
    const access = { accessOnly: true, restarts: RESTARTS, access: { createToken: true } };
    await helm(remoteKubeconfig, access);
    const field = (key) => {
      const template = `go-template={{index .data "${key}"}}`;
      return remote(
        'kubectl',
        '-n',
        NAMESPACE,
        'get',
        'secret/kubelet-check-token',
        '-o',
        template,
      );
    };
    await expect.poll(() => field('token')).toMatch(/^[\w=]{100,}$/);
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = {
      apiVersion,
      kind: 'ExecCredential',
      status: { token: atob(await field('token')) },
    };
    const cluster = {
      server: `https://${await lab(['door', remoteEnv.LAB_PORT])}`,
      'certificate-authority-data': await field('ca.crt'),
    };
    const exec = {
      apiVersion,
      command: '/plugins/cat',
      args: ['/etc/kubelet-check/kubeconfig/credential'],
    };
    const config = {
      contexts: [{ name: 'arn:far/away', context: { cluster: 'far', user: 'far' } }],
      clusters: [{ name: 'far', cluster }],
      users: [{ name: 'far', user: { exec } }],
    };
    await apply(
      secret('far', { config: JSON.stringify(config), credential: JSON.stringify(credential) }),
    );
    const plugin = {
      name: 'plugin',
      image: LAB_IMAGE,
      command: ['cp', '/bin/busybox', '/plugins/cat'],
    };
    const state = { kind: 'valkey', valkey: { image: IMAGES.valkey } };
    await expect(helm(labKubeconfig(), { ...values, state })).rejects.toThrow('an empty store');
    await upgrade({
      kubeletAccess: 'proxy',
      replicas: 2,
      state: { ...state, abandon: 'volume' },
      kubeconfig: { existingSecret: 'far' },
      config: { clusters: { far: { context: 'arn:far/away' } } },
      initContainers: [...values.initContainers, plugin],
    });

    // Valkey starts empty, and the cluster remembers the restart above.
    await chat.seen(/Restarts in near are halted, since the record of them was damaged or lost/);
    expect(textOf(await chat.ask('far/node-1', /RSS/))).toContain('far');
    expect(textOf(await chat.ask(`near/${NODE}`, /RSS/))).toContain('near');
    const report = await doctor();
    expect(report).toMatch(
      /Redis persists[^]*Cluster far[^]*lists 1 node[^]*another command is refused/,
    );
    expect(report).toMatch(/Restarts in near are halted[^]*\n0 failures, 1 warning/);
  });

  test.runIf(hasTurn('chart-upgrade'))(
    'a pending approval outlives an upgrade, and a new Valkey',
    async () => {
      const request = await chat.ask('restart far/node-1', /needs approval/);
      const before = await botPods();
      await upgrade({ settings: { ...values.settings, LOG_LEVEL: 'debug' } });
      expect((await botPods()).filter((pod) => before.includes(pod))).toEqual([]);

      await here('delete', 'pod', '-l', 'app.kubernetes.io/component=valkey');
      for (const pod of await botPods()) {
        await expect.poll(() => here('logs', pod, '-c', 'bot')).toContain('Redis is back');
      }
      await approve(request);
      const log = await remote('exec', 'node-1', 'cat', '/var/log/kubelet.log');
      expect(log.match(/"Kubelet version"/g)).toHaveLength(2);
    },
  );

  test('the API server takes install.yaml and every optional object', async () => {
    const tryOut = (input) =>
      lab(['kubectl', 'create', '--dry-run=server', '-f', '-'], { input, env: remoteEnv });
    await run('helm', [
      'uninstall',
      'kubelet-check',
      '-n',
      NAMESPACE,
      '--kubeconfig',
      remoteKubeconfig,
    ]);
    for (const name of ['kubelet-check', 'bots', 'restarts'])
      await remote('kubectl', 'create', 'namespace', name);
    expect(await tryOut(readFileSync('manifests/install.yaml', 'utf8'))).toContain('deployment');
    const { text } = await renderChart({
      state: { kind: 'valkey' },
      restarts: {
        ...values.restarts,
        namespace: 'restarts',
        createNamespace: false,
        priorityClassName: 'system-node-critical',
      },
      ingress: { enabled: true, host: 'bot.example.org', tlsSecret: 'tls', className: 'any' },
      networkPolicy: {
        enabled: true,
        from: [{ podSelector: {} }],
        egress: [{ ports: [{ port: 443 }] }],
      },
    });
    expect(await tryOut(text)).toMatch(/networkpolicy[^]*resourcequota[^]*ingress/);
  });
});
