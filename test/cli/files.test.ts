import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { BUILT_IN_CATALOGUE } from '../../src/core/diagnosis/catalogue.ts';
import { analyze } from '../../src/features/analyze/analyze-cli.ts';
import { top } from '../../src/features/analyze/top-cli.ts';
import { exitStatusOf } from '../../src/features/nodes/exit-status.ts';
import { reportForTerminal } from '../../src/features/nodes/views/report-terminal.ts';
import { toJson } from '../../src/platform/cli/terminal-text.ts';
import { loadCatalogue } from '../../src/platform/files/known-leaks-file.ts';
import { factsOf, judge } from '../core/diagnosis/cases.ts';
import { LAST_LEAKING, recording } from '../core/profile/build.ts';
import { healthy } from '../features/sweep/samples.ts';

const folder = mkdtempSync(join(tmpdir(), 'analyze-'));
afterAll(() => rmSync(folder, { recursive: true }));

function fileOf(name: string, content: string) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function output(command: () => Promise<number>) {
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockReturnValue(true),
  );
  try {
    const status = await command();
    return { status, text: spies[0].mock.calls.map(([chunk]) => chunk).join('') };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

test('analyze prints JSON whose leaked bytes are the context package under the pod workers', async () => {
  const { status, text } = await output(() => analyze([recording(LAST_LEAKING)], { json: true }));
  expect(status).toBe(1);
  expect(JSON.parse(text)).toMatchObject({
    cluster: null,
    node: 'node-1',
    observedAt: '2026-12-25T09:53:19Z',
    leak: { id: 'pod-sync-context', bytes: expect.closeTo(110e6, -6) },
  });
});

test('analyze reads a text heap by itself, and writes a report', async () => {
  const report = join(folder, 'report');
  const { text } = await output(() =>
    analyze([recording('formats/context-leak.heap-debug1.txt.gz')], { report }),
  );
  expect(text).toMatch(/^The kubelet is leaking memory\nleak: pod-sync-context/);
  expect(readdirSync(report)).toContainEqual(expect.stringMatching(/\.md$/));
});

test("analyze does not take two nodes' snapshots for one history", async () => {
  const paths = [recording(LAST_LEAKING), recording('healthy-sampled-context')];
  const { status, text } = await output(() => analyze(paths, { json: true }));
  expect(status).toBe(1);
  expect(JSON.parse(text)).toMatchObject({
    node: 'node-1',
    alongside: [{ node: 'node-2', verdict: 'healthy' }],
  });
});

test('analyze gives a lone file that is no measurement exit status 2', async () => {
  expect((await output(() => analyze([recording('formats/configz.json')]))).status).toBe(2);
});

test("an operator's YAML names a leak that the catalogue lacks", async () => {
  const knownLeaks = fileOf(
    'leaks.yaml',
    `\ufeff- id: held-logs\r
  title: a client holds log streams open\r
  signature: { profile: goroutine, under: [k8s.io/cri-client/pkg/logs.waitLogs], minimum: 300 }\r\n`,
  );
  const dump = recording('formats/held-log-streams.goroutine-debug1.txt');
  expect((await output(() => analyze([dump], { knownLeaks }))).text).toContain('leak: held-logs');
});

test('a file of known leaks may be empty, but not broken or absent', async () => {
  expect(await loadCatalogue(fileOf('empty.yaml', '# none yet\n'))).toEqual(BUILT_IN_CATALOGUE);
  expect(await loadCatalogue(fileOf('blank.yaml', ''))).toEqual(BUILT_IN_CATALOGUE);
  await expect(loadCatalogue(fileOf('bad.yaml', '- id: a\n title: b'))).rejects.toThrow(
    /bad.yaml.*line 2/,
  );
  await expect(loadCatalogue(join(folder, 'absent'))).rejects.toThrow(/no such file/);
});

test('top prints a short table, or every row as JSON', async () => {
  const file = recording(`${LAST_LEAKING}/heap.pb.gz`);
  expect((await output(() => top(file))).text.split('\n')[2]).toMatch(/MiB.*propagateCancel$/);
  const { rows } = JSON.parse((await output(() => top(file, { json: true }))).text);
  expect(rows.length).toBeGreaterThan(100);
  expect(JSON.parse((await output(() => top(file, { base: file, json: true }))).text)).toEqual({
    total: 0,
    rows: [],
  });
});

test('control characters from a cluster reach no terminal', () => {
  const nodeName = 'a\x1b]0;x\x07\x9b2J\u202e\nforged';
  const diagnosis = judge({ nodeName });
  expect(reportForTerminal(factsOf({ nodeName }), (_, text) => text)).toMatch(
    /^a\]0;x2J forged: the kubelet is healthy\n/,
  );
  expect(toJson(diagnosis)).toMatch(/^[\n -~]*$/);
  expect(JSON.parse(toJson(diagnosis)).node).toBe(nodeName);
});

test('a kubelet whose metrics hang does not pass on clean profiles', () => {
  const problem = { code: 'kubelet-frozen', cause: 'No answer.', next: 'Look.' };
  const missing = [{ kind: 'gap', parts: ['metrics'], problem }];
  expect(exitStatusOf([healthy('a', { missing })])).toBe(2);
});

test('a leak outranks an unknown in the exit status', () => {
  const statusOf = (...verdicts: ('leak' | 'unknown' | 'suspect')[]) =>
    exitStatusOf(verdicts.map((verdict) => healthy('a', { verdict })));
  expect([
    statusOf('unknown', 'leak'),
    statusOf('suspect', 'unknown'),
    statusOf('suspect'),
  ]).toEqual([1, 2, 0]);
});
