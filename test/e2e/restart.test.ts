import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { restartPod } from '../../src/features/restarts/rules/restart-pod.ts';
import { actionsOf } from '../support/bot.ts';
import { runCli } from '../support/bot-process.ts';
import {
  LAB_IMAGE,
  RESTART_NAMESPACE,
  apply,
  kubectl,
  kubeletStarts,
  labKubeconfig,
  onNode,
  restartPods,
  sleeper,
} from './lab.ts';
import { labBot, runPod } from './lab-bot.ts';
import { hasTurn } from './rotation.ts';

const APPROVE = 'restart.approve';
const NODES = ['node-2', 'node-3', 'node-4'];
const IMPATIENT = { RESTART_TIMEOUT: '15s', RESTART_CLOCK_SKEW: '1s' };
const phaseOf = (pod: string) => kubectl('get', 'pod', pod, '-o', 'jsonpath={.status.phase}');
const starts = () => Promise.all(NODES.map(kubeletStarts));

async function waitForKubelet(node: string) {
  await expect
    .poll(() => kubectl('get', '--raw', `/api/v1/nodes/${node}/proxy/healthz`))
    .toBe('ok');
  await kubectl('wait', '--for=condition=Ready', '--timeout=120s', `node/${node}`);
}

/** Asks for a restart before and after a pod's node label is taken off. */
async function doomPod() {
  await kubectl('label', '--overwrite', 'node', 'node-4', 'disk=ssd');
  await runPod(sleeper('picky', 'node-4', { nodeSelector: { disk: 'ssd' } }));
  const { slack, ask } = await labBot();
  const early = await ask('restart node-4', /needs approval/);
  expect(actionsOf(early)).toContain(APPROVE);
  // The bot soon edits the message, but a phone may go on showing its old button.
  const stale = structuredClone(early);
  await kubectl('label', 'node', 'node-4', 'disk-');
  const late = await ask(
    'restart node-4',
    /would kill 1 pod[^]*default\/picky: it needs the node label disk=ssd/,
  );
  return { slack, early, stale, late };
}

test('a pod whose node label is gone is named before the click, and survives', async () => {
  const before = await kubeletStarts('node-4');
  const { slack, early, stale, late } = await doomPod();
  // The button from before the label went does not get through either.
  await slack.click(stale, APPROVE);
  await expect.poll(() => textOf(early)).toMatch(/would kill 1 pod/);
  expect(actionsOf(late)).not.toContain(APPROVE);
  expect([await kubeletStarts('node-4'), await phaseOf('picky')]).toEqual([before, 'Running']);
});

test.runIf(hasTurn('doomed-pod'))(
  'confirmed, the restart does kill that pod, and the bot says so',
  async () => {
    const { slack, late } = await doomPod();
    await slack.click(late, 'restart.override');
    await expect.poll(() => textOf(late)).toMatch(/Ready before and not now: default\/picky/);
    expect(await phaseOf('picky')).toBe('Failed');
    await expect.poll(restartPods).toBe('');
  },
);

test('the script on the host refuses a late pod, another process, a wrong unit and a repeat', async () => {
  const [soon, never] = [Date.now() + 600_000, 0];
  await onNode('node-4', 'mkdir -p /run/kubelet-check-000000000000000c');
  const settings = { RESTART_NAMESPACE, RESTART_IMAGE: LAB_IMAGE, RESTART_PRIORITY_CLASS: null };
  const pod = (exit: number, deadlineMs: number, startedByMs: number, unit = 'kubelet') => {
    const order = {
      requestId: exit.toString(16).padStart(16, '0'),
      nodeName: 'node-4',
      deadlineMs,
      startedByMs,
    };
    return restartPod(order, { ...settings, RESTART_UNIT: unit });
  };
  const before = await kubeletStarts('node-4');
  onTestFinished(async () => {
    await kubectl('delete', 'pods', '--all', '--force', '-n', RESTART_NAMESPACE);
  });
  await apply(
    pod(10, never, soon),
    pod(11, soon, never),
    pod(12, soon, soon),
    pod(13, soon, soon, 'no-such-unit'),
  );
  const exits = 'jsonpath={.items[*].status.containerStatuses[0].state.terminated.exitCode}';
  await expect
    .poll(() => kubectl('get', 'pods', '-n', RESTART_NAMESPACE, '-o', exits))
    .toBe('10 11 12 13');
  expect(await kubeletStarts('node-4')).toBe(before);
});

test('a rolling restart of three nodes never has two down at once', async () => {
  await runPod(
    sleeper(
      'probed',
      'node-4',
      {},
      { readinessProbe: { exec: { command: ['true'] }, periodSeconds: 1 } },
    ),
  );
  const { slack, ask, backend } = await labBot({ RESTART_CONCURRENCY: '3' });
  const before = await starts();
  const offer = await ask(
    `restart ${NODES.join(' ')}`,
    /no ready replica elsewhere: default\/probed[^]*Restart 3 kubelets/,
  );
  await slack.click(offer, APPROVE);
  await expect
    .poll(() => textOf(offer), { timeout: 200_000 })
    .toMatch(/✅ Rolling restart done: 3 of 3/);
  expect(await starts()).toEqual(before.map((count) => count + 1));

  // By the nodes' own records: each went down only after the one before was up and serving.
  const outages = await Promise.all(
    NODES.map(async (node) => {
      const stopped = await onNode(node, 'systemctl show -p ActiveExitTimestamp --value kubelet');
      const line = await onNode(node, `grep '"Started kubelet"' /var/log/kubelet.log | tail -1`);
      const [, month, day, time] = /^I(\d\d)(\d\d) (\S+)/.exec(line)!;
      const upMs = Date.parse(`${new Date().getUTCFullYear()}-${month}-${day}T${time}Z`);
      return { downMs: Date.parse(stopped), upMs };
    }),
  );
  const [first, second, third] = outages.toSorted((a, b) => a.downMs - b.downMs);
  expect(second!.downMs).toBeGreaterThan(first!.upMs);
  expect(third!.downMs).toBeGreaterThan(second!.upMs);

  await expect.poll(restartPods).toBe('');
  await expect
    .poll(() => kubectl('describe', 'node', 'node-4'))
    .toMatch(/KubeletRestarted +\S+ +kubelet-check/);
  expect((await runCli(['audit'], backend.env)).stdout.match(/ {2}restarted {2}/g)).toHaveLength(3);
});

