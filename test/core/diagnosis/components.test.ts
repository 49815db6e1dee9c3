import { expect, test } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { SPECS } from '../../../src/core/diagnosis/components/components.ts';
import { KUBELET_SPEC } from '../../../src/core/diagnosis/components/kubelet.ts';
import type { Reading } from '../../../src/core/node/reading.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { headline } from '../../../src/core/words/headline.ts';
import { assess } from '../../../src/features/nodes/assess.ts';
import { nodesInMemory } from '../../../src/features/nodes/node-repository.ts';
import { savedProbe } from '../../../src/features/nodes/probes.ts';
import { series, snapshotOf } from './cases.ts';

// A component that the project does not have, to show that a spec is all that the classifier needs.
const RUNTIME = {
  id: 'runtime',
  noun: 'container runtime',
  signals: {
    rss: {
      name: 'rss',
      perPod: 12 * MIB,
      base: 80 * MIB,
      least: 16 * MIB,
      harmless: 32 * MIB,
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
    spec: { ...SPECS, runtime: RUNTIME }[component],
  };
  const target = { cluster: 'prod', node: 'node-1' };
  let last;
  for (const each of readings) {
    const snapshot = snapshotOf({ reading: each, version: 'v1.36.1' });
    last = await assess(parts, { ...savedProbe(snapshot), target });
  }
  return last.report;
}

test('a new spec is judged by its own norms, and worded by its own name', async () => {
  const growing = series(4, (hour) => ({ rssBytes: (90 + 40 * hour) * MIB }));
  const report = await assessAll(nodesInMemory(), 'runtime', growing);
  expect(reportJson(report)).toMatchObject({
    component: 'runtime',
    verdict: 'leak',
    leak: { id: 'unclassified' },
    advice: [{ text: 'No restart is known to free it.' }],
  });
  expect(headline(report)).toContain('node-1: the container runtime is leaking');
  // Neither the kubelet's catalogue nor its profiles are held against it.
  const { kubeletVersion: _, ...words } = reportJson(report);
  expect(JSON.stringify(words)).not.toMatch(/kubelet|139823/i);

  const filling = series(2, (hour) => ({ pods: 5 + 10 * hour, rssBytes: (90 + 50 * hour) * MIB }));
  expect((await assessAll(nodesInMemory(), 'runtime', filling)).status).toBe('ok');
  expect((await assessAll(nodesInMemory(), 'kubelet', filling)).status).not.toBe('ok');
});
