import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../src/core/node/units.ts';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { inspectionPod } from '../../src/features/inspect/inspection-pod.ts';
import { trialPod } from '../../src/features/restarts/rules/restart-pod.ts';
import { runCli } from '../support/bot-process.ts';
import { renderChart } from '../support/chart.ts';
import { labBot } from './lab-bot.ts';
import { apply, kubectl, lab, LAB_IMAGE, namespace, onNode } from './lab.ts';
import { INSPECTION_DEPARTURES, PLATFORM_ADDITIONS } from './pod-departures.ts';

const NODE = process.env.E2E_INSPECT_NODE ?? 'node-4';
const SETTINGS = { RESTART_NAMESPACE: 'e2e-inspection', RESTART_IMAGE: LAB_IMAGE };
const AS_BOT = '--as=system:serviceaccount:bots:kubelet-check';
const SECRET = 'hunter2-in-the-arguments';

let installed = [];

/** The chart's rights and policy, with no bot. */
async function install(restartsAreOn: boolean) {
  const restarts = {
    enabled: restartsAreOn,
    namespace: SETTINGS.RESTART_NAMESPACE,
    image: LAB_IMAGE,
  };
  const values = { accessOnly: true, inspection: { enabled: true }, restarts };
  installed = (await renderChart(values)).objects;
  await apply(namespace('bots'), ...installed);
}

afterAll(async () => {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: installed });
  await lab(['kubectl', 'delete', '--wait=false', '--ignore-not-found', '-f', '-'], { input });
});

function create(pod, change = () => undefined) {
  change(pod, pod.spec.containers[0]);
  const flags = [AS_BOT, '--dry-run=server', '--validate=false'];
  return lab(['kubectl', 'create', '-f', '-', ...flags], { input: JSON.stringify(pod) });
}

/** Shrinks the node so that half of the kubelet's threshold of 100 MiB is left. */
async function squeeze() {
  const path = `/api/v1/nodes/${NODE}/proxy/stats/summary?only_cpu_and_memory=true`;
  const { memory } = JSON.parse(await kubectl('get', '--raw', path)).node;
  await lab(['small', NODE, String(Math.ceil(memory.workingSetBytes / MIB) + 50)]);
  return kubectl('wait', '--for=condition=MemoryPressure', '--timeout=30s', `node/${NODE}`);
}

describe.each([false, true])('with restarts on: %s', (restartsAreOn) => {
  test("the bot's account may create the inspection pod, and no other", async () => {
    await install(restartsAreOn);
    const tried = (pod, change?) => create(pod, change).catch(({ stderr }) => stderr);
    // The API server takes a moment to load a policy.
    await expect
      .poll(() => tried(trialPod(NODE, SETTINGS)))
      .toMatch(restartsAreOn ? /created/ : /AdmissionPolicy.*denied/);
    for (const [, change] of [[], ...PLATFORM_ADDITIONS])
      expect(await tried(inspectionPod(NODE, SETTINGS), change)).toContain('created');
    for (const [what, change] of INSPECTION_DEPARTURES)
      expect(await tried(inspectionPod(NODE, SETTINGS), change), what).toMatch(
        /AdmissionPolicy.*denied/,
      );
    const renamed = (pod) => (pod.metadata.name = `kubelet-inspect-${NODE}`);
    expect(await tried(trialPod(NODE, SETTINGS), renamed)).toMatch(/AdmissionPolicy.*denied/);
  });
});

test('under memory pressure, the unit that holds the memory is named, and its secret is not', async () => {
  const hog = `/bin/bash -c 'held=$(head -c 500M /dev/zero | tr "\\\\0" x); touch /run/holding; while sleep 1; do :; done' --password=${SECRET}`;
  onTestFinished(async () => {
    await onNode(
      NODE,
      'systemctl stop log-shipper; umount /proc/meminfo; systemctl restart kubelet',
    );
    await kubectl('wait', '--for=condition=MemoryPressure=false', '--timeout=120s', `node/${NODE}`);
  });
  await onNode(NODE, `systemd-run --unit=log-shipper --setenv=TOKEN=${SECRET} ${hog}`);
  await onNode(NODE, 'until rm /run/holding; do sleep 0.2; done');
  // The kubelet's figure can be seconds old, and its restart frees memory, so one try may fall short.
  await expect.poll(squeeze).toContain('condition met');

  const bot = await labBot({ ...SETTINGS, INSPECT_NODES: 'true', RESTART_APPROVERS: '' });
  const summary = await bot.ask(NODE, /Who holds it/);
  const startMs = performance.now();
  const answer = textOf(await bot.press(summary, 'check.inspect', /Inside the node|⚠️ /));
  console.info(`${Math.round(performance.now() - startMs)} ms from the click:\n${answer}`);
  expect(answer).toMatch(/^.*log-shipper\.service[^]*Inside the node[^]*containerd-shim/);
  expect(await kubectl('get', 'pods', '-n', SETTINGS.RESTART_NAMESPACE, '-o', 'name')).toBe('');

  const printed = await onNode(NODE, (await runCli(['inspect', '--script'], {})).stdout);
  expect(printed).toContain('log-shipper.service');
  expect(await onNode(NODE, 'cat /proc/[0-9]*/cmdline; true')).toContain(SECRET);
  expect(JSON.stringify([printed, bot.slack.calls, bot.logLines])).not.toContain(SECRET);
});
