import { maxBy } from 'es-toolkit/array';
import type { Evidence } from '../node/evidence.ts';
import { PROFILE_NAMES, type ProfileName } from '../node/profile.ts';
import { DAY_MS, KIB } from '../node/units.ts';
import { type Baseline, type Standard, grownSites } from './baseline.ts';
import type { Finding } from './finding.ts';
import { READ, isMemory } from './signals.ts';
import { PROFILES, type Site, isProjectCode, mostTelling } from './sites.ts';
import { type Subject, watchLoad } from './subject.ts';
import { TREND } from './thresholds.ts';
import { type Trend, floorRise } from './trend.ts';

/** A site to blame. Its `amount` is what it gained since the baseline, or else all that it holds. */
interface Blame extends Site {
  readonly profile: ProfileName;
  readonly baseline: Baseline | null;
}

/** For a process whose metrics do not say what its stacks take. */
const STACK_BYTES_EACH = 8 * KIB;

export interface GrowthVerdict {
  readonly finding: Finding | null;
  /** There is a slight rise, and profiles show that no function is behind it. */
  readonly isCleared: boolean;
}

/**
 * Weighs the trends of the metrics together with the difference between two profiles. `wasCleared`
 * says that recent profiles cleared a slight rise, for a subject that has none of its own.
 */
export function judgeGrowth(
  subject: Subject,
  trends: readonly Trend[],
  baseline: Baseline | null,
  wasCleared: boolean,
): GrowthVerdict {
  const isSustained = trends.some(({ strength }) => strength >= TREND.leakStrength);
  const blame =
    pickBlame(subject, trends, baseline, 'proof') ??
    (isSustained ? pickBlame(subject, trends, baseline, 'blame') : undefined);
  const blamed = blame && trendOf(trends, blame.profile);
  const lead = blamed ?? trends.find(({ strength }) => strength >= TREND.leakStrength) ?? trends[0];
  if (!lead) {
    const isSuspect = blame && isStillRising(subject, blame) && !isForWatches(subject, blame);
    return { finding: isSuspect ? unconfirmed(subject, blame) : null, isCleared: false };
  }

  const isLeak = isProven(subject, trends, blamed ? blame : undefined);
  // A slight rise that two profiles cannot pin on any function is a process settling in.
  if (!isLeak && !blame && isCleared(subject, lead, baseline, wasCleared)) {
    return { finding: null, isCleared: true };
  }
  const others = trends.filter((trend) => trend !== lead);
  return { finding: describe(subject, [lead, ...others], blame, isLeak), isCleared: false };
}

function describe(
  subject: Subject,
  trends: readonly [Trend, ...Trend[]],
  blame: Blame | undefined,
  isLeak: boolean,
): Finding {
  const [lead] = trends;
  const outsideGo = outsideGoEvidence(subject, lead);
  return {
    verdict: isLeak ? 'leak' : 'suspect',
    symptom: {
      kind: 'growth',
      signal: lead.signal.name,
      site: blame?.name ?? null,
      isOutsideGo: outsideGo !== null,
      hadHeapProfile: subject.heap !== null,
    },
    evidence: [
      ...(blame ? [blameEvidence(subject, blame)] : []),
      ...trends.map((trend) => trendEvidence(subject, trend)),
      ...(outsideGo ? [outsideGo] : []),
    ],
    isMarginal: !blame && trends.every(({ strength }) => strength < TREND.firmStrength),
    culprit: blame && { site: blame.name, profile: blame.profile },
    bytes: leakedBytes(lead, blame),
    mayBeHeap: !blame && !outsideGo && trends.every(({ signal }) => isMemory(signal)),
    sinceMs: lead.fromMs,
  };
}

function trendOf(trends: readonly Trend[], profile: ProfileName): Trend | undefined {
  return trends.find(({ signal }) => signal.name === PROFILES[profile].signal);
}

/** One strong trend proves a leak, and so does a weaker one that the profiles pin on a site. */
function isProven({ spec, sharedWith }: Subject, trends: readonly Trend[], blame?: Blame): boolean {
  const strength = Math.max(...trends.map((trend) => trend.strength));
  if (sharedWith !== null && !spec.code.own.test(blame?.name ?? '')) {
    return strength >= TREND.sharedProcessLeakStrength;
  }
  return strength >= TREND.leakStrength || !!blame?.baseline;
}

/** The earlier of the two profiles must predate at least half of the rise. */
function isCleared(
  subject: Subject,
  lead: Trend,
  baseline: Baseline | null,
  wasCleared: boolean,
): boolean {
  const profile = PROFILE_NAMES.find((name) => PROFILES[name].signal === lead.signal.name);
  if (!profile || lead.strength >= TREND.leakStrength) return false;
  if (!subject[profile]) return wasCleared;
  return !!baseline?.[profile] && baseline.atMs <= (lead.fromMs + lead.toMs) / 2;
}

