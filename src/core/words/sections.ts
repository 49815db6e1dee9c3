// What is said of a node, and in which order. Slack, the terminal and the report only lay it out.
import { partition } from 'es-toolkit/array';
import type { Diagnosis } from '../node/diagnosis.ts';
import type { Evidence } from '../node/evidence.ts';
import { hasProblem, shortageAmong } from '../node/node-problem.ts';
import {
  blamedOf,
  isUnwell,
  kubeletOf,
  type NodeReport,
  othersOf,
  unfixedOf,
} from '../node/report.ts';
import { formatBytes, formatPercent } from '../node/units.ts';
import {
  accountAge,
  accountTable,
  accountTitle,
  holdersTitle,
  isRestLarge,
  memoryTable,
  restText,
} from './account.ts';
import { adviceNote } from './advice.ts';
import { evidenceNote } from './evidence.ts';
import { alongsideLines, isFileNote } from './files.ts';
import {
  headline,
  headlineText,
  isBystander,
  isInQuestion,
  unfixedClause,
  verdictClause,
} from './headline.ts';
import { missingNote } from './missing.ts';
import {
  cacheText,
  causeAdvice,
  causeText,
  holderRows,
  isPast,
  recoveryText,
  shortageClause,
  victimsText,
} from './node-cause.ts';
import { problemText } from './node-problems.ts';
import { backticked, capitalised, componentName, forecastText } from './phrases.ts';
import { summaryParts, summaryText } from './summary.ts';

/** In a string, backticks mark code. */
export type Phrase =
  | string
  | { readonly text: string; readonly url?: string | null; readonly isBold?: true };
export type Sentence = readonly Phrase[];

export interface Section {
  readonly id:
    | 'lead'
    | 'caveats'
    | 'component'
    | 'advice'
    | 'account'
    | 'figures'
    | 'evidence'
    | 'where'
    | 'alongside'
    | 'missing';
  /** Sentences under a title are a list, and those without one a paragraph. */
  readonly title?: string;
  /** Rows for a fixed-width font, which come before the sentences. */
  readonly table?: readonly string[];
  readonly sentences: readonly Sentence[];
}

const BRIEF = { problems: 4, components: 2, advice: 1, holders: 4 };

/** All that follows the headline. A `brief` list is for a phone, and leaves the rest to Details. */
export function sectionsOf(report: NodeReport, length: 'brief' | 'full'): Section[] {
  const kubelet = kubeletOf(report);
  const isBrief = length === 'brief';
  const isAboutAnother = isBrief && !!report.cause && report.cause.kind !== 'kubelet';
  const missing = (isCaveat: boolean): string[] =>
    kubelet.missing
      .filter((each) => isFileNote(each) === isCaveat)
      .filter(({ kind }) => !(isAboutAnother && kind === 'no-history'))
      .map((each) => missingNote(each, kubelet).text);
  const sections = [
    leadSection(report, isBrief),
    list('caveats', 'Bear in mind', missing(true)),
    ...componentSections(report, isBrief),
    isBrief ? null : list('advice', 'What to do', adviceOf(report)),
    ...(isBrief
      ? briefFigures(report)
      : [holdersSection(report), accountSection(report), evidenceSection(report)]),
    isBrief ? null : whereSection(kubelet),
    list('alongside', 'Also in the input', alongsideLines(report, headlineText)),
    list('missing', 'Not measured', missing(false)),
  ];
  return sections
    .filter((each) => each !== null)
    .filter(({ table, sentences }) => table ?? sentences.length > 0);
}

/** What a check opens with, headline first, for another message about the node to open with too. */
export function leadOf(report: NodeReport): string[] {
  const opening = sectionsOf(report, 'brief').filter(
    ({ id }) => id === 'lead' || id === 'component',
  );
  return [headline(report), ...opening.flatMap(({ sentences }) => sentences.map(plainText))];
}

/** The one sentence that goes with the headline in a notification. */
export function gistOf(report: NodeReport): string {
  const { summary, verdict } = kubeletOf(report);
  const [, first] = leadOf(report);
  return verdict === 'leak' || !first ? summaryText(summary, verdict) : first;
}

export function plainText(sentence: Sentence): string {
  return sentence.map((phrase) => (typeof phrase === 'string' ? phrase : phrase.text)).join('');
}

function list(id: Section['id'], title: string, texts: readonly string[]): Section {
  return { id, title, sentences: texts.map((text) => [text]) };
}

function label(text: string): Phrase {
  return { text, isBold: true };
}

