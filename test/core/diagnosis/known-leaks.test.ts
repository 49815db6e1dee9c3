import { describe, expect, test } from 'vitest';
import {
  affectedRange,
  BUILT_IN_CATALOGUE,
  entriesFor,
  extendCatalogue,
  isAffectedVersion,
} from '../../../src/core/diagnosis/catalogue.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { problemFrom, profileOf } from '../profile/build.ts';
import {
  codes,
  goroutinesOf,
  heapOf,
  judge,
  KUBELET,
  MOUNT,
  reading,
  START_POD_SYNC,
  texts,
  WORKER,
} from './cases.ts';

const MADE = ['context.withCancel', 'context.WithCancel', START_POD_SYNC, WORKER];
const DERIVED = ['context.(*cancelCtx).propagateCancel', 'context.WithTimeout', MOUNT, WORKER];
const leaking = heapOf([MADE, 10], [DERIVED, 30]);

describe('the pod-sync context leak', () => {
  // The figures of https://heyoncall.com/blog/fixing-kubernetes-kubelet-memory-leak
  const published = profileOf(
    ['inuse_objects', 'inuse_space'],
    [
      [DERIVED, 642_456, 86.33 * MIB],
      [MADE, 380_137, 29 * MIB],
      [['context.(*cancelCtx).Done', ...DERIVED], 276_216, 29.5 * MIB],
      [[`${KUBELET}.NewMainKubelet`], 112_605, 23.57 * MIB],
    ],
  );

  test('the published profile gets its size, count, culprit and upgrade', () => {
    const diagnosis = judge({
      heap: published,
      version: 'v1.36.0-do.1',
      reading: reading(192, { pods: 21 }),
    });
    expect(diagnosis.leak).toMatchObject({
      id: 'pod-sync-context',
      site: START_POD_SYNC,
      upgradeTo: 'v1.36.3',
    });
    expect(diagnosis.evidence[0].text).toMatch(
      /^145 MiB, 86% of the heap, is about 380,000 contexts made in `podWorkers.startPodSync`.* 21 here/,
    );
    expect(diagnosis.advice[0].text).toContain('from v1.36.0-do.1 to v1.36.3');
    expect(texts(diagnosis.advice)).toContain('readiness probes');
    expect(diagnosis.growth?.bytesPerDay).toBeCloseTo((144.83 * MIB) / 8, -1);
  });

  test.each([5, 110, 500, null])(
    '8 MiB is a leak with %s pods and no sample at the origin',
    (pods) => {
      const { leak } = judge({
        heap: heapOf([DERIVED, 8]),
        reading: pods ? reading(24, { pods }) : null,
      });
      expect(leak).toMatchObject({ id: 'pod-sync-context', site: START_POD_SYNC, bytes: 8 * MIB });
    },
  );

  test.each([2, 110])('three sampled contexts with %s pods are noise', (pods) => {
    expect(judge({ heap: heapOf([MADE, 1.5]), reading: reading(24, { pods }) }).verdict).toBe(
      'healthy',
    );
  });

  test('contexts made elsewhere are another leak', () => {
    const other = `${KUBELET}/prober.(*manager).AddPod`;
    const inWorker = judge({
      heap: heapOf([['context.withCancel', other, WORKER], 40], [MADE, 0.5]),
    });
    expect(inWorker.leak).toMatchObject({ id: 'unclassified', site: other });
    const outside = judge({ heap: heapOf([['context.withCancel', other], 90]) });
    expect(outside).toMatchObject({ verdict: 'suspect', leak: null });
  });

  test('its absence is verified only after enough syncs, whatever the version', () => {
    const after = (hours: number) =>
      judge({
        heap: heapOf([MADE, 0.5]),
        reading: reading(hours),
        version: 'v1.36.2-eks-1',
      });
    expect(after(1).fix).toEqual({
      id: 'pod-sync-context',
      status: 'too-early',
      waitSeconds: 197_730,
    });
    expect(codes(after(1).advice)).toContain('upgrade');
    expect(texts(after(60).evidence)).toContain('verified over 60,000 syncs');
    expect(codes(after(60).advice)).toEqual(['version-affected-but-verified']);
    expect(judge({ reading: reading(60) }).fix).toBeNull();
  });
});

