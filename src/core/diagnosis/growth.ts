import { maxBy } from 'es-toolkit/array';
import type { Evidence } from '../node/evidence.ts';
import { PROFILE_NAMES, type ProfileName } from '../node/profile.ts';
import { DAY_MS, KIB } from '../node/units.ts';
import { type Baseline, grownSites, type Standard } from './baseline.ts';
import type { Finding } from './finding.ts';
import { harmlessFrom, PROOF } from './model/fit.ts';
import { isMemory, READ } from './signals.ts';
import { isProjectCode, mostTelling, PROFILES, type Site } from './sites.ts';
import { type Subject, watchLoad } from './subject.ts';
import { GROWTH, SIZE } from './thresholds.ts';
import { floorRise, isShown, isSuspect, type Trend } from './trend.ts';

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
  all: readonly Trend[],
  baseline: Baseline | null,
  wasCleared: boolean,
): GrowthVerdict {
  const rising = all.filter(({ chance }) => chance >= GROWTH.siteChance);
  const trends = rising.filter(isSuspect);
  const shown = trends.find(isShown);
  const blame =
    pickBlame(subject, rising, baseline, 'proof') ??
    (shown && pickBlame(subject, trends, baseline, 'blame'));
  const blamed = blame && trendOf(rising, blame.profile);
  const lead = blamed ?? shown ?? trends[0];
  if (!lead) {
    return { finding: unconfirmed(subject, blame) ?? retained(subject, all), isCleared: false };
  }
  // A rise that two profiles cannot pin on any function is a process settling in.
  if (!shown && !blame && isCleared(subject, lead, baseline, wasCleared)) {
    return { finding: null, isCleared: true };
  }
  const isLeak = !!shown || (!!blamed && isProof(subject, blame));
  const others = trends.filter((trend) => trend !== lead);
  return { finding: describe(subject, [lead, ...others], blame, isLeak), isCleared: false };
}

/** In a shared process, a function that grows may be the control plane's, which has reason to. */
function isProof({ spec, sharedWith }: Subject, { name, baseline }: Blame): boolean {
  return baseline !== null && (sharedWith === null || spec.code.own.test(name));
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
    // Regular restarts free a leak before it outgrows a cache, however sure it is.
    isMarginal: !trends.some(
      (trend) => isShown(trend) && (trend.runs === 1 || trend.rise > PROOF * trend.signal.harmless),
    ),
    knownInMs: Math.min(...trends.map(({ knownInMs }) => knownInMs)),
    culprit: blame && { site: blame.name, profile: blame.profile },
    bytes: leakedBytes(lead, blame),
    mayBeHeap: !blame && !outsideGo && trends.every(({ signal }) => isMemory(signal)),
    sinceMs: lead.sinceMs,
  };
}

/** Noise hides the very end of a rise. */
const NEARLY = 0.9;

/**
 * More memory than any cache holds, gained in a way that does not look like going on. Whether a leak
 * has stopped or comes in bursts cannot be told, and a restart frees it either way.
 */
function retained({ now }: Subject, trends: readonly Trend[]): Finding | null {
  const trend = trends.find(({ signal }) => signal.name === 'rss');
  if (!trend) return null;
  const { lowest, gain, points, prior } = trend;
  const to = now.rssBytes ?? 0;
  const newPods = Math.max(0, (points.at(-1)?.load ?? 0) - lowest.load);
  const beyondPods = gain - (prior.mostPodCost - prior.podCost) * newPods;
  if (beyondPods < Math.max(SIZE.retainedBytes, PROOF * harmlessFrom(prior, lowest.value)))
    return null;
  const below = points.findLastIndex(({ value }) => value < lowest.value + NEARLY * gain);
  const levelForMs = now.atMs - (points[below + 1]?.atMs ?? now.atMs);
  return {
    verdict: 'suspect',
    symptom: { kind: 'retained', bytes: Math.round(gain) },
    evidence: [{ kind: 'retained', from: lowest.value, to, levelForMs }],
    sinceMs: now.atMs,
  };
}

function trendOf(trends: readonly Trend[], profile: ProfileName): Trend | undefined {
  return trends.find(({ signal }) => signal.name === PROFILES[profile].signal);
}

