import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/bot-process.ts';

/** V8's report of coverage holds the source map of every chunk that was run. */
async function loadedBy(args: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'loading-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await runCli(args, { NODE_V8_COVERAGE: folder });
  const report = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  return [...new Set(report.join('').match(/(?<=node_modules\/)[@\w./-]+/g))];
}

test('--version loads only the parser of the command line', async () => {
  const loaded = await loadedBy(['--version']);
  expect([...new Set(loaded.map((file) => file.split('/')[0]))]).toEqual(['commander']);
});

test('analyze loads no library for Slack, clusters, stores or pictures', async () => {
  const heap = 'test/features/analyze/reports/apiserver-heap/heap.pb.gz';
  const loaded = await loadedBy(['analyze', heap]);
  expect(loaded.join(' ')).toContain('pprof-format/');
  // One `import { z }`, in place of `import * as z`, brings every language.
  expect(loaded.join(' ')).not.toContain('zod/v4/locales/fr');
  expect(loaded.join(' ')).not.toMatch(/slack|kubernetes|undici|redis|bullmq|libsql|resvg|pino/);
});
