import { formatBytes, formatDuration, formatPercent, KIB, plural } from '../units.ts';
import { type Baseline, grownSites, type Standard } from './baseline.ts';
import type { Note } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import { HEAP, RSS, type SignalName } from './signals.ts';
import {
  isKubeletCode,
  isKubernetesCode,
  mostTelling,
  PROFILE_NAMES,
  type ProfileName,
  PROFILES,
  type Site,
} from './sites.ts';
import { largest } from './statistics.ts';
import type { Subject } from './subject.ts';
import { canShowTrend, floorRise, SUSTAINED, type Trend } from './trend.ts';
import { amountText, capitalised, rateText, siteName } from './wording.ts';

/** A site to blame. Its `amount` is what it gained since the baseline, or else all that it holds. */
interface Blame extends Site {
  readonly profile: ProfileName;
  readonly baseline: Baseline | null;
}

/** A process that also runs a control plane grows with the whole cluster, not with its own pods. */
const SUSTAINED_WHEN_SHARED = 4;

const GROWING: Readonly<Record<SignalName, string>> = {
  heap: 'the heap keeps growing',
  goroutines: 'goroutines pile up',
  fds: 'file descriptors pile up',
  rss: 'RSS keeps growing',
};

/** Weighs the trends of the metrics together with the difference between two profiles. */
export function growthFinding(
  subject: Subject,
  trends: readonly Trend[],
  baseline: Baseline | null,
): Finding | null {
  const isSustained = trends.some(({ strength }) => strength >= SUSTAINED);
  const blame =
    pickBlame(subject, trends, baseline, 'proof') ??
    (isSustained ? pickBlame(subject, trends, baseline, 'blame') : undefined);
  const blamed = blame && trendOf(trends, blame.profile);
  const lead = blamed ?? trends.find(({ strength }) => strength >= SUSTAINED) ?? trends[0];
  if (!lead) return blame && isStillRising(subject, blame) ? unconfirmed(subject, blame) : null;

  const isLeak = isProven(subject, trends, blamed ? blame : undefined);
  // A slight rise that two profiles cannot pin on any site is a kubelet settling in.
  if (!isLeak && !blame && isCleared(subject, lead, baseline)) return null;
  return describe(subject, [lead, ...trends.filter((trend) => trend !== lead)], blame, isLeak);
}

function describe(
  subject: Subject,
  trends: readonly [Trend, ...Trend[]],
  blame: Blame | undefined,
  isLeak: boolean,
): Finding {
  const [lead] = trends;
  const outsideGo = outsideGoNote(subject, lead);
  const where = blame ? ` in ${siteName(blame.name)}` : outsideGo ? " outside Go's heap" : '';
  const title = GROWING[lead.signal.name] + where;
  return {
    verdict: isLeak ? 'leak' : 'suspect',
    title,
    summary: `${isLeak ? leakOpening(subject) : 'Possibly a leak, too early to be sure'}: ${title}.`,
    evidence: [
      ...(blame ? [blameNote(subject, blame)] : []),
      ...trends.map((trend) => trendNote(subject, trend)),
      ...(outsideGo ? [outsideGo] : []),
    ],
    isMarginal: !blame && trends.every(({ strength }) => strength < 2 * SUSTAINED),
    culprit: blame && { site: blame.name, profile: blame.profile },
    bytes: leakedBytes(lead, blame),
    mayBeHeap:
      !blame && !outsideGo && trends.every(({ signal }) => signal === HEAP || signal === RSS),
    sinceMs: lead.fromMs,
  };
}

function leakOpening({ heap }: Subject): string {
  return heap ? 'A leak that matches no known bug' : 'A leak, judged without a heap profile';
}

function trendOf(trends: readonly Trend[], profile: ProfileName): Trend | undefined {
  return trends.find(({ signal }) => signal === PROFILES[profile].signal);
}

/** One strong trend proves a leak, and so does a weaker one that the profiles pin on a site. */
function isProven({ sharedWith }: Subject, trends: readonly Trend[], blame?: Blame): boolean {
  const strength = Math.max(...trends.map((trend) => trend.strength));
  if (sharedWith !== null && !isKubeletCode(blame?.name ?? '')) {
    return strength >= SUSTAINED_WHEN_SHARED;
  }
  return strength >= SUSTAINED || !!blame?.baseline;
}

function isCleared(subject: Subject, lead: Trend, baseline: Baseline | null): boolean {
  const profile = PROFILE_NAMES.find((name) => PROFILES[name].signal === lead.signal);
  if (!profile || !subject[profile] || !baseline?.[profile]) return false;
  return lead.strength < SUSTAINED && baseline.atMs <= (lead.fromMs + lead.toMs) / 2;
}

