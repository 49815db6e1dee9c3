import { describe, expect, test } from 'vitest';
import { toNodeInfo } from '../../../../src/core/node/node.ts';
import { reportOn } from '../../../../src/features/restarts/rules/pod-report.ts';
import { doomedPods } from '../../../../src/features/restarts/rules/preflight/admission.ts';
import { platformRefusal } from '../../../../src/features/restarts/rules/preflight/platforms.ts';

const node = toNodeInfo({
  metadata: { name: 'n', labels: { zone: 'a', cores: '8' } },
  spec: { taints: [{ key: 'soft', effect: 'NoSchedule' }] },
  status: { allocatable: { cpu: '1', memory: '1Gi', pods: '20', 'example.org/gpu': '0' } },
});

const pod = (spec: object, rest: object = {}, name = 'p') =>
  ({ metadata: { namespace: 'ns', name }, spec: { containers: [], ...spec }, ...rest }) as never;
const asking = (requests: object, more = {}) => ({ resources: { requests }, ...more });
const needing = (...terms: object[]) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } },
  },
});
const rule = (key: string, operator: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

describe('which pods a new kubelet would reject', () => {
  test.each([
    ['a selector that holds', { nodeSelector: { zone: 'a' } }, false],
    ['a selector that does not', { nodeSelector: { zone: 'b' } }, true],
    ['In', needing(rule('zone', 'In', 'b')), true],
    ['either of two terms', needing(rule('zone', 'In', 'b'), rule('zone', 'Exists')), false],
    ['NotIn of a label that is absent', needing(rule('disk', 'NotIn', 'hdd')), false],
    ['DoesNotExist', needing(rule('zone', 'DoesNotExist')), true],
    ['Gt', needing(rule('cores', 'Gt', '4')), false],
    ['Lt', needing(rule('cores', 'Lt', '4')), true],
    ['an empty term, which matches nothing', needing({}), true],
    [
      "a DaemonSet's term",
      needing({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n'] }] }),
      false,
    ],
    [
      'a request that just fits',
      { containers: Array.from({ length: 10 }, () => asking({ cpu: '100m' })) },
      false,
    ],
    [
      'overhead on top',
      { containers: [asking({ memory: '1Gi' })], overhead: { memory: '1Mi' } },
      true,
    ],
    [
      'an init container, which is not added',
      { containers: [asking({ cpu: '1' })], initContainers: [asking({ cpu: '1' })] },
      false,
    ],
    [
      'a sidecar, which is',
      {
        containers: [asking({ cpu: '1' })],
        initContainers: [asking({ cpu: '1m' }, { restartPolicy: 'Always' })],
      },
      true,
    ],
    ['a pod-level request', asking({ cpu: '2' }), true],
    ['a device that is gone', { containers: [asking({ 'example.org/gpu': '1' })] }, true],
    [
      'a resource that the node does not list',
      { containers: [asking({ 'example.org/licence': '1' })] },
      false,
    ],
  ])('%s', (_, spec, isDoomed) => {
    expect(doomedPods(node, [pod(spec)])).toHaveLength(Number(isDoomed));
  });

  test('the youngest loses when room has shrunk, and pods that have ended take none', () => {
    const created = (name: string, year: number, status = {}) =>
      pod(
        { containers: [asking({ cpu: '600m' })] },
        {
          status,
          metadata: { namespace: 'ns', name, creationTimestamp: `${year}-01-01T00:00:00Z` },
        },
      );
    const pods = [
      created('young', 2026),
      created('old', 2025),
      created('done', 2024, { phase: 'Succeeded' }),
    ];
    expect(doomedPods(node, pods)).toEqual([
      { name: 'ns/young', reason: expect.stringContaining('cpu') },
    ]);
  });

  test.each([
    ['a larger request that is pending', '2', '500m', 0],
    ['a smaller one', '500m', '2', 1],
  ])('what is allocated counts, not %s', (_, wanted, allocated, count) => {
    const status = { containerStatuses: [{ name: 'c', allocatedResources: { cpu: allocated } }] };
    const resized = pod({ containers: [asking({ cpu: wanted }, { name: 'c' })] }, { status });
    expect(doomedPods(node, [resized])).toHaveLength(count);
  });

  describe('when a critical pod does not fit', () => {
    const using = (name: string, cpu: string, qosClass = 'Burstable', priority = 0) =>
      pod({ containers: [asking({ cpu })], priority }, { status: { qosClass } }, name);
    const critical = (cpu: string) => using('critical', cpu, 'Burstable', 2e9);
    const others = [
      using('small', '100m'),
      using('large', '300m'),
      using('sure', '500m', 'Guaranteed'),
    ];

    test.each([
      ['200m', ['small']],
      ['300m', ['large']],
      ['500m', ['large', 'small']],
      ['600m', ['sure']],
      ['2', ['critical']],
    ])('and asks for %s, the node loses %j', (cpu, names) => {
      const doomed = doomedPods(node, [...others, critical(cpu)]);
      expect(doomed.map(({ name }) => name)).toEqual(names.map((name) => `ns/${name}`));
    });

    test('the reason names it, and it evicts no equal', () => {
      expect(doomedPods(node, [...others, critical('200m')])[0].reason).toContain('ns/critical');
      expect(doomedPods(node, [using('peer', '1', 'Burstable', 2e9), critical('1')])).toEqual([
        { name: 'ns/critical', reason: expect.stringContaining('cpu') },
      ]);
    });
  });

  test('a NoExecute taint must be tolerated', () => {
    const tainted = { ...node, taints: [{ key: 'k', value: 'v', effect: 'NoExecute' }] };
    const pods = [
      pod({ tolerations: [{ key: 'k', value: 'v' }] }),
      pod({ tolerations: [{ operator: 'Exists' }] }),
      pod(
        { tolerations: [{ key: 'k', operator: 'Exists', effect: 'NoSchedule' }] },
        {},
        'wrong-effect',
      ),
    ];
    expect(doomedPods(tainted, pods).map(({ name }) => name)).toEqual(['ns/wrong-effect']);
  });
});

test.each([
  [{ kubeletVersion: 'v1.33.0-eks-5e0fdde' }, null, null],
  [{ kubeletVersion: 'v1.33.0+rke2r1' }, 'platform-unit', null],
  [{ kubeletVersion: 'v1.33.0+k0s' }, 'platform-unit', null],
  [{ labels: { 'microk8s.io/cluster': 'true' } }, 'platform-unit', null],
  [{ osImage: 'Bottlerocket OS 1.30.0' }, 'platform-manual', 'platform-manual'],
  [{ name: 'gk3-prod-pool-1' }, 'platform-manual', 'platform-manual'],
  [
    { labels: { 'eks.amazonaws.com/compute-type': 'fargate' } },
    'platform-manual',
    'platform-manual',
  ],
])('the platform of %j: %s, and with a unit set %s', (signs, without, withUnit) => {
  const codeWith = (unit: string | null) =>
    platformRefusal({ ...node, ...signs }, unit)?.code ?? null;
  expect([codeWith(null), codeWith('unit')]).toEqual([without, withUnit]);
});

test.each([
  [{ waiting: { reason: 'ContainerCreating' } }, 'pending'],
  [{ waiting: { reason: 'ImagePullBackOff' } }, 'blocked'],
  [{ terminated: { exitCode: 11 } }, 'blocked'],
  // The marker is there, so an earlier run of this pod did fire.
  [{ terminated: { exitCode: 12 } }, 'ran'],
  [{ terminated: { exitCode: 137 } }, 'ran'],
  [{ running: {} }, 'ran'],
  [{ terminated: { exitCode: 128, reason: 'StartError' } }, 'start-failed'],
])('a restart pod in the state %j counts as %s', (state, kind) => {
  expect(reportOn(pod({}, { status: { containerStatuses: [{ state }] } })).kind).toBe(kind);
});