test('an image that cannot be pulled ends in a clear failure, with no lock or pod left', async () => {
  const { slack, ask } = await labBot({ ...IMPATIENT, RESTART_IMAGE: 'lab.local/missing:1' });
  const before = await kubeletStarts('node-4');
  const message = await ask('restart node-4', /needs approval/);
  await slack.click(message, APPROVE);
  await expect
    .poll(() => textOf(message))
    .toMatch(/was not restarted[^]*lab.local\/missing:1 cannot be pulled/);
  await expect.poll(restartPods).toBe('');
  expect(await kubeletStarts('node-4')).toBe(before);
  expect(textOf(await ask('restart node-4', /needs approval/))).not.toMatch(/wait its turn/);
});

test('a kubelet that does not come back fails clearly and halts the rollout', async () => {
  const config = '/etc/kubernetes/kubelet.yaml';
  const pair = ['node-3', 'node-4'];
  // An edit that waits on disk takes effect at the restart.
  for (const node of pair)
    await onNode(node, `cp ${config} ${config}.good && echo 'maxPods: [' >>${config}`);
  onTestFinished(async () => {
    for (const node of pair) await onNode(node, `mv ${config}.good ${config}`);
    for (const node of pair) await waitForKubelet(node);
  }, 200_000);
  const { slack, ask, seen } = await labBot(IMPATIENT);
  const offer = await ask(`restart ${pair.join(' ')}`, /Restart 2 kubelets/);
  await slack.click(offer, APPROVE);
  const alarm = textOf(await seen(/needs a person now[^]*did not come back[^]*are halted/));
  await expect
    .poll(() => textOf(offer))
    .toMatch(/Rolling restart stopped: 0 of 2[^]*not restarted/);
  await expect.poll(restartPods).toBe('');

  const [dead, spared] = alarm.includes('node-3') ? pair : pair.toReversed();
  await ask(dead!, /kubelet is down/);
  await ask(`restart ${spared}`, /are halted/);
  await ask('resume', /are resumed/);
  await ask(spared!, /is healthy/);
});

test("a StatefulSet's pod that the new kubelet rejects stops the rollout, and is named", async () => {
  const config = '/etc/kubernetes/kubelet.yaml';
  const pair = ['node-3', 'node-4'];
  const labels = { e2e: 'db' };
  const hostname = 'kubernetes.io/hostname';
  const affinity = {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [
          { matchExpressions: [{ key: hostname, operator: 'In', values: pair }] },
        ],
      },
    },
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: hostname, labelSelector: { matchLabels: labels } },
      ],
    },
  };
  const { spec } = sleeper('db', '', { affinity }, { resources: { requests: { memory: '1Gi' } } });
  await apply({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db', namespace: 'default' },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    },
  });
  onTestFinished(async () => {
    await kubectl('delete', 'statefulset', 'db');
    for (const node of pair)
      await onNode(node, `sed -i /^kubeReserved/d ${config} && systemctl restart kubelet`);
    for (const node of pair) await waitForKubelet(node);
  }, 200_000);
  await kubectl('rollout', 'status', '--timeout=120s', 'statefulset/db');
  // No pre-flight can see an edit that waits on disk. This one leaves the pods 600 MiB.
  for (const node of pair) {
    const capacity = await kubectl('get', 'node', node, '-o', 'jsonpath={.status.capacity.memory}');
    const reservedKib = Number.parseInt(capacity) - 700 * 1024;
    await onNode(node, `echo 'kubeReserved: {memory: ${reservedKib}Ki}' >>${config}`);
  }

  const { slack, ask } = await labBot({ ...IMPATIENT, RESTART_SETTLE: '5s' });
  const offer = await ask(`restart ${pair.join(' ')}`, /Restart 2 kubelets/);
  await slack.click(offer, APPROVE);
  await expect.poll(() => textOf(offer)).toMatch(/Rolling restart (stopped|done)/);
  expect(textOf(offer)).toMatch(/stopped: 1 of 2[^]*default\/db-[01] is not ready again/);
  const phases = await kubectl('get', 'pods', '-l', 'e2e=db', '-o', 'jsonpath={..status.phase}');
  expect(phases.split(' ').toSorted()).toEqual(['Pending', 'Running']);
});

test('with profiling off, the metrics still give a verdict', async () => {
  const config = '/etc/kubernetes/kubelet.yaml';
  await onNode(
    'node-4',
    `echo 'enableProfilingHandler: false' >>${config} && systemctl restart kubelet`,
  );
  onTestFinished(async () => {
    await onNode(
      'node-4',
      `sed -i /enableProfilingHandler/d ${config} && systemctl restart kubelet`,
    );
    await waitForKubelet('node-4');
  });
  await waitForKubelet('node-4');
  const { status, stdout } = await runCli([
    'check',
    'node-4',
    '--json',
    '--kubeconfig',
    labKubeconfig(),
  ]);
  expect([status, JSON.parse(stdout).verdict]).toEqual([0, 'healthy']);
  expect(stdout).toMatch(/Profiling is off/);
});
