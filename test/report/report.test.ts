import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { loadRecording } from '../../src/demo/cluster/recording.ts';
import { prose } from '../../src/report/markdown.ts';
import { buildReport } from '../../src/report/report.ts';
import { writeReport } from '../../src/report/write-report.ts';

const NOTHING = {
  cluster: null,
  node: null,
  observedAt: null,
  kubeletVersion: null,
  rssBytes: null,
  verdict: 'unknown',
  severity: 'none',
  summary: 'Nothing was measured.',
  leak: null,
  pods: null,
  peerRssBytes: null,
  nodeMemory: { capacityBytes: null, availableBytes: null, pressure: null, topUsers: [] },
  growth: null,
  forecast: null,
  fix: null,
  evidence: [],
  advice: [],
  missing: [],
};
const BARE = { diagnosis: NOTHING, heap: null, goroutines: null, history: [] };

const textOf = ({ files }) => Buffer.from(files.at(-1).bytes).toString();

it('is only text when there is nothing to draw', () => {
  const report = buildReport(BARE);
  expect(report.files.map(({ name }) => name)).toEqual(['report.md']);
  expect(textOf(report)).toContain('| Verdict | unknown |');
  expect(textOf(report)).not.toMatch(/null|undefined|NaN|##/);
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
    buildReport({ ...BARE, heap, diagnosis: { ...NOTHING, cluster: 'a|`b\n#' } }),
  );
  expect(text).toContain('| Cluster | `` a\\|`b # `` |');
  expect(text).toMatch(/^````text\n.*\n.* f ``` # heading\n````$/m);
});

it('writes its files into a new folder, or says why it cannot', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'report-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const history = loadRecording('healthy-busy').earlier;
  const paths = await writeReport(join(folder, 'a', 'b'), { ...BARE, history });
  expect(paths.map((path) => basename(path))).toEqual(['trend.png', 'report.md']);
  expect(readFileSync(paths[0]).toString('latin1', 1, 4)).toBe('PNG');
  await expect(writeReport(paths[1], BARE)).rejects.toMatchObject({
    problem: { code: 'report-not-written' },
  });
});
