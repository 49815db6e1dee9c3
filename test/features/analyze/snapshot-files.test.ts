import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { saveSnapshot } from '../../../src/features/analyze/files/snapshot-files.ts';
import { readSnapshots } from '../../support/snapshots.ts';
import { analyzed } from '../../core/diagnosis/cases.ts';
import { LAST_LEAKING, encode, profileOf, recorded, recording } from '../../core/profile/build.ts';

const heap = recorded(`${LAST_LEAKING}/heap.pb.gz`);
const metrics = recorded(`${LAST_LEAKING}/metrics.txt.gz`);

function folderOf(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(tmpdir(), 'snapshots-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

test('a saved snapshot reads back, and a second of the same moment does not replace it', async () => {
  const dir = join(folderOf({}), 'new');
  const atMs = Date.UTC(2026, 5, 17, 3);
  const first = await saveSnapshot(dir, atMs, {
    heap,
    metrics,
    configz: recorded('formats/configz.json'),
  });
  const second = await saveSnapshot(dir, atMs, { heap: Buffer.from('other') });
  expect([first, second].map((path) => basename(path))).toEqual([
    '20260617T030000Z',
    '20260617T030000Z-2',
  ]);
  expect(readdirSync(first)).toEqual(['configz.json', 'heap.pb.gz', 'metrics.txt']);
  expect(readFileSync(join(first, 'heap.pb.gz')).equals(heap)).toBe(true);
  expect(await readSnapshots(first)).toMatchObject([
    {
      observedAtMs: atMs,
      version: 'v1.34.3',
      reading: { atMs, pods: 70 },
      config: { cpuManagerPolicy: 'none' },
      gaps: [],
    },
  ]);
});

test('files are known by content and dated by it, among notes and clutter', async () => {
  const folder = folderOf({
    a: heap,
    b: metrics,
    'notes.txt': 'paged at 3',
    'heap.svg': '<svg/>',
    '._heap': 'x',
  });
  const [snapshot, ...others] = await readSnapshots(folder);
  expect(others).toEqual([]);
  expect(snapshot).toMatchObject({ reading: { pods: 70 }, heap: { period: 524_288 }, gaps: [] });
  expect(new Date(snapshot.observedAtMs ?? 0).toISOString()).toMatch(/^2026-12-25T09:53/);
});

test('a bad part of a folder is a gap, and the same file named outright is an error', async () => {
  const folder = folderOf({
    'metrics.txt': metrics,
    'heap.pb.gz': 'profiling endpoint is disabled.',
  });
  expect(await readSnapshots(folder)).toMatchObject([
    { heap: null, gaps: [{ part: 'heap', problem: { code: 'saved-error' } }] },
  ]);
  await expect(readSnapshots(join(folder, 'heap.pb.gz'))).rejects.toThrow(/heap.pb.gz.*disabled/);
});

test.each([
  ['a CPU profile', encode(profileOf(['samples', 'cpu'], [[['main.main'], 1, 1]])), /CPU profile/],
  ["cAdvisor's metrics", '# HELP container_cpu x\ncontainer_cpu 1\n', /another endpoint/],
  ['metrics cut in a number', '# HELP x\nprocess_resident_memory_bytes 1.02', /cut off/],
  ['half a Node', '{"kind":"Node","metadata":{', /cut off/],
  ['a Node of the wrong shape', '{"kind":"Node","spec":{"taints":3}}', /not a Node/],
])('%s is refused', async (_, content, cause) => {
  await expect(readSnapshots(join(folderOf({ file: content }), 'file'))).rejects.toThrow(cause);
});

test('a missing path and an empty folder say so', async () => {
  const folder = folderOf({});
  await expect(readSnapshots(join(folder, 'nope'))).rejects.toThrow(/no such file/);
  await expect(readSnapshots(folder)).rejects.toThrow(/no profile or metrics/);
});

test('loose profiles are ordered by their own times, and compared', async () => {
  const series = await readSnapshots(recording('held-log-streams'));
  const paths = readdirSync(recording('held-log-streams'))
    .filter((_, at) => series[at].goroutines)
    .map((time) => recording(`held-log-streams/${time}/goroutine.pb.gz`));
  const snapshots = await readSnapshots(...paths.toReversed());
  expect(snapshots.map(({ observedAtMs }) => observedAtMs)).toEqual(
    series.filter(({ goroutines }) => goroutines).map(({ observedAtMs }) => observedAtMs),
  );
  const { evidence, pods } = await analyzed(snapshots);
  expect(evidence[0].text).toContain('`logs.waitLogs` gained');
  expect(pods).toBe(10);
});

test('loose metrics in one folder are a series, though the folder is named for a time', async () => {
  const files = ['085803', '090106', '090716'].map((time) => [
    `20261225T100000Z/${time}.prom`,
    recorded(`context-leak/20261225T${time}Z/metrics.txt`),
  ]);
  const snapshots = await readSnapshots(folderOf(Object.fromEntries(files)));
  expect(new Set(snapshots.map(({ observedAtMs }) => observedAtMs)).size).toBe(3);
});
