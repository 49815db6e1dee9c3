// The entry of a process for work that could hold the bot's event loop, or take its memory.
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { Catalogue } from './core/diagnosis/catalogue.ts';
import { attempt } from './core/node/problem.ts';
import { intern } from './core/profile/interned.ts';
import { MAX_PROTOBUF_BYTES } from './core/profile/limits.ts';
import type { ReportInput } from './features/nodes/assess.ts';
import type { DrawnVerdict } from './features/nodes/views/report-files.ts';
import type { NamedBytes } from './platform/files/write-report.ts';

interface AnalyzeTask {
  readonly kind: 'analyze';
  readonly files: readonly NamedBytes[];
  readonly node: string | null;
  readonly catalogue: Catalogue;
}

export type Task =
  | AnalyzeTask
  | { readonly kind: 'decode'; readonly bytes: Uint8Array }
  | { readonly kind: 'report'; readonly input: ReportInput };

async function perform(task: Task): Promise<unknown> {
  if (task.kind === 'analyze') return analyze(task);
  if (task.kind === 'report') {
    return (await import('./features/nodes/views/report-files.ts')).drawReport(task.input);
  }
  const { decodeProfile } = await import('./core/profile/decode.ts');
  const { ungzip } = await import('./core/profile/unpack.ts');
  return intern(decodeProfile(ungzip(task.bytes, MAX_PROTOBUF_BYTES), { forJudging: true }));
}

async function analyze({ files, node, catalogue }: AnalyzeTask): Promise<DrawnVerdict> {
  const { readDropped } = await import('./features/analyze/files/sources.ts');
  const { snapshots, unread } = await readDropped(files);
  const { analyzeFiles } = await import('./features/analyze/analyze-files.ts');
  const assessment = await analyzeFiles(snapshots, catalogue, node);
  const { reportInputOf } = await import('./features/nodes/assess.ts');
  const { drawReport } = await import('./features/nodes/views/report-files.ts');
  return {
    report: assessment.report,
    files: drawReport(reportInputOf(assessment, catalogue)),
    unread,
  };
}

const given = deserialize(await buffer(process.stdin)) as Task;
process.stdout.write(serialize(await attempt(perform(given))));
