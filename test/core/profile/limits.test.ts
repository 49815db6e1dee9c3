import { expect, test } from 'vitest';
import { decodeOffLoop } from '../../../src/platform/kube/decode-off-loop.ts';
import { parseJson } from '../../../src/core/node/text.ts';
import { decodeProfile } from '../../../src/core/profile/decode.ts';
import { problemFrom } from './build.ts';
import { repetitiveHeap } from './oversized.ts';

const WORKER = new URL('../../../dist/worker.js', import.meta.url);
const text = (content: string) => Buffer.from(content);
const COUNTED = 'goroutine profile: total 1\n';
const DUMPED = 'goroutine 1 [select]:\n';

test.each([
  ['sample records', () => repetitiveHeap({ samples: 60_000 })],
  ['frames', () => repetitiveHeap({ depth: 2e6 })],
  ['records', () => repetitiveHeap({ labels: 1e6 })],
  ['characters', () => repetitiveHeap({ depth: 1e5, name: 'f'.repeat(4000) })],
  ['sample records', () => text(COUNTED + '1 @ 0x1\n'.repeat(60_000))],
  ['frames', () => text(COUNTED + `1 @${' 0x1'.repeat(1000)}\n`.repeat(1100))],
  ['frames', () => text(DUMPED + 'a.f()\na.go:1\n'.repeat(20_000))],
])('a profile with too many %s is refused (%#)', (what, make) => {
  expect(problemFrom(() => decodeProfile(make()))).toMatchObject({
    code: 'file-too-large',
    cause: expect.stringContaining(what),
  });
});

test('a dump may repeat one stack more often than a profile may have samples', () => {
  const { samples } = decodeProfile(text(`${DUMPED}a.f()\na.go:1\n`.repeat(60_000)));
  expect(samples).toEqual([{ stack: ['a.f'], values: [60_000] }]);
});

// In quadratic time this outlasts the test's deadline.
test('a line that nearly matches a source line all along its length is passed over', () => {
  const line = `${':1 fp='.repeat(200_000)}\u2028x`;
  const { samples } = decodeProfile(text(`${DUMPED}${line}\na.f()\na.go:1 +0x1 fp=0x2 sp=0x3\n`));
  expect(samples).toEqual([{ stack: ['a.f'], values: [1] }]);
});

test('a profile from the worker is the same as one decoded in place', async () => {
  const bytes = repetitiveHeap({ samples: 30_000, depth: 20, bytes: 0 });
  const { samples } = await decodeOffLoop(WORKER, bytes);
  const inPlace = decodeProfile(bytes, { forJudging: true });
  expect([samples.length, samples.at(-1)]).toEqual([30_000, inPlace.samples.at(-1)]);
});

test("a kubelet's profile with more in use than can be judged at once is refused", async () => {
  const bytes = repetitiveHeap({ samples: 10_000, depth: 20 });
  await expect(decodeOffLoop(WORKER, bytes).then(() => 'taken')).rejects.toThrow('frames in use');
});

test("a pattern in a kubelet's profile is never run", async () => {
  const profile = await decodeOffLoop(WORKER, repetitiveHeap({ drop: '(.*)*x' }));
  expect(profile.hiddenFrames).toBeUndefined();
});

test('JSON of millions of values is not parsed', () => {
  expect(parseJson(`[${'{},'.repeat(2e6)}{}]`) === null).toBe(true);
  expect(parseJson(JSON.stringify('x'.repeat(4e6)))).toHaveLength(4e6);
});
