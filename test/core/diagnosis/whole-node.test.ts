import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { toNodeInfo } from '../../../src/core/node/node.ts';
import { toPodList } from '../../../src/core/node/pod-list.ts';
import { familyOf } from '../../../src/core/node/system-pods.ts';
import { GIB, HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { readSnapshots } from '../../support/snapshots.ts';
import { course, heapOf, nodeOf, reading, snapshotOf, START_MS } from './cases.ts';

const recorded = async (name: string, more = {}) =>
  course(
    (
      await readSnapshots(fileURLToPath(new URL(`../../../recordings/${name}`, import.meta.url)))
    ).map((snapshot) => ({ ...snapshot, ...more })),
  );
const incidentsIn = (list) => toPodList(list)!.incidents;
const codes = (notes) => notes.map(({ code }) => code);

describe('on real nodes', () => {
  test("containerd's exec leak is the runtime's, and the kubelet stays healthy", async () => {
    const last = (await recorded('runtime-exec-leak')).at(-1);
    expect(last).toMatchObject({
      verdict: 'healthy',
      others: [
        { component: 'runtime', name: 'containerd', verdict: 'leak', leak: { id: 'unclassified' } },
      ],
    });
    expect(last.headline).toMatch(/node-1: containerd is leaking memory; the kubelet is fine/);
    expect(last.others[0].advice[1].text).toMatch(/containerd#10568.*containerd to v1.6.36/);
  });

  test('a shim for each new pod is no leak, and the answer says why the chart climbs', async () => {
    const answers = await recorded('runtime-filling');
    expect(answers.flatMap(({ others }) => others)).toEqual([]);
    expect(answers.at(-1).evidence[0].text).toMatch(/because pods went from \d+ to 59/);
    expect(answers.at(-1).advice).toEqual([
      { code: 'nothing-to-do', text: 'Nothing needs doing.' },
    ]);
  });

  test('a frozen containerd is named for as long as it is frozen, even while the node is Ready', async () => {
    const answers = await recorded('frozen-containerd');
    const isDown = answers.map(({ nodeProblems }) => codes(nodeProblems).includes('runtime-down'));
    expect(isDown.map(Number).join('')).toBe('0001111111111111000');
    expect(answers.filter(({ verdict }) => verdict === 'leak')).toEqual([]);
    expect(answers[8].headline).toBe('🚨 node-2: containerd is down and the node is NotReady');
    expect(answers[8].advice[0].text).toContain('Restarting the kubelet would not help');
    expect(answers.at(-1).headline).toBe('🟢 node-2: the kubelet is healthy');
  });

  test('pressure from a host daemon is put down to the host', async () => {
    // The recording lacks the configuration, whose threshold was raised to bring the evictions on.
    const [answer] = await recorded('host-daemon-evicts-pods', { config: { evictionHard: '90%' } });
    expect(answer).toMatchObject({
      verdict: 'healthy',
      nodeProblems: [
        { code: 'memory-pressure', severity: 'critical' },
        { code: 'pods-evicted', text: '3 pods were evicted recently.' },
      ],
    });
    expect(answer.cause).toMatchObject({ kind: 'host', text: expect.stringContaining('1.9 GiB') });
    expect(answer.account.rest.anonymousBytes).toBeGreaterThan(1.8 * GIB);
    expect(answer.missing.at(-1).text).toContain('--runtime-cgroups');
  });
});

/** A node of 16 GiB, read hourly. `at` gives the MiB of each part, and may add to the snapshot. */
function hours(count: number, at: (hour: number) => Record<string, any>) {
  return Array.from({ length: count }, (_, hour) => {
    const { runtime = 200, rest = 500, cache = 100, kubelet = 92, pods = {}, ...more } = at(hour);
    const group = (name: string, mib: number) => ({
      name,
      bytes: mib * MIB,
      anonymousBytes: mib * MIB,
      startMs: START_MS,
    });
    const listed = Object.entries({ 'shop/cart-0': 1000, ...pods }).map(([name, mib]) =>
      group(name, mib),
    );
    const system = [group('kubelet', kubelet), group('runtime', runtime)];
    const anonymousBytes = [...listed, ...system].reduce(
      (sum, { bytes }) => sum + bytes,
      rest * MIB,
    );
    const workingSetBytes = anonymousBytes + cache * MIB;
    return snapshotOf({
      node: nodeOf('16Gi'),
      reading: reading(hour + 1, { rssBytes: kubelet * MIB }),
      memory: {
        workingSetBytes,
        anonymousBytes,
        availableBytes: 16 * GIB - workingSetBytes,
        system,
        pods: listed.sort((a, b) => b.bytes - a.bytes),
      },
      ...more,
    });
  });
}
const after = async (count, at) => (await course(hours(count, at))).at(-1);

describe('beyond the kubelet', () => {
  test('a system pod is judged, with the command to run; a workload is only named', async () => {
    const last = await after(12, (hour) => ({
      pods: { 'kube-system/kube-proxy-x7k2p': 40 + 50 * hour, 'shop/hungry-5': 1000 + 300 * hour },
    }));
    expect(last.others).toMatchObject([
      { component: 'pod', name: 'kube-system/kube-proxy-x7k2p', verdict: 'leak' },
    ]);
    expect(last.others[0].advice[0].text).toMatch(
      /`kubectl -n kube-system delete pod kube-proxy-x7k2p`.*deletes no pods/,
    );
    expect(last.nodeMemory.topUsers[0].name).toBe('shop/hungry-5');
  });

  test('anonymous memory outside the pods can be a leak, and files there are none', async () => {
    expect((await after(12, (hour) => ({ rest: 500 + 200 * hour }))).others).toMatchObject([
      { component: 'unaccounted', verdict: 'leak', leak: { restartHelps: false } },
    ]);
    expect((await after(12, (hour) => ({ cache: 100 + 200 * hour }))).others).toEqual([]);
  });

  test('a slow leak is not taken for the drift of a large host', async () => {
    expect((await after(72, (hour) => ({ rest: 900 + 1.5 * hour }))).others).toMatchObject([
      { component: 'unaccounted', verdict: 'suspect' },
    ]);
  });

  test('a forecast adds up all that grows', async () => {
    const alone = await after(12, (hour) => ({ kubelet: 92 + 100 * hour }));
    const both = await after(12, (hour) => ({
      kubelet: 92 + 100 * hour,
      runtime: 200 + 100 * hour,
    }));
    const roomOf = ({ nodeMemory }) => nodeMemory.availableBytes - 100 * MIB;
    expect(both.forecast.earliestSeconds / roomOf(both)).toBeCloseTo(
      alone.forecast.earliestSeconds / roomOf(alone) / 2,
      7,
    );
    expect(both.others[0].forecast.earliestSeconds).toBe(both.forecast.earliestSeconds);
  });

  test('a forecast counts workloads that grow day after day, and not their daily swing', async () => {
    const paceOf = async (workload: (hour: number) => number) => {
      const { forecast, nodeMemory } = await after(52, (hour) => ({
        runtime: 200 + 40 * hour,
        pods: { 'shop/cache-0': workload(hour) },
      })).then(({ others, nodeMemory }) => ({ forecast: others[0].forecast, nodeMemory }));
      return (nodeMemory.availableBytes - 100 * MIB) / forecast.earliestSeconds;
    };
    const level = await paceOf(() => 2000);
    expect((await paceOf((hour) => 2000 + 120 * hour)) / level).toBeCloseTo(4, 0);
    expect((await paceOf((hour) => 2000 + 900 * Math.sin(hour / 3.82))) / level).toBeCloseTo(1, 2);
  });

  test('a restarted runtime is not green until it has stayed level, nor one that is no longer measured', async () => {
    const restarted = await course(
      hours(50, (hour) => ({ runtime: hour < 10 ? 200 + 80 * hour : 200 })),
    );
    const hidden = await after(40, (hour) =>
      hour < 10 ? { runtime: 200 + 80 * hour } : { memory: null },
    );
    for (const { headline } of [restarted[11], hidden]) {
      expect(headline).toMatch(
        /^🟡 .* leaked earlier, and is not shown to be fixed; the kubelet is fine/,
      );
    }
    expect(restarted.at(-1)).toMatchObject({ unfixed: [], headline: expect.stringMatching(/^🟢/) });
  });

  test('a static pod is not to be deleted', async () => {
    const last = await after(12, (hour) => ({
      pods: { 'kube-system/kube-proxy-node-1': 40 + 50 * hour },
    }));
    expect(last.others[0].advice[0].text).toMatch(/static pod.*crictl stop/);
  });

  test('the account has each part with its change over a day', async () => {
    const { account } = await after(40, (hour) => ({ runtime: 200 + 10 * hour }));
    expect(account.changeSeconds).toBe(24 * 3600);
    expect(account.parts.find(({ part }) => part === 'runtime')).toEqual({
      part: 'runtime',
      bytes: 590 * MIB,
      changeBytes: 240 * MIB,
    });
    expect(account.rest).toEqual({ anonymousBytes: 500 * MIB, cacheBytes: 100 * MIB });
  });

  test.each([
    ['kube-system/kube-proxy-x7k2p', 'kube-system/kube-proxy'],
    ['kube-system/kube-proxy-gke-pool-1', 'kube-system/kube-proxy'],
    ['calico-system/csi-node-driver-9zq4w', 'calico-system/csi-node-driver'],
    ['kube-system/kube-apiserver-gke-pool-1', null],
    ['kube-system/metrics-server-6649d66748-8rqzc', null],
    ['openshift-monitoring/prometheus-k8s-0', null],
    ['shop/agent-x7k2p', 'shop/agent'],
    ['rook-ceph/csi-rbdplugin-9zq4w', 'rook-ceph/csi-rbdplugin'],
    ['longhorn-system/instance-manager-0a6b1c2d3e4f5a6b7c8d9e0f1a2b3c4d', null],
    ['kube-system/backup-29012345-x7k2p', null],
  ])('%s is an agent of %s', (pod, family) => {
    expect(familyOf(pod, 'gke-pool-1')).toBe(family);
  });
});

describe("a node's problems", () => {
  const killed = (limit: string | undefined, hour: number) =>
    incidentsIn({
      items: [
        {
          metadata: { namespace: 'shop', name: 'cart-0' },
          spec: {
            containers: [
              { name: 'c', env: [{ value: 'secret' }], resources: { limits: { memory: limit } } },
            ],
          },
          status: {
            containerStatuses: [
              {
                name: 'c',
                restartCount: 7,
                lastState: {
                  terminated: {
                    reason: 'OOMKilled',
                    finishedAt: new Date(START_MS + hour * HOUR_MS).toISOString(),
                  },
                },
              },
            ],
          },
        },
      ],
    });
  const problemsOf = async (count, at) => (await after(count, at)).nodeProblems;

  test("tell a pod's own limit from the node running out", async () => {
    const own = await after(1, () => ({ incidents: killed('64Mi', 0.9) }));
    expect(own.headline).toBe(
      '⚠️ node-1: a pod was OOM-killed at its own limit; the kubelet is fine',
    );
    expect(own.nodeProblems[0].text).toMatch(/`shop\/cart-0`.*64 MiB; the node had room.*7 times/);
    expect(await problemsOf(1, () => ({ incidents: killed(undefined, 0.9) }))).toMatchObject([
      { severity: 'high', text: expect.stringContaining('the node ran out') },
    ]);
    expect(
      (await problemsOf(1, () => ({ incidents: killed('64Mi', 0.9), rest: 14_500 })))[0].text,
    ).toContain('does not say which');
  });

  test('do not blame the node for a kill because a pod was evicted for its disk', async () => {
    const evicted = (message: string) =>
      incidentsIn({
        items: [
          {
            metadata: { namespace: 'shop', name: 'logger' },
            spec: {},
            status: {
              reason: 'Evicted',
              message,
              conditions: [
                {
                  type: 'DisruptionTarget',
                  lastTransitionTime: new Date(START_MS + 0.9 * HOUR_MS).toISOString(),
                },
              ],
            },
          },
        ],
      })!;
    const killAfter = async (message: string) =>
      (
        await problemsOf(1, () => ({ incidents: [...evicted(message), ...killed('64Mi', 0.9)!] }))
      ).at(-1).text;
    expect(await killAfter('The node was low on resource: ephemeral-storage.')).toContain(
      'had room',
    );
    expect(await killAfter('The node was low on resource: memory.')).toContain(
      'does not say which',
    );
  });

  test('say so of a count of evictions that covers the whole life of the kubelet', async () => {
    const node = { ...nodeOf('16Gi'), diskPressure: true };
    const problems = await problemsOf(1, () => ({
      node,
      reading: reading(500, { evictions: 240 }),
    }));
    expect(problems.at(-1).text).toBe('240 pods were evicted since the kubelet started.');
  });

  test('leave no green on a kubelet whose metrics hang, however clean its profile', async () => {
    const problem = { code: 'kubelet-frozen', cause: 'No answer.', next: 'Look.' };
    const [{ headline }] = await course([
      snapshotOf({ reading: null, heap: heapOf(), gaps: [{ part: 'metrics', problem }] }),
    ]);
    expect(headline).toMatch(/^❓ node-1: the kubelet gave no metrics/);
  });

  test('forget a kill and an eviction after an hour or two', async () => {
    const at = (hour) => ({
      incidents: hour === 2 ? killed('64Mi', 2.9) : undefined,
      reading: reading(hour + 1, { evictions: hour < 2 ? 5 : 7 }),
    });
    const answers = (await course(hours(6, at))).slice(2);
    expect(answers[0].nodeProblems[0].text).toBe('2 pods were evicted recently.');
    expect(answers.map(({ nodeProblems }) => codes(nodeProblems))).toEqual([
      ['pods-evicted', 'oom-killed'],
      [],
      [],
      [],
    ]);
  });

  test('do not include evictions that cannot be dated, on a calm node', async () => {
    expect(await problemsOf(1, () => ({ reading: reading(500, { evictions: 9 }) }))).toEqual([]);
  });

  test('give the reason for NotReady, and blame no runtime for a network plugin', async () => {
    const message = 'container runtime network not ready: NetworkReady=false';
    const node = toNodeInfo({
      status: { conditions: [{ type: 'Ready', status: 'False', message }] },
    });
    expect(await problemsOf(1, () => ({ node }))).toEqual([
      { code: 'not-ready', severity: 'critical', text: `The node is NotReady: \`${message}\`.` },
    ]);
  });
});