/** Whether the headline names anything beside the kubelet. */
export function hasMore(report: NodeReport): boolean {
  return report.problems.length + report.components.length > 1;
}

function leadSection(report: NodeReport, isBrief: boolean): Section {
  const kubelet = kubeletOf(report);
  const { before, reference, after } = summaryParts(kubelet.summary, kubelet.verdict);
  const state = stateOf(report, isBrief);
  const isElsewhere = isCauseElsewhere(report);
  // Says why the chart of a healthy kubelet climbs.
  const growth = evidenceTexts(kubelet, ({ kind }) => kind === 'grew-with-pods' && !isElsewhere);
  // Where another component is the one that is unwell, its own advice is the one to follow.
  const hasOwnAdvice =
    (blamedOf(report) ?? kubelet) !== kubelet ||
    (isBystander(report) &&
      hasMore(report) &&
      !kubelet.previousLeak &&
      report.problems.length === 0);
  const isRuntimeDown = hasProblem(report.problems, 'runtime-down');
  const advice = isBrief && (!hasOwnAdvice || isRuntimeDown) ? firstAdvice(report) : [];
  const isSaid = !isBystander(report) && !(isElsewhere && (isBrief || !isUnwell(kubelet)));
  return {
    id: 'lead',
    sentences: [
      ...state.map((text) => [text]),
      ...(isSaid ? [reference ? [before, reference, after] : [before]] : []),
      ...[...growth, ...advice].map((text) => [text]),
    ],
  };
}

/** A node that is only nearly full does not push its kubelet's leak out of the message. */
function isCauseElsewhere(report: NodeReport): boolean {
  const kubelet = kubeletOf(report);
  if (shortageAmong(report.problems)?.severity === 'low' && isInQuestion(kubelet)) return false;
  return shortageClause(report) !== null && blamedOf(report) !== kubelet;
}

/** The node's own state: the cause of a shortage, its harm in one line, and any other problem. */
function stateOf(report: NodeReport, isBrief: boolean): string[] {
  const { problems, cause } = report;
  const [ofMemory, others] = partition(problems, (each) => !!shortageAmong([each]));
  const [shortage] = ofMemory;
  const harm = ofMemory.flatMap((each) => [
    problemText(each),
    each === shortageAmong(problems) && victimsText(each, cause),
  ]);
  const lines = shortage
    ? [cause && causeText(cause, report), [...harm, recoveryText(report)].filter(Boolean).join(' ')]
    : [cacheText(report)];
  const rest = others.slice(0, isBrief ? BRIEF.problems : undefined).map(problemText);
  return (shortage === problems[0] ? [...lines, ...rest] : [...rest, ...lines]).flatMap(
    (line) => line || [],
  );
}

function firstAdvice(report: NodeReport): string[] {
  const kubelet = kubeletOf(report);
  const isElsewhere = isCauseElsewhere(report);
  const advice = kubelet.advice.toSorted(
    (a, b) =>
      Number((b.kind === 'look-elsewhere') === isElsewhere) -
      Number((a.kind === 'look-elsewhere') === isElsewhere),
  );
  return adviceOf(report, { ...kubelet, advice }).slice(0, 1);
}

function adviceOf(report: NodeReport, diagnosis = kubeletOf(report)): string[] {
  return diagnosis.advice
    .filter(({ kind }) => kind !== 'nothing-to-do' || !hasMore(report))
    .map((advice) => adviceNote(advice, diagnosis).text);
}

function evidenceTexts(
  diagnosis: Diagnosis,
  fits: (each: Evidence, at: number) => boolean,
): string[] {
  return diagnosis.evidence.filter(fits).map((each) => evidenceNote(each, diagnosis).text);
}

