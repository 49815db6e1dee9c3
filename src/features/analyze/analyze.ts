import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { UNNAMED_PROGRAM } from '../../core/diagnosis/programs/identify.ts';
import { qualify } from '../../core/diagnosis/programs/qualify.ts';
import { specOfProgram } from '../../core/diagnosis/programs/specs.ts';
import { subjectOf } from '../../core/diagnosis/subject.ts';
import type { FileNote } from '../../core/node/file-note.ts';
import { kubeletOf, type NodeReport, withStatus } from '../../core/node/report.ts';
import type { Snapshot } from '../../core/node/snapshot.ts';
import { assess, type Assessment, nodesInMemory, savedProbe } from '../nodes/index.ts';
import type { SavedSeries } from './saved-series.ts';
import type { SavedSnapshot } from './saved-snapshot.ts';

/**
 * Judges the newest of one process's snapshots, which come oldest first. The others are assessed
 * before it, in turn, as checks at those times would have been.
 */
export async function analyzeSeries(
  snapshots: readonly (Snapshot | SavedSnapshot)[],
  catalogue: Catalogue,
  { program = 'kubelet', onVerdict }: SeriesOptions = {},
): Promise<Assessment> {
  const spec = specOfProgram(program);
  const parts = { catalogue, repository: nodesInMemory(), spec };
  const nodeName = snapshots.find((snapshot) => snapshot.nodeName !== null)?.nodeName ?? null;
  let newest: Assessment | undefined;
  for (const [at, snapshot] of snapshots.entries()) {
    const history = 'history' in snapshot ? snapshot.history : [];
    const named = { ...(await loaded(snapshot)), nodeName };
    newest = await assess(parts, savedProbe(named, history));
    onVerdict?.(newest.report, at);
  }
  if (!newest) throw new Error('a series has at least one snapshot');
  return newest;
}

interface SeriesOptions {
  readonly program?: string;
  readonly onVerdict?: (report: NodeReport, at: number) => void;
}

export interface SavedVerdict extends Assessment {
  /** An earlier file that showed a leak, and may be of another process than the newest. */
  readonly earlierLeak: NodeReport | null;
}

/** The verdict on a series from files, limited to what those support. */
export async function analyzeSaved(
  series: SavedSeries,
  catalogue: Catalogue,
): Promise<SavedVerdict> {
  const { node, program, snapshots, doubt } = series;
  const leaks: NodeReport[] = [];
  const named = snapshots.map((snapshot) => ({ ...snapshot, nodeName: node }));
  const assessment = await analyzeSeries(named, catalogue, {
    program,
    onVerdict(report, at) {
      if (kubeletOf(report).leak) leaks[0] = { ...report, file: snapshots[at]?.files[0] };
    },
  });
  const { report, snapshot } = assessment;
  const [own, ...others] = report.components;
  if (own.summary.kind === 'other-program') {
    return analyzeSaved({ ...series, program: UNNAMED_PROGRAM }, catalogue);
  }
  const newest = snapshots.at(-1) ?? snapshots[0];
  const notes: FileNote[] = [...newest.notes];
  if (doubt) notes.push({ kind: 'process-unknown', ...doubt });
  if (program === 'kubelet' && own.verdict !== 'unknown' && !snapshots.some(tellsProgram)) {
    notes.unshift({ kind: 'assumed-kubelet' });
  }
  const limited = qualify(own, subjectOf(specOfProgram(program), snapshot), notes);
  return {
    ...assessment,
    report: withStatus({ ...report, components: [limited, ...others], file: newest.files[0] }),
    earlierLeak: (doubt && !own.leak && leaks[0]) || null,
  };
}

/** Only a kubelet serves the node's memory figures and its configuration. */
function tellsProgram({ program, memory, config }: SavedSnapshot): boolean {
  return program !== null || memory !== null || config !== null;
}

async function loaded(snapshot: Snapshot | SavedSnapshot): Promise<Snapshot> {
  if (!('loadProfiles' in snapshot)) return snapshot;
  const { loadProfiles, ...rest } = snapshot;
  return { ...rest, ...(await loadProfiles()) };
}