function pickBlame(
  subject: Subject,
  trends: readonly Trend[],
  baseline: Baseline | null,
  standard: Standard,
): Blame | undefined {
  const { code } = subject.spec;
  const candidates = PROFILE_NAMES.flatMap((profile): Blame[] => {
    const grown = baseline && mostTelling(code, grownSites(subject, baseline, profile, standard));
    if (grown) return [{ ...grown, profile, baseline }];
    const holder = largeHolder(subject, profile, trendOf(trends, profile));
    return holder ? [{ ...holder, profile, baseline: null }] : [];
  });
  const { stackBytes, goroutines } = subject.now;
  const bytesEach = stackBytes && goroutines ? stackBytes / goroutines : STACK_BYTES_EACH;
  const preferences: ((blame: Blame) => unknown)[] = [
    ({ profile }) => trendOf(trends, profile),
    ({ name }) => isProjectCode(code, name),
  ];
  const preferred = preferences.reduce<Blame[]>(
    (left, holds) => (left.some(holds) ? left.filter(holds) : left),
    candidates,
  );
  return maxBy(preferred, ({ profile, amount }) => amount * (profile === 'heap' ? 1 : bytesEach));
}

/** With no earlier profile, only a site too large for the pods can hold what the metrics gained. */
function largeHolder(subject: Subject, profile: ProfileName, trend?: Trend): Site | undefined {
  const holdings = subject[profile];
  if (!holdings || !trend || trend.strength < TREND.leakStrength) return undefined;
  const ordinary = (holdings.norms.perPod / 3) * (subject.load ?? 0);
  const bar = Math.max(ordinary, trend.fit.rise / 4);
  const large = holdings.sites.filter(({ amount }) => amount >= bar);
  return mostTelling(subject.spec.code, large);
}

/** A site that grew while the metrics have been level since is a step, not a leak. */
function isStillRising({ run }: Subject, { profile, amount }: Blame): boolean {
  if (run.length < TREND.minReadings) return true;
  const rise = floorRise(run.slice(run.length / 2), READ[PROFILES[profile].signal]);
  return rise === null || rise >= amount / 10;
}

/** Watches that keep coming make a trend, and are judged as one. */
function isForWatches(subject: Subject, { profile, amount }: Blame): boolean {
  return amount <= (subject[profile]?.norms.perPod ?? 0) * watchLoad(subject);
}

function unconfirmed(subject: Subject, blame: Blame): Finding {
  const culprit = { site: blame.name, profile: blame.profile };
  return {
    verdict: 'suspect',
    symptom: { kind: 'site-growth', ...culprit, amount: blame.amount },
    evidence: [blameEvidence(subject, blame)],
    culprit,
  };
}

function leakedBytes({ signal, fit }: Trend, blame?: Blame): number | undefined {
  if (blame?.profile === 'heap') return blame.amount;
  return isMemory(signal) ? Math.round(fit.rise) : undefined;
}

function blameEvidence(subject: Subject, { name, profile, amount, baseline }: Blame): Evidence {
  const held = { site: name, profile, amount };
  return baseline
    ? { kind: 'site-growth', ...held, spanMs: subject.now.atMs - baseline.atMs }
    : { kind: 'site-size', ...held, total: subject[profile]?.total ?? amount, limit: null };
}

function trendEvidence({ run, now }: Subject, trend: Trend): Evidence {
  const { signal, fit, fromMs, toMs, runs } = trend;
  const perDay = fit.slope * DAY_MS;
  if (runs) return { kind: 'repeated-trend', signal: signal.name, runs, perDay };
  const podsBefore = run.find(({ atMs }) => atMs >= fromMs)?.pods ?? null;
  return {
    kind: 'trend',
    signal: signal.name,
    from: fit.start,
    to: READ[signal.name](now) ?? fit.start + fit.rise,
    spanMs: toMs - fromMs,
    perDay,
    pods: podsBefore === null || now.pods === null ? null : { from: podsBefore, to: now.pods },
  };
}

/** Go keeps about twice its live heap, so a heap that grew a tenth as much explains little. */
function outsideGoEvidence({ run }: Subject, { signal, fromMs }: Trend): Evidence | null {
  if (signal.name !== 'rss') return null;
  const window = run.filter(({ atMs }) => atMs >= fromMs);
  const heapRise = floorRise(window, READ.heap);
  if (heapRise === null) return null;
  const goRise = Math.max(0, heapRise + (floorRise(window, ({ stackBytes }) => stackBytes) ?? 0));
  if (goRise > (floorRise(window, READ.rss) ?? 0) / 10) return null;
  return { kind: 'rss-outside-go', goRiseBytes: goRise };
}