/** Each component beside the kubelet that is unwell, or that was freed and not fixed. */
function componentSections(report: NodeReport, isBrief: boolean): Section[] {
  const freed = unfixedOf(report).filter(({ previousLeak }) => previousLeak);
  const all = [...othersOf(report), ...freed].map((each) => {
    const isFreed = freed.includes(each);
    const clause = isFreed ? unfixedClause(each) : verdictClause(each);
    const figures = evidenceTexts(each, (_, at) => at === 0 && !isFreed);
    if (each.forecast) figures.push(`${capitalised(forecastText(each.forecast))}.`);
    // A name keeps its case.
    const title = each.component.name === undefined ? capitalised(clause) : clause;
    // Once an inspection has named the unit, nobody need look for it.
    const unit =
      each === blamedOf(report) &&
      report.cause?.kind === 'host' &&
      report.cause.name !== null &&
      report.cause;
    return {
      title,
      figures: figures.join(' '),
      advice: unit ? [causeAdvice(unit)] : adviceOf(report, each),
    };
  });
  if (!isBrief) {
    return all.map(({ title, figures, advice }) =>
      list('component', title, [figures, ...advice].filter(Boolean)),
    );
  }
  // The headline has named the first, and nothing has come between.
  const isNamed =
    report.problems.length === 0 && isBystander(report) && !kubeletOf(report).previousLeak;
  const shown = all
    .slice(0, BRIEF.components)
    .map(({ title, figures, advice }, at): Sentence[] => [
      at === 0 && isNamed ? [figures] : [label(`${title}. `), figures],
      ...advice.slice(0, BRIEF.advice).map((text) => [text]),
    ]);
  if (all.length > shown.length)
    shown.push([[`And ${all.length - shown.length} more: see Details.`]]);
  return shown.map((sentences) => ({ id: 'component', sentences: sentences.filter(plainText) }));
}

/** A short message has one table or one chart. The chart is for a kubelet that is in question. */
export function hasChart(report: NodeReport): boolean {
  const kubelet = kubeletOf(report);
  if (kubelet.verdict === 'unknown' || isCauseElsewhere(report)) return false;
  return isInQuestion(kubelet) || (!report.account && !isBystander(report));
}

function briefFigures(report: NodeReport): (Section | null)[] {
  const table = hasChart(report)
    ? null
    : (holdersSection(report, BRIEF.holders) ?? accountSection(report, true));
  if (isCauseElsewhere(report) || (table && isBystander(report))) return [table];
  return [
    table,
    { id: 'figures', sentences: kubeletFigures(report) },
    whySection(kubeletOf(report)),
  ];
}

function holdersSection({ holders, problems }: NodeReport, max = Infinity): Section | null {
  if (!holders) return null;
  const table = memoryTable(holderRows(holders, max));
  return { id: 'account', title: holdersTitle(holders, isPast(problems)), table, sentences: [] };
}

function accountSection(report: NodeReport, isBrief = false): Section | null {
  const { account, memory, observedAt } = report;
  if (!account) return null;
  return {
    id: 'account',
    title: accountTitle(account, memory.capacityBytes) + accountAge(account, observedAt),
    table: accountTable(account),
    sentences: !isBrief || isRestLarge(account) ? [[restText(account)]] : [],
  };
}

function kubeletFigures(report: NodeReport): Sentence[] {
  const { rssBytes, peerRssBytes, growth, forecast, verdict } = kubeletOf(report);
  const { capacityBytes } = report.memory;
  const sentences: Sentence[] = [];
  if (rssBytes !== null) {
    const share = capacityBytes ? `, ${formatPercent(rssBytes / capacityBytes)} of the node` : '';
    const peers = peerRssBytes === null ? '' : `; its peers use ${formatBytes(peerRssBytes)}`;
    sentences.push([
      label(hasMore(report) ? "The kubelet's RSS: " : 'RSS: '),
      formatBytes(rssBytes) + share + peers,
    ]);
  }
  if (growth && verdict !== 'healthy') {
    const rate = `${formatBytes(growth.bytesPerDay)} a day${growth.of === 'leak' ? ' of leaked heap' : ''}`;
    sentences.push([label('Growth: '), rate + (forecast ? `; ${forecastText(forecast)}` : '')]);
  }
  return sentences;
}

/** The plain figures are in the message already, and a healthy verdict needs no reasons. */
function whySection(kubelet: Diagnosis): Section | null {
  const [reason] = evidenceTexts(kubelet, ({ kind }, at) =>
    kubelet.verdict === 'unknown' ? kind === 'last-leak' : at === 0 && kind !== 'measured',
  );
  if (kubelet.verdict === 'healthy' || !reason) return null;
  return { id: 'evidence', sentences: [[label('Why: '), reason]] };
}

function evidenceSection(report: NodeReport): Section {
  const kubelet = kubeletOf(report);
  const title =
    othersOf(report).length > 0 ? `Evidence on ${componentName(kubelet.component)}` : 'Evidence';
  const texts = evidenceTexts(kubelet, ({ kind }) => kind !== 'grew-with-pods');
  return list('evidence', title, texts);
}

function whereSection({ leak }: Diagnosis): Section {
  const sentences: Sentence[] = [];
  if (leak?.site) sentences.push([backticked(leak.site, 300)]);
  if (leak?.url) sentences.push([{ text: leak.url, url: leak.url }]);
  return { id: 'where', title: 'Where to look', sentences };
}
