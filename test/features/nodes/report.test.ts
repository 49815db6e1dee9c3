import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { BUILT_IN_CATALOGUE as catalogue } from '../../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC } from '../../../src/core/diagnosis/components/kubelet.ts';
import { EMPTY_SNAPSHOT } from '../../../src/core/node/snapshot.ts';
import { formatBytes } from '../../../src/core/node/units.ts';
import { decodeProfile } from '../../../src/core/profile/decode.ts';
import { loadRecording } from '../../../src/demo/cluster/recording.ts';
import { reportInputOf } from '../../../src/features/nodes/assess.ts';
import { prose } from '../../../src/features/nodes/views/markdown.ts';
import { drawReport } from '../../../src/features/nodes/views/report-files.ts';
import { writeReport } from '../../../src/platform/files/write-report.ts';
import { factsOf } from '../../core/diagnosis/cases.ts';
import { healthy } from '../sweep/samples.ts';

const NOTHING = {
  component: KUBELET_SPEC,
  cluster: null,
  node: null,
  observedAt: null,
  version: null,
  rssBytes: null,
  verdict: 'unknown',
  severity: 'none',
  summary: { kind: 'nothing-measured', noun: 'kubelet' },
  leak: null,
  pods: null,
  peerRssBytes: null,
  memory: { capacityBytes: null, availableBytes: null, pressure: null, topUsers: [] },
  growth: null,
  forecast: null,
  fix: null,
  evidence: [],
  advice: [],
  missing: [],
  previousLeak: null,
  account: null,
};
const BARE = {
  report: healthy('', NOTHING),
  heap: null,
  goroutines: null,
  stacks: null,
  readings: [],
};

const textOf = (files) => Buffer.from(files.at(-1).bytes).toString();

function inputOf(name) {
  const { reading, earlier: history, ...raw } = loadRecording(name);
  const profiles = { heap: decodeProfile(raw.heap), goroutines: decodeProfile(raw.goroutine) };
  const observed = { nodeName: 'node-1', observedAtMs: reading.atMs, reading };
  const snapshot = { ...EMPTY_SNAPSHOT, ...profiles, ...observed };
  const report = factsOf(snapshot, { history, catalogue });
  return reportInputOf({ report, snapshot, readings: history }, catalogue);
}

it('highlights all of the context leak, and ranks functions by bytes and by objects', () => {
  const input = inputOf('context-leak');
  const files = structuredClone(drawReport(structuredClone(input)));
  expect(files.map(({ name }) => name)).toEqual(['flame-graph.png', 'trend.png', 'report.md']);
  expect(files[0].altText).toContain(`: ${formatBytes(input.report.components[0].leak.bytes)} of `);
  expect(files[0].altText).toContain('caused by kubelet.(*podWorkers).startPodSync');
  expect(textOf(files)).toMatch(/by bytes[^#]+MiB +context\.withCancel/);
  expect(textOf(files)).toMatch(/by objects[^#]+\d,\d{3} +context\.withCancel/);
  expect(textOf(files)).toContain('<https://github.com/kubernetes/kubernetes/issues/139823>');
});

it.each([
  ['held-log-streams', /Kubelet goroutines on node-1: .* is the leak/],
  ['healthy-sampled-context', /Kubelet heap on node-1: \d+ MiB in all/],
])('draws the profile that tells the story of %s', (name, altText) => {
  expect(drawReport(inputOf(name))[0].altText).toMatch(altText);
});

it('is only text when there is nothing to draw', () => {
  const files = drawReport(BARE);
  expect(files.map(({ name }) => name)).toEqual(['report.md']);
  expect(textOf(files)).toContain('| Verdict | unknown |');
  expect(textOf(files)).not.toMatch(/null|undefined|NaN|##/);
});

it('keeps text from a cluster from becoming markup or a mention', () => {
  expect(prose('# <b>*x*</b> [a](b) @team `<kept>` `')).toBe(
    '\\# \\<b\\>\\*x\\*\\</b\\> \\[a\\](b) `@team` `<kept>` \\`',
  );
  const heap = {
    sampleTypes: [{ name: 'inuse_space', unit: 'bytes' }],
    defaultSampleIndex: 0,
    samples: [{ stack: ['f\n```\n# heading'], values: [1] }],
  };
  const text = textOf(
    drawReport({ ...BARE, heap, report: healthy('', { ...NOTHING, cluster: 'a|`b\n#' }) }),
  );
  expect(text).toContain('| Cluster | `` a\\|`b # `` |');
  expect(text).toMatch(/^````text\n.*\n.* f ``` # heading\n````$/m);
});

it('writes its files into a new folder, or says why it cannot', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'report-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const history = loadRecording('healthy-busy').earlier;
  const paths = await writeReport(
    join(folder, 'a', 'b'),
    drawReport({ ...BARE, readings: history }),
  );
  expect(paths.map((path) => basename(path))).toEqual(['trend.png', 'report.md']);
  expect(readFileSync(paths[0]).toString('latin1', 1, 4)).toBe('PNG');
  await expect(writeReport(paths[1], drawReport(BARE))).rejects.toMatchObject({
    problem: { code: 'report-not-written' },
  });
});
