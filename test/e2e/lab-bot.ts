import { onTestFinished } from 'vitest';
import type { AppOptions } from '../../src/app.ts';
import type { Clock } from '../../src/platform/system/clock.ts';
import { BOT_ENV, runApp, testSlack } from '../support/bot.ts';
import { runCli } from '../support/bot-process.ts';
import { type StoreKind, testBackend } from '../support/stores.ts';
import {
  apply,
  kubectl,
  LAB_IMAGE,
  labKubeconfig,
  RESTART_NAMESPACE,
  type sleeper,
} from './lab.ts';

/** The settings of a bot that serves the lab as its admin. */
export const labEnv = () => ({
  ...BOT_ENV,
  KUBECONFIG: labKubeconfig(),
  RESTART_NAMESPACE,
  RESTART_IMAGE: LAB_IMAGE,
  RESTART_SETTLE: '1s',
});

/** The real app between the Slack stand-in and the lab. */
export async function labBot(
  env = {},
  store: StoreKind = 'sqlite',
  clock?: Clock,
  past?: AppOptions['past'],
) {
  // A bot that is stopped just after an outcome leaves its pod, and the next test's is another bot.
  onTestFinished(async () => {
    await kubectl('delete', 'pods', '--all', '--force', '-n', RESTART_NAMESPACE);
  });
  const chat = await testSlack();
  const backend = await testBackend(store);
  const running = await runApp(
    { ...labEnv(), ...chat.slack.env, ...backend.env, ...env },
    clock,
    past,
  );
  return { ...chat, ...running, backend };
}

/** The command line's report on a node. */
export async function checkInLab(node: string) {
  const { status, stdout } = await runCli(['check', node, '--json'], {
    KUBECONFIG: labKubeconfig(),
  });
  return { exitStatus: status, ...JSON.parse(stdout) };
}

/** Runs the pod until the test ends. */
export async function runPod(pod: ReturnType<typeof sleeper>) {
  await apply(pod);
  onTestFinished(async () => {
    await kubectl('delete', 'pod', pod.metadata.name, '--force', '--ignore-not-found');
  });
  await kubectl('wait', '--for=condition=Ready', '--timeout=120s', `pod/${pod.metadata.name}`);
}
