import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/bot-process.ts';

/** V8's report of coverage holds the source map of every chunk that was run. */
async function packagesLoadedBy(args: string[]): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'loading-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await runCli(args, { NODE_V8_COVERAGE: folder });
  const report = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  return [...new Set(report.join('').match(/(?<=node_modules\/)(@[\w.-]+\/)?[\w.-]+/g))];
}

test('--version loads only the parser of the command line', async () => {
  expect(await packagesLoadedBy(['--version'])).toEqual(['commander']);
});

test('analyze loads no library for Slack, clusters, stores or pictures', async () => {
  const heap = 'test/features/analyze/reports/apiserver-heap/heap.pb.gz';
  const loaded = await packagesLoadedBy(['analyze', heap]);
  expect(loaded).toContain('pprof-format');
  expect(loaded.join(' ')).not.toMatch(/slack|kubernetes|undici|redis|bullmq|libsql|resvg|pino/);
});
