import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE_MS } from '../../src/core/node/units.ts';
import { LAST_LEAKING, recording } from '../core/profile/build.ts';
import { run } from '../support/chart.ts';

const printedBy = (program: string, args: string[]) =>
  run(program, args).catch(({ message }) => message);

test('analyze reads a series whose profiles would not fit in its heap together', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'series-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (let step = 0; step < 48; step++) {
    const time = new Date(Date.UTC(2026, 11, 26) + step * 5 * MINUTE_MS).toISOString();
    symlinkSync(recording(LAST_LEAKING), join(folder, time.replaceAll(/[-:]|\.\d+/g, '')));
  }
  const args = ['--max-old-space-size=80', 'dist/cli/main.js', 'analyze', folder, '--json'];
  expect(await printedBy(process.execPath, args)).toContain('"observedAt": "2026-12-26T03:55:00Z"');
});

test('analyze reads a profile from a pipe, which cannot be read twice', async () => {
  const script = 'cat "$1" | "$0" dist/cli/main.js analyze /dev/stdin';
  const heap = recording(`${LAST_LEAKING}/heap.pb.gz`);
  expect(await printedBy('sh', ['-c', script, process.execPath, heap])).toContain('is leaking');
});