function pickBlame(
  subject: Subject,
  trends: readonly Trend[],
  baseline: Baseline | null,
  standard: Standard,
): Blame | undefined {
  const candidates = PROFILE_NAMES.flatMap((profile): Blame[] => {
    const grown = baseline && mostTelling(grownSites(subject, baseline, profile, standard));
    if (grown) return [{ ...grown, profile, baseline }];
    const holder = largeHolder(subject, profile, trendOf(trends, profile));
    return holder ? [{ ...holder, profile, baseline: null }] : [];
  });
  const { stackBytes, goroutines } = subject.now;
  const bytesEach = stackBytes && goroutines ? stackBytes / goroutines : 8 * KIB;
  const preferences: ((blame: Blame) => unknown)[] = [
    ({ profile }) => trendOf(trends, profile),
    ({ name }) => isKubernetesCode(name),
  ];
  const preferred = preferences.reduce<Blame[]>(
    (left, holds) => (left.some(holds) ? left.filter(holds) : left),
    candidates,
  );
  return largest(preferred, ({ profile, amount }) => amount * (profile === 'heap' ? 1 : bytesEach));
}

/** With no earlier profile, only a site too large for the pods can hold what the metrics gained. */
function largeHolder(subject: Subject, profile: ProfileName, trend?: Trend): Site | undefined {
  if (!trend || trend.strength < SUSTAINED) return undefined;
  const ordinary = (PROFILES[profile].perPod / 3) * (subject.load ?? 0);
  const bar = Math.max(ordinary, trend.fit.rise / 4);
  return mostTelling(subject[profile]?.sites.filter(({ amount }) => amount >= bar) ?? []);
}

/** A site that grew while the metrics have been level since is a step, not a leak. */
function isStillRising({ run }: Subject, { profile, amount }: Blame): boolean {
  if (!canShowTrend(run)) return true;
  const rise = floorRise(run.slice(run.length / 2), PROFILES[profile].signal.read);
  return rise === null || rise >= amount / 10;
}

function unconfirmed(subject: Subject, blame: Blame): Finding {
  const title = `${siteName(blame.name)} gained ${amountText(blame.profile, blame.amount)}`;
  return {
    verdict: 'suspect',
    title,
    summary: `Possibly a leak: ${title}, but no steady trend confirms it yet.`,
    evidence: [blameNote(subject, blame)],
    culprit: { site: blame.name, profile: blame.profile },
  };
}

function leakedBytes({ signal, fit }: Trend, blame?: Blame): number | undefined {
  if (blame?.profile === 'heap') return blame.amount;
  return signal === HEAP || signal === RSS ? Math.round(fit.rise) : undefined;
}

function blameNote(subject: Subject, { name, profile, amount, baseline }: Blame): Note {
  const size = amountText(profile, amount);
  if (baseline) {
    const elapsed = formatDuration(subject.now.atMs - baseline.atMs);
    return {
      code: 'site-growth',
      text: `${siteName(name)} gained ${size} in the ${elapsed} between two profiles, more than new pods explain.`,
    };
  }
  const share = formatPercent(amount / (subject[profile]?.total ?? amount));
  return {
    code: 'site-size',
    text: `${siteName(name)} holds ${size}, ${share} of ${profile === 'heap' ? 'the heap' : 'all'}.`,
  };
}

function trendNote({ run, now }: Subject, { signal, fit, fromMs, toMs }: Trend): Note {
  const before = run.find(({ atMs }) => atMs >= fromMs)?.pods ?? null;
  const pods =
    before === null || now.pods === null
      ? ''
      : `, with ${before === now.pods ? '' : `${before} then `}${plural(now.pods, 'pod')}`;
  const reached = signal.read(now) ?? fit.start + fit.rise;
  return {
    code: `${signal.name}-trend`,
    text:
      `${capitalised(signal.label)} rose steadily from ${signal.format(fit.start)} to ${signal.format(reached)} ` +
      `in ${formatDuration(toMs - fromMs)}${pods}: ${rateText(signal, fit.slope)}.`,
  };
}

/** Go keeps about twice its live heap, so a heap that grew a tenth as much explains little. */
function outsideGoNote({ run }: Subject, { signal, fromMs }: Trend): Note | null {
  if (signal !== RSS) return null;
  const window = run.filter(({ atMs }) => atMs >= fromMs);
  const heapRise = floorRise(window, HEAP.read);
  if (heapRise === null) return null;
  const goRise = Math.max(0, heapRise + (floorRise(window, ({ stackBytes }) => stackBytes) ?? 0));
  if (goRise > (floorRise(window, RSS.read) ?? 0) / 10) return null;
  return {
    code: 'rss-outside-go',
    text: `Go's heap and stacks did not grow with it (${formatBytes(goRise)}), so no profile will show this memory: it is in threads, C code or mapped files.`,
  };
}