/** The earlier of the two profiles must predate at least half of the rise. */
function isCleared(
  subject: Subject,
  lead: Trend,
  baseline: Baseline | null,
  wasCleared: boolean,
): boolean {
  const profile = PROFILE_NAMES.find((name) => PROFILES[name].signal === lead.signal.name);
  if (!profile) return false;
  if (!subject[profile]) return wasCleared;
  return !!baseline?.[profile] && baseline.atMs <= (lead.sinceMs + subject.now.atMs) / 2;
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
    // Once some signal has shown a leak, this profile's own need only be suspect.
    const trend = trendOf(standard === 'blame' ? trends : trends.filter(isShown), profile);
    const holder = largeHolder(subject, profile, trend);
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
  if (!holdings || !trend) return undefined;
  const ordinary = GROWTH.usualPodShare * holdings.norms.perPod * (subject.load ?? 0);
  const bar = Math.max(ordinary, trend.rise / 4);
  const large = holdings.sites.filter(({ amount }) => amount >= bar);
  return mostTelling(subject.spec.code, large);
}

/** A site that grew while the metrics have been level since is a step, not a leak. */
function isStillRising({ run }: Subject, { profile, amount }: Blame): boolean {
  if (run.length < GROWTH.minReadings) return true;
  const rise = floorRise(run.slice(run.length / 2), READ[PROFILES[profile].signal]);
  return rise === null || rise >= amount / 10;
}

/** Watches that keep coming make a trend, and are judged as one. */
function isForWatches(subject: Subject, { profile, amount }: Blame): boolean {
  return amount <= (subject[profile]?.norms.perPod ?? 0) * watchLoad(subject);
}

function unconfirmed(subject: Subject, blame?: Blame): Finding | null {
  if (!blame || !isStillRising(subject, blame) || isForWatches(subject, blame)) return null;
  const culprit = { site: blame.name, profile: blame.profile };
  return {
    verdict: 'suspect',
    symptom: { kind: 'site-growth', ...culprit, amount: blame.amount },
    evidence: [blameEvidence(subject, blame)],
    culprit,
  };
}

function leakedBytes({ signal, rise }: Trend, blame?: Blame): number | undefined {
  if (blame?.profile === 'heap') return blame.amount;
  return isMemory(signal) ? Math.round(rise) : undefined;
}

function blameEvidence(subject: Subject, { name, profile, amount, baseline }: Blame): Evidence {
  const held = { site: name, profile, amount };
  return baseline
    ? { kind: 'site-growth', ...held, spanMs: subject.now.atMs - baseline.atMs }
    : { kind: 'site-size', ...held, total: subject[profile]?.total ?? amount, limit: null };
}

function trendEvidence({ run, now }: Subject, trend: Trend): Evidence {
  const { signal, slope, sinceMs, runs, points } = trend;
  const perDay = slope * DAY_MS;
  if (runs > 1 && sinceMs < (run[0]?.atMs ?? 0)) {
    return { kind: 'repeated-trend', signal: signal.name, runs, perDay };
  }
  const start = points.findLast(({ atMs }) => atMs <= sinceMs) ?? trend.lowest;
  const podsBefore = run.find(({ atMs }) => atMs === start.atMs)?.pods ?? null;
  return {
    kind: 'trend',
    signal: signal.name,
    from: start.value,
    to: points.at(-1)?.value ?? start.value,
    spanMs: now.atMs - start.atMs,
    perDay,
    pods: podsBefore === null || now.pods === null ? null : { from: podsBefore, to: now.pods },
  };
}

/** Go keeps about twice its live heap, so a heap that grew a tenth as much explains little. */
function outsideGoEvidence({ run }: Subject, { signal, sinceMs }: Trend): Evidence | null {
  if (signal.name !== 'rss') return null;
  const window = run.filter(({ atMs }) => atMs >= sinceMs);
  const heapRise = floorRise(window, READ.heap);
  if (heapRise === null) return null;
  const goRise = Math.max(0, heapRise + (floorRise(window, ({ stackBytes }) => stackBytes) ?? 0));
  if (goRise > (floorRise(window, READ.rss) ?? 0) / 10) return null;
  return { kind: 'rss-outside-go', goRiseBytes: goRise };
}
