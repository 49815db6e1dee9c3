import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { runApart } from '../../../src/platform/system/run-apart.ts';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { runCli, spawnBot } from '../../support/bot-process.ts';
import { BOT_ENV, HEALTHY, testSlack } from '../../support/bot.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { testBackend } from '../../support/stores.ts';

const folder = mkdtempSync(join(tmpdir(), 'memory-'));
afterAll(() => rmSync(folder, { recursive: true }));
function saved(name: string, content: string | Uint8Array) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const RSS = 'process_resident_memory_bytes 1e8\n';
const filled = (line: string, mib = 8) => line.repeat((mib * MIB) / line.length);
const numbered = (count: number, item: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => item(at));
const zipOf = (contents: string[]) =>
  zipSync(Object.fromEntries(contents.map((text, at) => [`${at}/f`, Buffer.from(text)])));
const counted = `goroutine profile: total 199\n${`1 @${' 0x1'.repeat(15)}\n`.repeat(199)}`;
const dumpIn = (log: string) =>
  `goroutine 1 [select]:\nk8s.io/kubernetes/pkg/kubelet.f()\n\ta.go:1\n${log}`;

// Each is a fraction of the largest file, and gets a fraction of the image's heap.
test.each([
  ['short lines of JSON', () => filled('{}\n'), /no goroutine dump/],
  ['colours', () => filled('\u001b[0ma\n', 16), /no form that can be read/],
  [
    'quoted line ends',
    () => `goroutine 1 [select]:\\n${filled('ab\\n\\t', 16)}`,
    /cannot be judged/,
  ],
  ['values on lines of their own', () => RSS + filled('}\n1\n'), /is healthy/],
  ['pods that are none', () => `{"node":{},"pods":[${filled('1,', 1)}1]}`, /no form/],
  ['series that are none', () => `{"data":{"result":[${filled('1,', 1)}1]}}`, /no form/],
  [
    'clocks of nodes',
    () => RSS + numbered(5e5, (at) => `n${at}: 10:00:00\n`).join(''),
    /10,000 nodes/,
  ],
  [
    'small profiles in an archive',
    () => zipOf(numbered(700, () => counted)),
    /not judged|cannot be judged/,
  ],
])('%s take memory in proportion to their size', async (_, make, answer) => {
  const env = { NODE_OPTIONS: '--max-old-space-size=80' };
  const { stdout, stderr } = await runCli(['analyze', saved('input', make())], env);
  expect(stdout + stderr).toMatch(answer);
});

test('what is kept of a log does not hold on to the whole of it', async () => {
  const log = gzipSync(dumpIn(filled(`€${'x'.repeat(9998)}\n`)), { level: 1 });
  const paths = numbered(8, (at) => saved(`${at}.log.gz`, log));
  const { stdout } = await runCli(['analyze', ...paths], {
    NODE_OPTIONS: '--max-old-space-size=80',
  });
  expect(stdout).toContain('cannot be judged');
});

test('the limit on processes cannot be multiplied by an archive', async () => {
  const lines = numbered(9000, (at) => RSS.replace(' ', `{node="n${at}"} `)).join('');
  const { stderr } = await runCli(['analyze', saved('many.zip', zipOf(numbered(6, () => lines)))]);
  expect(stderr).toContain('50,000 processes');
});

test.each([
  ['in the heap', 'for (let at = 0; at < 100; at++) kept.push(Array(2e6).fill(0.5));'],
  ['at one go', 'kept.push("ab,".repeat(5e7).split(","));'],
  ...(process.platform === 'linux'
    ? [
        [
          'outside the heap',
          'for (let at = 0; at < 50; at++) kept.push(Buffer.alloc(2e7, 1)); setTimeout(() => kept, 9000);',
        ],
      ]
    : []),
])('a task that takes too much memory %s is ended alone', async (_, code) => {
  const entry = pathToFileURL(saved('greedy.mjs', `const kept = []; ${code}`));
  await expect(runApart(entry, null)).rejects.toMatchObject({ problem: { code: 'out-of-memory' } });
});

test('a task that does not finish is ended', async () => {
  const entry = pathToFileURL(saved('endless.mjs', 'setInterval(() => {}, 1000)'));
  await expect(runApart(entry, null, 50)).rejects.toThrow('did not finish');
});

const [, IMAGE_OPTIONS] = /NODE_OPTIONS="(.*)"/.exec(readFileSync('Dockerfile', 'utf8'))!;

test.each([
  [4, IMAGE_OPTIONS],
  [1, ''],
])('the bot outlives %i huge logs at once, with %j', async (count, NODE_OPTIONS) => {
  const { slack, ask } = await testSlack();
  const cluster = await startFaultyCluster({ nodes: [HEALTHY] });
  onTestFinished(cluster.close);
  const { env } = await testBackend('sqlite');
  const bot = await spawnBot({
    ...BOT_ENV,
    ...slack.env,
    ...env,
    KUBECONFIG: cluster.kubeconfig,
    NODE_OPTIONS,
  });
  const files = [{ name: 'log.gz', bytes: gzipSync(filled('{}\n', 60)) }];
  for (let sent = 0; sent < count; sent++) await slack.mention('', { files });
  const answers = () =>
    slack.messages.filter((message) => /no goroutine dump/.test(textOf(message)));
  const answered = expect.poll(answers, { timeout: 80_000 }).toHaveLength(count);
  expect(await Promise.race([answered.then(() => 'alive'), bot.exited])).toBe('alive');
  await ask('node-2', /the kubelet is healthy/);
});
