import { uniqWith } from 'es-toolkit/array';
import { isEqual } from 'es-toolkit/predicate';
import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { type Diagnosis, severityRank } from '../../core/node/diagnosis.ts';
import { groupBy } from '../../core/node/group-by.ts';
import { shortageAmong } from '../../core/node/node-problem.ts';
import { ProblemError } from '../../core/node/problem.ts';
import {
  isUnwell,
  kubeletOf,
  type NodeReport,
  othersOf,
  withStatus,
} from '../../core/node/report.ts';
import { someOf, truncate } from '../../core/node/units.ts';
import { severityOf } from '../../core/node/worst-first.ts';
import { programIdOf } from '../../core/words/report-json.ts';
import type { Assessment } from '../nodes/index.ts';
import { analyzeSaved, type SavedVerdict } from './analyze.ts';
import { type SavedSeries, seriesOf } from './saved-series.ts';
import type { SavedSnapshot } from './saved-snapshot.ts';

const VERDICT_ORDER = ['healthy', 'unknown', 'suspect', 'leak'];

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
  // Only their reports are kept, since the profiles of many nodes would not fit in memory.
  const nodes: NodeReport[] = [];
  for (const ofNode of groupBy(chosen, ({ node }) => node).values()) {
    const verdict = await analyzeNode(ofNode, catalogue);
    nodes.push(verdict.main.report);
    if (!worst || worstFirst(verdict.main.report, worst.main.report) < 0) worst = verdict;
  }
  if (!worst) {
    const next = 'Give a profile, a snapshot folder, or a folder of snapshots.';
    throw new ProblemError({ code: 'no-snapshots', cause: 'No file was given.', next });
  }
  const { main, beside } = worst;
  const elsewhere = nodes.filter((report) => report !== main.report).sort(worstFirst);
  const alongside = [...beside, ...elsewhere];
  const isAmbiguous = kubeletOf(main.report).missing.some(
    (note) => note.kind === 'process-unknown' && note.treated === 'apart',
  );
  const file = isAmbiguous ? main.report.file : undefined;
  return { ...main, report: { ...main.report, alongside, file } };
}

interface NodeVerdict {
  readonly main: SavedVerdict;
  readonly beside: readonly NodeReport[];
}

async function analyzeNode(
  [first, ...rest]: readonly [SavedSeries, ...SavedSeries[]],
  catalogue: Catalogue,
): Promise<NodeVerdict> {
  let main = await analyzeSaved(first, catalogue);
  const lesser: NodeReport[] = [];
  for (const series of rest) {
    let other = await analyzeSaved(series, catalogue);
    if ((leadOf(other) - leadOf(main) || worstFirst(main.report, other.report)) > 0)
      [main, other] = [other, main];
    lesser.push(other.report);
  }
  lesser.sort(worstFirst);
  const { earlierLeak } = main;
  // What another folder tells of the node must not hide behind a healthy process.
  const { problems, cause, holders } =
    [main.report, ...lesser].find((each) => each.problems.length > 0) ?? main.report;
  const report = { ...main.report, problems, cause, holders };
  const [own, ...ofAccount] = report.components;
  const programs = lesser
    .map(kubeletOf)
    .filter((each) => isUnwell(each) && each.component.name !== own.component.name);
  const unwell = [...groupBy(programs, ({ component }) => component.name).values()].map(
    ([worst]) => worst,
  );
  // Another program's notes are not shown, but a doubt about what was measured must be.
  const guesses = unwell.flatMap(({ missing }) =>
    missing.filter(({ kind }) => kind === 'cut-name' || kind === 'cgroup'),
  );
  const components = [
    { ...own, missing: uniqWith([...guesses, ...own.missing], isEqual) },
    ...unwell,
    ...ofAccount,
  ] as const;
  return {
    main: { ...main, report: withPrograms(report, components) },
    beside: [
      ...(earlierLeak ? [earlierLeak] : []),
      ...lesser.filter((each) => !unwell.includes(kubeletOf(each))),
    ],
  };
}

function withPrograms(report: NodeReport, components: NodeReport['components']): NodeReport {
  const named = (cause: NodeReport['cause']): Diagnosis | undefined =>
    components.find(
      (each) => isUnwell(each) && programIdOf(each.component) === (cause?.name ?? cause?.kind),
    );
  // A verdict on a program says more than that it is large.
  const problems = report.problems.filter(
    ({ code }) => code !== 'large-holder' || !named(report.cause),
  );
  const { cause, status, ...whole } = withStatus({ ...report, problems, components });
  // Nothing says that a program without norms is a pod, or that one without a name is the kubelet.
  const isVague = /^(program|nameless process)$/.test(named(cause)?.component.noun ?? '');
  return {
    ...whole,
    // Files need not tell of a kubelet to show that something is amiss.
    status: status === 'unknown' && problems.length > 0 ? 'watch' : status,
    cause: cause && isVague && !shortageAmong(problems) ? { ...cause, kind: 'unaccounted' } : cause,
  };
}

/** The kubelet's verdict leads, unless nothing of it was measured. */
function leadOf({ report }: SavedVerdict): number {
  const { component, summary } = kubeletOf(report);
  if (component.id !== 'kubelet') return 0;
  return ['nothing-measured', 'unmeasured', 'node-only'].includes(summary.kind) ? -1 : 1;
}

function worstFirst(a: NodeReport, b: NodeReport): number {
  const [x, y] = [badness(a), badness(b)];
  return y.map((value, at) => value - (x[at] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** Figures to compare in turn. A program that was not judged comes after a healthy one. */
function badness(report: NodeReport): number[] {
  const { verdict, summary, rssBytes, leak, evidence } = kubeletOf(report);
  const own = summary.kind === 'no-norms' ? -1 : VERDICT_ORDER.indexOf(verdict);
  const held = evidence.flatMap((each) => ('amount' in each ? each.amount : []));
  return [
    // The exit status is the kubelet's, so a node whose kubelet leaks must not be passed over.
    Number(verdict === 'leak'),
    Number(report.problems.some(({ severity }) => severity !== 'low')),
    Math.max(own, ...othersOf(report).map((other) => VERDICT_ORDER.indexOf(other.verdict))),
    severityRank(severityOf(report)),
    report.problems.length,
    // Of nodes that are alike, the one that was looked at more closely.
    summary.kind === 'node-only' ? Object.keys(summary.host).length : 0,
    rssBytes ?? leak?.bytes ?? held[0] ?? 0,
  ];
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
