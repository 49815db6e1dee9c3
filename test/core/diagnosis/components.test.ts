import { expect, test } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { SPECS } from '../../../src/core/diagnosis/components/components.ts';
import { KUBELET_SPEC } from '../../../src/core/diagnosis/components/kubelet.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { headline } from '../../../src/features/nodes/views/summary.ts';
import { wordDiagnosis } from '../../../src/core/words/diagnosis-json.ts';
import { assess } from '../../../src/features/nodes/assess.ts';
import { memoryRepository } from '../../../src/features/nodes/memory-repository.ts';
import { savedProbe } from '../../../src/features/nodes/probes.ts';
import { storageOn, testStore } from '../../support/stores.ts';
import { reading, series, snapshotOf } from './cases.ts';

// A component that the project does not have, to show that a spec is all that the classifier needs.
const RUNTIME = {
  id: 'runtime',
  noun: 'container runtime',
  signals: {
    rss: {
      name: 'rss',
      perPod: 12 * MIB,
      base: 80 * MIB,
      shortBar: { amount: 32 * MIB, share: 0.5 },
      longBar: { amount: 16 * MIB, share: 0.15 },
    },
  },
  profiles: {},
  load: { extraContainer: 0, podWorker: null },
  code: { ...KUBELET_SPEC.code, projectName: 'containerd' },
  warmUpMs: 0,
  leanHeap: { base: 0, perPod: 0 },
  sharedProcessOn: {},
  systemContainer: 'runtime',
  remedy: 'none',
};

async function assessAll(repository, component, readings: Reading[]) {
  const parts = {
    catalogue: BUILT_IN_CATALOGUE,
    repository,
    specs: { ...SPECS, runtime: RUNTIME },
  };
  const target = { cluster: 'prod', node: 'node-1', component };
  let last;
  for (const each of readings) {
    const snapshot = snapshotOf({ reading: each, version: 'v1.36.1' });
    last = await assess(parts, { ...savedProbe(component, snapshot), target });
  }
  return last.diagnosis;
}

test('a new spec is judged by its own norms, and worded by its own name', async () => {
  const growing = series(2, (hour) => ({ rssBytes: (90 + 40 * hour) * MIB }));
  const diagnosis = await assessAll(memoryRepository(), 'runtime', growing);
  expect(wordDiagnosis(diagnosis)).toMatchObject({
    component: 'runtime',
    verdict: 'leak',
    leak: { id: 'unclassified' },
    advice: [{ text: 'No restart is known to free it.' }],
  });
  expect(headline(diagnosis)).toContain('node-1: the container runtime is leaking');
  // Neither the kubelet's catalogue nor its profiles are held against it.
  const { kubeletVersion: _, ...words } = wordDiagnosis(diagnosis);
  expect(JSON.stringify(words)).not.toMatch(/kubelet|139823/i);

  const filling = series(2, (hour) => ({ pods: 5 + 10 * hour, rssBytes: (90 + 100 * hour) * MIB }));
  expect((await assessAll(memoryRepository(), 'runtime', filling)).verdict).toBe('healthy');
  expect((await assessAll(memoryRepository(), 'kubelet', filling)).verdict).not.toBe('healthy');
});

test("two components of one node keep out of each other's records", async () => {
  const { nodes } = storageOn(await testStore());
  await assessAll(
    nodes,
    'runtime',
    series(2, (hour) => ({ rssBytes: (90 + 40 * hour) * MIB })),
  );
  expect((await assessAll(nodes, 'kubelet', [reading(2.1)])).verdict).toBe('healthy');
  const verdicts = ['runtime', 'kubelet'].map(async (component) => {
    const roster = await nodes.roster({ cluster: 'prod', component });
    return roster.get('node-1')!.status.verdict;
  });
  expect(await Promise.all(verdicts)).toEqual(['leak', 'healthy']);
});
