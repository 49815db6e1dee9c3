import type { Leak, Verdict } from '../node/diagnosis.ts';
import type { SignalName, Summary, Symptom } from '../node/symptom.ts';
import { formatBytes, plural } from '../node/units.ts';
import { fileSummaryText } from './files.ts';
import { amountText, levelText, referenceOf, SIGNAL_LABELS, siteName } from './phrases.ts';

/** A sentence in parts, so that a view can make a link of the report that it cites. */
export interface SummaryParts {
  readonly before: string;
  readonly reference: { readonly text: string; readonly url: string | null } | null;
  readonly after: string;
}

const GROWING: Readonly<Record<SignalName, string>> = {
  heap: 'the heap keeps growing',
  goroutines: 'goroutines pile up',
  fds: 'file descriptors pile up',
  rss: 'RSS keeps growing',
};

/** One sentence on what was found, or for `unknown` on why nothing was. */
export function summaryText(summary: Summary, verdict: Verdict): string {
  const { before, reference, after } = summaryParts(summary, verdict);
  return before + (reference?.text ?? '') + after;
}

export function summaryParts(summary: Summary, verdict: Verdict): SummaryParts {
  if (summary.kind !== 'known-bug') {
    return { before: sentenceOf(summary, verdict === 'leak'), reference: null, after: '' };
  }
  const { bug, isLikely } = summary;
  const proven =
    verdict === 'leak' ? 'Known bug' : 'Too little yet to be sure, but it looks like a known bug';
  const opening = isLikely ? 'Likely a known bug, not proven without a profile' : proven;
  const reference = { text: referenceOf(bug), url: bug.url };
  return { before: `${opening}: ${bug.title} (`, reference, after: ').' };
}

function sentenceOf(summary: Exclude<Summary, { kind: 'known-bug' }>, isLeak: boolean): string {
  const unknownLeak = 'A leak that matches no known bug';
  switch (summary.kind) {
    case 'objects':
      return `${isLeak ? unknownLeak : 'Possibly a leak'}: ${titleOf(summary)}.`;
    case 'retained':
      return `No longer growing, but ${titleOf(summary)}.`;
    case 'growth': {
      if (summary.isLikely) return `${unknownLeak}, ${titleOf(summary)}.`;
      const leak = summary.hadHeapProfile ? unknownLeak : 'A leak, judged without a heap profile';
      return `${isLeak ? leak : 'Possibly a leak, too early to be sure'}: ${titleOf(summary)}.`;
    }
    case 'held-streams':
      return `${isLeak ? 'A client is the cause' : 'Possibly a leak, caused by a client'}: it holds ${plural(summary.count, `${summary.stream} stream`)} open.`;
    case 'site-growth':
      return `Possibly a leak: ${titleOf(summary)}, but no steady trend confirms it yet.`;
    case 'site-size':
    case 'size':
      return `Possibly a leak: ${titleOf(summary)}, far more than its pods explain.`;
    case 'no-sign':
      return summary.basis === 'heap'
        ? 'No sign of a leak.'
        : `No sign of a leak in the ${summary.basis}; there was no heap profile.`;
    case 'unmeasured':
      return summary.problem.cause;
    case 'nothing-measured':
      return `There are no metrics of the ${summary.noun}, and no profile with samples.`;
    case 'no-norms':
    case 'node-only':
    case 'fills-node':
    case 'inconclusive':
      return fileSummaryText(summary);
    case 'other-program':
      return `The profile names no ${summary.project} code, so it is not a ${summary.noun}'s.`;
    case 'quoted':
      return summary.text;
  }
}

/** A phrase for lists, in which backticks mark a function: "goroutines pile up in `logs.waitLogs`". */
export function titleOf(symptom: Symptom): string {
  switch (symptom.kind) {
    case 'known-bug':
      return (symptom.isLikely ? LIKELY : '') + symptom.bug.title;
    case 'objects':
      return `${symptom.object}s pile up in ${siteName(symptom.site)}`;
    case 'growth':
      return growthTitle(symptom);
    case 'retained':
      return `RSS rose by ${formatBytes(symptom.bytes)} and has not come back down`;
    case 'held-streams':
      return `a client holds ${plural(symptom.count, `${symptom.stream} stream`)} open`;
    case 'site-growth':
      return `${siteName(symptom.site)} gained ${amountText(symptom.profile, symptom.amount)}`;
    case 'site-size':
      return `${siteName(symptom.site)} holds ${amountText(symptom.profile, symptom.amount)}`;
    case 'size':
      return `${SIGNAL_LABELS[symptom.signal]} is ${levelText(symptom.signal, symptom.value)}`;
    case 'quoted':
      return symptom.title;
  }
}

const LIKELY = 'likely, not proven: ';

function growthTitle({
  signal,
  site,
  isOutsideGo,
  isLikely,
}: Symptom & { kind: 'growth' }): string {
  if (site !== null) return `${isLikely ? LIKELY : ''}${GROWING[signal]} in ${siteName(site)}`;
  return GROWING[signal] + (isOutsideGo ? " outside Go's heap" : '');
}

/** The title without marks, as JSON and the store have it. */
export function plainTitleOf(symptom: Symptom): string {
  return titleOf(symptom).replaceAll('`', '');
}

/** The title, with the function to blame. Most titles name it already. */
export function leakPhrase({ symptom, site }: Leak): string {
  const where =
    ['known-bug', 'held-streams'].includes(symptom.kind) && site !== null
      ? `, in ${siteName(site)}`
      : '';
  return titleOf(symptom) + where;
}
