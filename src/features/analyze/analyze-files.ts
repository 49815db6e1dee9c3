import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import type { Alongside, Diagnosis } from '../../core/node/diagnosis.ts';
import { groupBy } from '../../core/node/group-by.ts';
import { severityRank } from '../../core/node/node-status.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { someOf, truncate } from '../../core/node/units.ts';
import type { Assessment } from '../nodes/index.ts';
import { analyzeSaved, type SavedVerdict } from './analyze.ts';
import { type SavedSeries, seriesOf } from './saved-series.ts';
import type { SavedSnapshot } from './saved-snapshot.ts';

const VERDICT_ORDER = ['healthy', 'unknown', 'suspect', 'leak'];

/** A verdict without its profiles, of which those of many nodes would not fit in memory. */
interface Judged {
  readonly diagnosis: Diagnosis;
  readonly file: string | null;
}

/**
 * Judges whatever some files hold. The verdict is that on the worst node, or the one that is picked,
 * and there on the kubelet if there is one. All else is named beside it.
 */
export async function analyzeFiles(
  snapshots: readonly SavedSnapshot[],
  catalogue: Catalogue,
  picked: string | null = null,
): Promise<Assessment> {
  const all = seriesOf(snapshots);
  const chosen = picked === null ? all : pick(all, picked);
  let worst: NodeVerdict | undefined;
  const nodes: Judged[] = [];
  for (const ofNode of groupBy(chosen, ({ node }) => node).values()) {
    const verdict = await analyzeNode(ofNode, catalogue);
    nodes.push({ diagnosis: verdict.main.diagnosis, file: verdict.main.file });
    if (!worst || worstFirst(verdict.main, worst.main) < 0) worst = verdict;
  }
  if (!worst) {
    const next = 'Give a profile, a snapshot folder, or a folder of snapshots.';
    throw new ProblemError({ code: 'no-snapshots', cause: 'No file was given.', next });
  }
  const { main, beside } = worst;
  const elsewhere = nodes.filter(({ diagnosis }) => diagnosis !== main.diagnosis).sort(worstFirst);
  const alongside = [...beside, ...elsewhere].map(toAlongside);
  const isAmbiguous = main.diagnosis.missing.some(
    (note) => note.kind === 'process-unknown' && note.treated === 'apart',
  );
  const file = isAmbiguous ? (main.file ?? undefined) : undefined;
  return { ...main, diagnosis: { ...main.diagnosis, alongside, file } };
}

interface NodeVerdict {
  readonly main: SavedVerdict;
  readonly beside: readonly Judged[];
}

async function analyzeNode(
  [first, ...rest]: readonly [SavedSeries, ...SavedSeries[]],
  catalogue: Catalogue,
): Promise<NodeVerdict> {
  let main = await analyzeSaved(first, catalogue);
  const lesser: Judged[] = [];
  for (const series of rest) {
    let other = await analyzeSaved(series, catalogue);
    if ((leadOf(other) - leadOf(main) || worstFirst(main, other)) > 0)
      [main, other] = [other, main];
    lesser.push({ diagnosis: other.diagnosis, file: other.file });
  }
  lesser.sort(worstFirst);
  const { diagnosis, earlierLeak } = main;
  const isOther = ({ diagnosis: { component, verdict } }: Judged): boolean =>
    component.name !== diagnosis.component.name && (verdict === 'leak' || verdict === 'suspect');
  const byProgram = groupBy(lesser.filter(isOther), (each) => each.diagnosis.component.name);
  const unwell = new Set([...byProgram.values()].map(([worst]) => worst));
  const others = [...[...unwell].map((each) => each.diagnosis), ...diagnosis.others];
  // Another program's notes are not shown, but a guess at which program it is must be.
  const guesses = others.flatMap(({ missing }) =>
    missing.filter(({ kind }) => kind === 'cut-name'),
  );
  const missing = [...guesses, ...diagnosis.missing];
  return {
    main: { ...main, diagnosis: { ...diagnosis, others, missing } },
    beside: [...(earlierLeak ? [earlierLeak] : []), ...lesser.filter((each) => !unwell.has(each))],
  };
}

/** The kubelet's verdict leads, unless nothing of it was measured. */
function leadOf({ diagnosis: { component, summary } }: Judged): number {
  if (component.id !== 'kubelet') return 0;
  return summary.kind === 'nothing-measured' || summary.kind === 'unmeasured' ? -1 : 1;
}

function worstFirst(a: Judged, b: Judged): number {
  const [x, y] = [badness(a.diagnosis), badness(b.diagnosis)];
  return y.map((value, at) => value - (x[at] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** Figures to compare in turn. A program that was not judged comes after a healthy one. */
function badness(diagnosis: Diagnosis): number[] {
  const { verdict, summary, others, nodeProblems, rssBytes, leak, evidence } = diagnosis;
  const own = summary.kind === 'no-norms' ? -1 : VERDICT_ORDER.indexOf(verdict);
  const all = [diagnosis, ...others, ...nodeProblems];
  const held = evidence.flatMap((each) => ('amount' in each ? each.amount : []));
  return [
    // The exit status is the kubelet's, so a node whose kubelet leaks must not be passed over.
    Number(verdict === 'leak'),
    Math.max(own, ...others.map((other) => VERDICT_ORDER.indexOf(other.verdict))),
    Math.max(...all.map(({ severity }) => severityRank(severity))),
    rssBytes ?? leak?.bytes ?? held[0] ?? 0,
  ];
}

function toAlongside({ diagnosis, file }: Judged): Alongside {
  const { node, component, verdict, severity, rssBytes, growth, leak, others, summary } = diagnosis;
  return {
    node,
    file,
    component,
    verdict,
    severity,
    rssBytes,
    growth,
    leakId: leak?.id ?? null,
    isJudged: summary.kind !== 'no-norms',
    others: others.map((other) => ({ component: other.component, verdict: other.verdict })),
  };
}

/** By a node's name, or else by that of a file or its folder. */
function pick(all: readonly SavedSeries[], name: string): SavedSeries[] {
  const isInPath = (path: string): boolean =>
    path === name ||
    path.split(/[/\\]/).some((part) => part === name || part.startsWith(`${name}.`));
  const byName = all.filter(({ node }) => node === name || node?.endsWith(`/${name}`));
  if (byName.length > 0) return byName;
  const unnamed = all.filter(({ node }) => node === null).flatMap(({ snapshots }) => snapshots);
  const byPath = seriesOf(unnamed.filter(({ files }) => files.some(isInPath)));
  if (byPath.length > 0) return byPath;
  const names = [
    ...new Set(all.flatMap(({ node }) => (node === null ? [] : `\`${truncate(node, 80)}\``))),
  ];
  throw new ProblemError({
    code: 'unknown-node',
    cause: `Nothing in the files is of a node named \`${truncate(name, 80)}\`.`,
    next:
      names.length > 0
        ? `They name ${someOf(names, 10)}.`
        : 'They name no node, so give the name of a file or a folder.',
  });
}
