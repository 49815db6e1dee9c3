import { expect, test } from 'vitest';
import type { RestartObservation } from '../../../../src/features/restarts/rules/observation.ts';
import { reportOn } from '../../../../src/features/restarts/rules/pod-report.ts';
import { judgeLaunched, judgeVerifying } from '../../../../src/features/restarts/rules/verify.ts';
import type { Restart } from '../../../../src/features/restarts/rules/restart.ts';
import { readSettings } from '../../../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../../../src/platform/config/settings.ts';

// Launched at 1,000 s with the defaults: the pod can fire until 1,150 s, and patience lasts 120 s.
const launch = {
  atMs: 1e6,
  deadlineMs: 1.12e6,
  namespace: 'ns',
  rssBytes: 9e8,
  readyPods: [{ uid: 'u', name: 'ns/web' }],
};
const situation = (
  nowSeconds: number,
  processStartMs: number,
  seen: Partial<RestartObservation>,
  lagMs = 0,
) => ({
  restart: { processStartMs: 5000 } as Restart,
  policy: readSettings(CLUSTER_SETTINGS, {}),
  launch,
  lagMs,
  nowMs: nowSeconds * 1000,
  seen: {
    node: 'ready' as const,
    reading: { atMs: nowSeconds * 1000 - lagMs, processStartMs, rssBytes: 1e8 },
    pod: { kind: 'ran' as const },
    leaseRenewedAtMs: 1.01e6,
    workloads: new Map([['u', 'ready' as const]]),
    ...seen,
  },
});
const kindOf = (finding: ReturnType<typeof judgeLaunched>) =>
  ('outcome' in finding ? finding.outcome : finding.state).kind;
const pending = { pod: { kind: 'pending' as const } };

test.each([
  ['a start time that only drifted', 1010, 6500, {}, null, 0, 'launched'],
  [
    'the slot is held while a slow clock could still fire the pod',
    1149,
    5000,
    pending,
    null,
    0,
    'launched',
  ],
  ['then the old process proves that it never ran', 1151, 5000, pending, null, 0, 'never-ran'],
  ['but not by a scrape from before the deadline', 1151, 5000, pending, null, 60_000, 'launched'],
  ['a pod that ran to no effect is an unknown outcome', 1300, 5000, {}, 1.16e6, 0, 'failed'],
  [
    'a pod that cannot start',
    1151,
    5000,
    { pod: { kind: 'start-failed' as const, reason: '' } },
    null,
    0,
    'never-ran',
  ],
  ['silence', 1151, 0, { reading: null }, 1.001e6, 0, 'failed'],
  ['silence that the bot has only just noticed', 9999, 0, { reading: null }, null, 0, 'launched'],
  [
    'silence of a spot node that is being reclaimed',
    1151,
    0,
    { reading: null, node: 'leaving' as const },
    1.001e6,
    0,
    'node-gone',
  ],
])('after the launch: %s', (_, now, startMs, seen, troubleSinceMs, lagMs, kind) => {
  const state = { kind: 'launched' as const, podProblem: null, troubleSinceMs };
  expect(kindOf(judgeLaunched(state, situation(now, startMs, seen, lagMs)))).toBe(kind);
});

const verifying = {
  kind: 'verifying' as const,
  newStartMs: 1.001e6,
  seenAtMs: 1.002e6,
  podProblem: null,
  troubleSinceMs: 1.002e6,
};

test.each([
  ['all is well, but pods can still turn unready', 1010, {}, 'verifying'],
  ['all is well and has settled', 1023, {}, 'restarted'],
  [
    "the Lease's last renewal could be the old process's",
    1023,
    { leaseRenewedAtMs: 1.002e6 },
    'verifying',
  ],
  ['the Lease is never renewed', 1130, { leaseRenewedAtMs: 9e5 }, 'failed'],
  ['the node stays NotReady', 1130, { node: 'not-ready' as const }, 'failed'],
  [
    'the kubelet restarts again',
    1010,
    { reading: { atMs: 0, processStartMs: 1.008e6, rssBytes: 1 } },
    'failed',
  ],
  ['it was not our pod', 1023, { pod: { kind: 'blocked' as const, reason: '' } }, 'superseded'],
  [
    "the restart cut off its own pod's start",
    1023,
    { pod: { kind: 'start-failed' as const, reason: '' } },
    'restarted',
  ],
  ['our pod was tidied away', 1023, { pod: { kind: 'absent' as const } }, 'restarted'],
])('with a new process: %s', (_, now, seen, kind) => {
  expect(kindOf(judgeVerifying(verifying, situation(now, 1.001e6, seen)))).toBe(kind);
});

test('a pod that does not get ready again is waited for, and then named', () => {
  const at = (now: number) =>
    judgeVerifying(
      verifying,
      situation(now, 1.001e6, { workloads: new Map([['u', 'not-ready']]) }),
    );
  expect(kindOf(at(1100))).toBe('verifying');
  expect(at(1130)).toMatchObject({
    outcome: { kind: 'restarted', unreadyPods: ['ns/web'], backInMs: 2000 },
  });
});

const ofRuntime = (
  nowSeconds: number,
  seen: Partial<RestartObservation>,
  kubeletStartMs = 5000,
) => ({
  ...situation(nowSeconds, kubeletStartMs, seen),
  restart: { component: 'runtime', processStartMs: 9e5 } as Restart,
});
const exited = (exitCode: number, message?: string) => ({
  pod: reportOn(
    { status: { containerStatuses: [{ state: { terminated: { exitCode, message } } }] } } as never,
    'runtime',
  ),
});

test.each([
  ["the unit's new start time", 1010, exited(0, '4000 1005000\n'), 'verifying'],
  ['the same start time as before', 1300, exited(0, '4000 4000\n'), 'failed'],
  ['a pod that ran and said nothing', 1300, exited(0), 'failed'],
  ['a unit that did not start', 1300, exited(20), 'failed'],
  ['a unit that would kill its containers', 1151, exited(14), 'never-ran'],
  ['a containerd newer than the approval', 1151, exited(11), 'superseded'],
  ['a pod that seems pending on a Ready node', 1300, pending, 'never-ran'],
  ['the same on a node that is not', 1300, { ...pending, node: 'not-ready' as const }, 'failed'],
])('containerd: %s', (_, nowSeconds, seen, expected) => {
  const state = { kind: 'launched', podProblem: null, troubleSinceMs: 1.001e6 } as const;
  expect(kindOf(judgeLaunched(state, ofRuntime(nowSeconds, seen)))).toBe(expected);
});

test('a new kubelet proves no restart of containerd, and fails one that was proven', () => {
  const watched = { podProblem: null, troubleSinceMs: null };
  expect(
    kindOf(judgeLaunched({ kind: 'launched', ...watched }, ofRuntime(1010, pending, 1.005e6))),
  ).toBe('launched');
  const verifying = {
    kind: 'verifying',
    newStartMs: 1.005e6,
    seenAtMs: 1.006e6,
    ...watched,
  } as const;
  expect(kindOf(judgeVerifying(verifying, ofRuntime(1030, {}, 1.02e6)))).toBe('failed');
});
