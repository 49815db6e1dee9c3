// The entry of a process for work that could hold the bot's event loop, or take its memory.
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { Catalogue } from './diagnosis/catalogue.ts';
import { attempt } from './model/problem.ts';
import type { DrawnVerdict } from './present/report/drawn-verdict.ts';
import { intern } from './profile/interned.ts';
import { MAX_PROTOBUF_BYTES } from './profile/limits.ts';
import type { ReportInput } from './services/nodes/assess.ts';
import type { NamedBytes } from './services/ports/files.ts';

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
    return (await import('./present/report/report.ts')).buildReport(task.input);
  }
  const { decodeProfile } = await import('./profile/decode.ts');
  const { ungzip } = await import('./profile/unpack.ts');
  return intern(decodeProfile(ungzip(task.bytes, MAX_PROTOBUF_BYTES), { withIdentities: false }));
}

async function analyze({ files, node, catalogue }: AnalyzeTask): Promise<DrawnVerdict> {
  const { readDropped } = await import('./adapters/files/sources.ts');
  const { snapshots, unread } = await readDropped(files);
  const { analyzeFiles } = await import('./services/nodes/analyze-files.ts');
  const assessment = await analyzeFiles(snapshots, catalogue, node);
  const { reportInputOf } = await import('./services/nodes/assess.ts');
  const { buildReport } = await import('./present/report/report.ts');
  return {
    diagnosis: assessment.diagnosis,
    report: buildReport(reportInputOf(assessment, catalogue)),
    unread,
  };
}

const given = deserialize(await buffer(process.stdin)) as Task;
process.stdout.write(serialize(await attempt(perform(given))));