describe('versions', () => {
  test.each([
    ['v1.35.9', false],
    ['v1.36.0-alpha.2', false],
    ['v1.36.0-rc.1', true],
    ['v1.36.0-gke.100', true],
    ['v1.36.2+k3s1', true],
    ['v1.36.3-eks-4f1a2b', false],
    ['v1.36.10', false],
    ['v1.37.0-alpha.2', true],
    ['v1.37.0-alpha.3', false],
    ['v1.29.9', true],
    ['v1.22.1', false],
    ['unknown', false],
  ])('%s affected: %s', (version, affected) => {
    expect(isAffectedVersion(entriesFor(BUILT_IN_CATALOGUE, { id: 'kubelet' }), version)).toBe(
      affected,
    );
  });

  test.each([
    ['runtime', 'containerd', 'v2.3.3', ['containerd-oom-watchers']],
    ['runtime', 'containerd', 'v2.3.4', []],
    ['runtime', 'containerd', 'v2.1.5', ['containerd-slow-growth']],
    ['runtime', 'containerd', 'v2.1.6', []],
    ['pod', 'kube-system/aws-node', 'v1.19.3-eksbuild.1', ['aws-cni-growth']],
    ['pod', 'kube-system/aws-node', 'v1.19.2-eksbuild.5', []],
    ['pod', 'kube-system/cilium', 'v1.19.3', []],
    ['pod', 'calico-system/calico-node', 'v3.31.5', []],
  ])('the %s %s at %s has %j', (id, name, version, ids) => {
    const entries = entriesFor(BUILT_IN_CATALOGUE, { id, name });
    expect(entries.filter((leak) => affectedRange(leak, version)).map(({ id }) => id)).toEqual(ids);
  });

  test('an affected version advises, and leaves the verdict alone', () => {
    const { verdict, advice } = judge({ heap: heapOf(), version: 'v1.30.2' });
    expect(verdict).toBe('healthy');
    expect(advice[0].text).toContain('v1.30.6');
  });

  test.each(['v1.34.3', 'v1.36.3'])('the signature on %s advises no upgrade', (version) => {
    const { leak, advice } = judge({ heap: leaking, version });
    expect(leak).toMatchObject({ id: 'pod-sync-context', upgradeTo: null });
    expect(texts(advice)).toContain('not known to have this bug');
    expect(texts(advice)).not.toMatch(/upgrade/i);
  });
});

describe('goroutine signatures', () => {
  const hung = [
    'runtime.gopark',
    'k8s.io/kubernetes/vendor/google.golang.org/grpc/internal/transport.(*Stream).waitOnHeader',
  ];
  const connection = ['net/http.(*http2serverConn).serve'];

  test('match through a vendor prefix, and say when a restart is no cure', () => {
    const { leak, advice } = judge({ goroutines: goroutinesOf([hung, 5000]) });
    expect(leak).toMatchObject({ id: 'cri-stats-hang', restartHelps: false });
    expect(advice[0].text).toMatch(/container runtime.*does not cure/);
    expect(judge({ goroutines: goroutinesOf([hung, 40]) }).verdict).toBe('healthy');
  });

  test('an entry with no first affected version advises no upgrade', () => {
    const stack = ['github.com/godbus/dbus/v5.(*signalChannelData).deferredDeliver'];
    const { leak, advice } = judge({
      goroutines: goroutinesOf([stack, 900]),
      version: 'v1.34.3',
    });
    expect(leak).toMatchObject({ id: 'dbus-shutdown-manager', upgradeTo: null });
    expect(texts(advice)).not.toMatch(/upgrade/i);
  });

  test("connections that carry stuck requests, or serve k3s's API, are not idle ones", () => {
    const goroutines = goroutinesOf([connection, 900]);
    expect(judge({ goroutines }).leak?.id).toBe('http2-idle-conns');
    expect(judge({ goroutines, version: 'v1.34.3+k3s1' }).verdict).toBe('healthy');
    const busy = judge({
      goroutines: goroutinesOf([connection, 900], [['k8s.io/cri-client/pkg/logs.waitLogs'], 900]),
    });
    expect(busy).toMatchObject({ leak: null, summary: expect.stringContaining('waitLogs') });
  });
});

describe("an operator's entries", () => {
  const signature = { profile: 'heap', under: ['example.com/plugin.'], minimum: 8 * MIB };
  const entry = { id: 'plugin-cache', title: 'the plugin caches for ever', signature };

  test('are matched with no code, and can replace a built-in one', () => {
    const catalogue = extendCatalogue(BUILT_IN_CATALOGUE, [
      entry,
      { ...entry, id: 'cri-stats-hang' },
    ]);
    expect(catalogue).toHaveLength(BUILT_IN_CATALOGUE.length + 1);
    expect(judge({ heap: heapOf([['example.com/plugin.Put'], 9]) }, { catalogue }).leak?.id).toBe(
      'plugin-cache',
    );
  });

  test.each([
    [[{ ...entry, signatur: {} }], /entry 1.*signatur/],
    [[entry, entry], /entry 2 repeats/],
    [[{ ...entry, versions: [{ from: 1.36 }] }], /versions.0.from.*full version/],
    [[{ ...entry, versions: [{ from: '1.36.3', fixed: '1.36.0' }] }], /later than/],
    [[{ ...entry, versions: [{ from: '1.36.3', lastSeen: '1.36.0' }] }], /lastSeen/],
    [[{ ...entry, url: 'javascript:alert(1)' }], /url/],
    [[{ ...entry, restartHelps: false }], /cure/],
    [[{ id: 'a', title: 'b' }], /signature/],
  ])('are refused with the field at fault (%#)', (entries, cause) => {
    expect(problemFrom(() => extendCatalogue([], entries))?.cause).toMatch(cause);
  });
});
