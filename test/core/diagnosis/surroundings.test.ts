import { describe, expect, test } from 'vitest';
import { GIB, MIB } from '../../../src/core/node/units.ts';
import { profileOf } from '../profile/build.ts';
import {
  codes,
  heapOf,
  judge,
  judgeSeries,
  nodeOf,
  peersOf,
  reading,
  series,
  texts,
} from './cases.ts';

describe('peers', () => {
  const fleet = (size: number, pods: (at: number) => number) =>
    peersOf(
      Array.from({ length: size }, (_, at) => ({
        name: `node-${at + 1}`,
        reading: reading(24, { pods: pods(at) }),
      })),
    );

  test('a kubelet far above its peers is suspect, never a leak', () => {
    const large = { reading: reading(24, { rssBytes: 280 * MIB }) };
    expect(judge(large).verdict).toBe('healthy');
    const diagnosis = judge(large, { peers: fleet(5, () => 20) });
    expect(diagnosis).toMatchObject({ verdict: 'suspect', peerRssBytes: 92 * MIB });
    expect(codes(diagnosis.evidence)).toContain('rss-peers');
  });

  test('a full node among empty ones is not, and a node is not its own peer', () => {
    const full = { reading: reading(24, { pods: 110, rssBytes: 280 * MIB }) };
    expect(judge(full, { peers: fleet(5, () => 3) })).toMatchObject({
      verdict: 'healthy',
      peerRssBytes: null,
    });
    expect(judge({}, { peers: fleet(1, () => 20) }).peerRssBytes).toBeNull();
  });

  test("empty peers do not excuse a full node's growth", () => {
    const history = series(0.5, (hour) => ({
      pods: 100,
      rssBytes: (140 + 280 * hour) * MIB,
      liveHeapBytes: (30 + 160 * hour) * MIB,
    }));
    const diagnosis = judgeSeries(history, {}, { peers: fleet(4, () => 0) });
    expect(diagnosis.verdict).toBe('suspect');
    expect(codes(diagnosis.evidence)).toContain('heap-trend');
  });

  test('leaking peers are no yardstick', () => {
    const nodes = [92, 900, 900].map((size, at) => ({
      name: `peer-${at}`,
      reading: reading(24, { rssBytes: size * MIB }),
    }));
    expect(judge({}, { peers: peersOf(nodes) }).peerRssBytes).toBe(92 * MIB);
  });

  test('5,000 nodes make a small summary that still knows each size of node', () => {
    const peers = fleet(5000, (at) => at % 110);
    expect(JSON.stringify(peers).length).toBeLessThan(8000);
    expect((judge({}, { peers }).peerRssBytes ?? 0) / MIB).toBeCloseTo(92, -1);
  });
});

describe('size', () => {
  const large = { rssBytes: 900 * MIB, liveHeapBytes: 400 * MIB };

  test('a large kubelet is suspect until it has been seen to hold still', () => {
    expect(judge({ reading: reading(72, large) }).verdict).toBe('suspect');
    expect(judgeSeries(series(72, () => large)).verdict).toBe('healthy');
  });

  test("k3s is not held to a plain kubelet's norms, and says why", () => {
    const { verdict, evidence } = judge({
      reading: reading(72, large),
      version: 'v1.34.3+k3s1',
    });
    expect(verdict).toBe('healthy');
    expect(texts(evidence)).toContain('On k3s the kubelet shares its process');
  });
});

describe('the node', () => {
  const memory = (workingSetBytes: number) => ({
    availableBytes: 90 * MIB,
    workingSetBytes,
    pods: [{ name: 'shop/indexer', bytes: 3 * GIB }],
    system: [{ name: 'kubelet', bytes: 92 * MIB }],
  });

  test('an innocent kubelet names what does use the memory', () => {
    const diagnosis = judge({
      heap: heapOf(),
      node: nodeOf('4Gi', 'True'),
      memory: memory(3.9 * GIB),
    });
    expect(diagnosis).toMatchObject({
      verdict: 'healthy',
      nodeMemory: { availableBytes: 90 * MIB, pressure: true },
    });
    expect(diagnosis.nodeMemory.topUsers[0]).toEqual({ name: 'shop/indexer', bytes: 3 * GIB });
  });

  test('memory that no pod accounts for is named too', () => {
    const { nodeMemory } = judge({ memory: memory(15 * GIB) });
    expect(nodeMemory.topUsers[0].name).toBe('not accounted for');
  });
});

describe('gaps', () => {
  const problem = { code: 'profiling-off', cause: 'Profiling is off.', next: 'Turn it on.' };

  test('with nothing measured, the cause is the summary and the next step the advice', () => {
    const down = { code: 'kubelet-down', cause: 'It is down.', next: 'Start it.' };
    const gaps = [
      { part: 'heap', problem: down },
      { part: 'metrics', problem: down },
    ] as const;
    expect(judge({ reading: null, gaps }, { history: series(24, () => ({})) })).toMatchObject({
      verdict: 'unknown',
      summary: 'It is down.',
      advice: [{ code: 'kubelet-down', text: 'Start it.' }],
      missing: [],
    });
  });

  test('with profiling off, the metrics are reported and the cause is given once', () => {
    const { verdict, summary, evidence, missing } = judge({
      gaps: [
        { part: 'heap', problem },
        { part: 'goroutine', problem },
      ],
    });
    expect(verdict).toBe('healthy');
    expect(summary).toContain('no heap profile');
    expect(texts(evidence)).toContain('RSS 92 MiB, live heap 13 MiB, 265 goroutines');
    expect(missing[0].text).toBe(
      'No heap profile or goroutine profile. Profiling is off. Turn it on.',
    );
  });

  test('with profiling off, a leak is not sent to a capture that cannot work', () => {
    const history = series(5, (hour) => ({ openFds: 21 + 200 * hour }));
    const { advice, missing } = judgeSeries(history, { gaps: [{ part: 'heap', problem }] });
    expect(codes(advice)).toEqual(['restart', 'enable-profiling']);
    expect(texts(missing)).not.toContain('capture');
  });

  test("another program's profile gets no verdict", () => {
    const heap = profileOf(['inuse_space'], [[['main.main'], GIB]]);
    expect(codes(judge({ reading: null, heap }).advice)).toEqual(['not-a-kubelet']);
  });

  test('a name that is no node name stays out of the commands', () => {
    expect(texts(judge({ nodeName: 'a; reboot' }).missing)).toContain('capture NODE ');
  });
});
