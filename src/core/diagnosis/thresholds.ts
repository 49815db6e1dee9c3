import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../node/units.ts';

/**
 * The numbers behind a verdict that hold for every component. A component's own norms are in its
 * spec. `npm run generate` writes the tables of docs/verdicts.md from both.
 */

/** Kubernetes's default limit, assumed where the number of pods is not known. */
export const FULL_NODE_PODS = 110;

export const SEVERITY = {
  critical: { evictionWithinMs: 12 * HOUR_MS, shareOfNode: 0.6, shareUnderPressure: 0.1 },
  high: {
    evictionWithinMs: 7 * DAY_MS,
    /** `high` wakes someone, which for a marginal trend can wait until evictions are near. */
    marginalEvictionWithinMs: DAY_MS,
    shareOfNode: 0.2,
    suspectShareOfNode: 0.35,
  },
  /** For a node whose size is not known. */
  assumedCapacityBytes: 4 * GIB,
} as const;

export const FORECAST = {
  /** The kubelet's default for `memory.available`. */
  defaultThresholdBytes: 100 * MIB,
  /** However straight the line has been, its slope is taken to be uncertain by this share. */
  minSpread: 0.15,
  /** RSS wanders by about this much with no cause. */
  minRssRiseBytes: 12 * MIB,
  /**
   * Without a trend, RSS is taken to have grown evenly from this share of its ceiling, if it has
   * had this long, and that rate to be off by up to this factor either way.
   */
  lifetime: { usualShareOfCeiling: 0.4, minUptimeMs: 6 * HOUR_MS, spread: 2 },
} as const;

export const NODE_MEMORY = {
  /** With less than this share of its memory available, a node is short of it. */
  shortBelowShare: 0.1,
  /** A process with less than this share of the node is not why the node is short. */
  bystanderBelowShare: 0.02,
  /** For how long an eviction or an OOM kill counts against its node. */
  recentMs: HOUR_MS,
  /** An older account of a node's memory is neither shown nor judged. */
  accountGoodForMs: DAY_MS,
  /** A smaller system pod harms nobody by being twice the size of its siblings. */
  comparedWithSiblingsBytes: 256 * MIB,
} as const;

/** A trend's strength is its rise, beyond what pods explain, in multiples of the signal's bar. */
export const TREND = {
  suspectStrength: 0.5,
  leakStrength: 1,
  /** Below this, a leak that no profile ties to a function is marginal. */
  firmStrength: 2,
  /** A process that also runs a control plane grows with the whole cluster, so it takes more. */
  sharedProcessLeakStrength: 4,
  minReadings: 6,
  minSpanMs: 15 * MINUTE_MS,
  /** Up to here the short bar applies. */
  shortSpanMs: 4 * HOUR_MS,
  /** From here the long bar applies, since a daily cycle has had time to come back down. */
  longSpanMs: 36 * HOUR_MS,
  /** In between, the upswing of a cycle looks like a leak, so the short bar is multiplied by this. */
  upswingFactor: 2.5,
  /** A leak that takes days or several runs to show must also have shown this much earlier. */
  confirmedAfterMs: HOUR_MS,
  /** With fewer readings than this, none can be spared for that. */
  confirmedFromReadings: 24,
  /** Without pod counts, growth proves a leak only beyond what this many new pods could cost. */
  unseenPods: 60,
  /** Kendall's tau. A sine wave stays under 0.6 over a period or more, whatever its phase. */
  minTau: 0.7,
  /** The Mann-Kendall test's z. */
  minZ: 2.5,
} as const;

/** What a rise must show, beyond its size, to be taken for a leak. `explanations.ts` has the unit. */
export const EXPLANATION = {
  /** A rise over days proves no leak if more than this share of it came at once. */
  oneJumpShare: 2 / 3,
  /** A step counts if it cuts the logarithm of the squared error by this much. */
  stepCost: 0.5,
  /**
   * The lead that a line needs over steps and a daily cycle, in windows of hours and of days. The
   * textbook's figures are far lower, but readings correlate.
   */
  overSteps: { hours: 14, days: 37 },
  /** Over days, no cycle and two steps of 30% add up to this, and a cache would show its curve. */
  plainStrength: 6,
  /**
   * The lead that a line needs over a cache. Over hours, waiting costs little and caches are common.
   * Over days, a slow leak is too faint to show how straight it is: it needs one for each bar. A
   * plain one needs none, since a real heap's swings can favour the curve a little.
   */
  overCache: { hours: 24, days: 5, runs: 8, plain: -4 },
  /** So fast a rise cannot wait, and no cache shows its curve in so short a time. */
  urgentSpanMs: 2 * HOUR_MS,
  /** A heap of any size can swing by this share within hours, so no bar is lower than that there. */
  swingShare: 0.3,
  /** With this lead, a cache is taken for the explanation. */
  cacheLead: 12,
  /** No cache is as large as this many times the amount of the signal's short bar. */
  largestCacheBars: 32,
  /** A rise counts only beyond this multiple of what a cache or an earlier fall accounts for. */
  margin: 2.2,
  /** A fall of less than this share of the bar is noise. */
  leastFallBars: 0.6,
  /** A level counts as held after a quarter of the window, or after this long. */
  heldMs: 18 * HOUR_MS,
  /** Beyond this span, the bar grows with the root of the span, and the leads with the span... */
  stricterFromMs: 2 * DAY_MS,
  /** ...up to this multiple. */
  mostStretch: 2,
  /** Over days a fit tells pods from time, so new pods get only this share of their allowance. */
  podShareOverDays: 0.6,
  /** Over hours, the fit may charge a pod up to this multiple of its allowance. */
  dearestPod: 2,
} as const;

export const REPEATED_RUNS = {
  /** The present process, and two before it. */
  least: 3,
  /** Older runs have too few readings left. */
  most: 7,
  /** The present process must have lived this share of a usual run, and grow at this share of its pace. */
  shareOfRun: 1 / 3,
  shareOfPace: 0.5,
  /** So must this share of the earlier ones. A step can hide the pace in any one of them. */
  shareAlike: 0.7,
} as const;

/** When processes of different ages, seen once, show a leak. */
export const AGE_FIT = {
  leastNodes: 10,
  /** A younger process may still be warming up. */
  leastAgeMs: HOUR_MS / 2,
  /** The Mann-Kendall z of size against age, among like nodes. */
  minZ: 3.7,
  /** A slower pace than the amount of the long bar in this time is no leak. */
  slowestMs: 2 * DAY_MS,
  /** Neighbours are apart by between these shares of the range of ages. */
  neighbours: { nearest: 1 / 12, furthest: 1 / 3 },
  /** Between neighbours, young or old, the pace must be at least this share of the whole's. */
  shareOfPace: 0.6,
  /** The oldest must have gained this many short bars on the youngest. */
  leastBars: 1.5,
  /** Few caches or pools make a difference of this many. */
  plainBars: 16,
  /** A faint gain must prove that it keeps its pace. A plain one gets the benefit of the doubt. */
  steadiness: { faint: 1.4, plain: -1.5 },
  /** The growth follows pod syncs if that leaves at most this share of the scatter that age does. */
  syncsScatter: 0.7,
} as const;

/** When one version's excess over another in the same pool shows a leak. */
export const VERSION_FIT = {
  /** The other version must run on this many nodes of the pool. */
  leastNodes: 5,
  /** The excess must be this many short bars. */
  leastBars: 4,
  /** Lower than for ages alone, since the excess has said which slope to look for. */
  minZ: 2.5,
  /** Ages can show no slope if the oldest would have gained fewer short bars than this on the youngest. */
  oneAgeBars: 2,
  /** It then takes this many times the other version's heap. */
  plainHeapFactor: 5,
  /** The slope against age must be this share of the pace that would have made the excess. */
  shareOfPace: { least: 0.7, most: 1.6 },
} as const;

/** When a node is taken to have the leak that others have. */
export const SPREAD = {
  /** How many nodes' profiles must have proved a cause. */
  leastProofs: 3,
  /** A node's excess is like the others' if it is within this factor of what its age predicts. */
  alikeFactor: 3,
  /** Where a leak is widespread, a clear excess of even this share of the prediction counts. */
  slowestShare: 0.1,
  /** A leak is widespread if this share of the nodes that are old enough to show it do. */
  widespreadShare: 0.85,
  /** A version is free of it if at most this share of them do. */
  freeShare: 0.1,
  /** Either takes this many such nodes. */
  leastOldEnough: 3,
  /** An excess of this many short bars is more than like nodes differ by. */
  clearBars: 2,
  /** A pace that rests on one reading may be off by this factor. */
  rssSpread: 1.4,
  /** A healthy process is at between these shares of its ceiling. The recorded ones are at 0.2 to 0.3. */
  usualShare: { least: 0.15, most: 0.6 },
} as const;

export const SIGNATURE = {
  /** The chance that sampling alone shows this much. A fleet is profiled millions of times. */
  leakChance: 1e-7,
  suspectChance: 1e-4,
  /** The share of an entry's `minimum` that makes a suspect. */
  suspectShare: 0.5,
  /** Sixteen samples: a leak of this size shows three or fewer once in 10,000 profiles. */
  fixProofBytes: 8 * MIB,
} as const;

/**
 * How sure a function's growth between two profiles must be: a share of the usual allowances, and
 * standard deviations of sampling noise, with some hundred functions tested at once.
 */
export const SITE_GROWTH = {
  /** To make a weak trend a leak. */
  proof: { share: 1, sigmas: 4 },
  /** To name the function behind a trend that is a leak by itself. */
  blame: { share: 0.4, sigmas: 3 },
} as const;

export const SIZE = {
  /** A process stands out at this multiple of its peers' level. */
  peersFactor: 2,
  /** A large process is cleared only if it is within this multiple of its own recent peak. */
  steadyFactor: 1.3,
  /** For a process whose start is not known. */
  assumedAgeMs: 10 * DAY_MS,
  /**
   * A step starts below `fromShare` of the present size and makes `shareOfGain` of the gain since.
   * What follows it is less than `laterShare` of the step.
   */
  step: { fromShare: 0.6, shareOfGain: 0.7, laterShare: 0.1 },
  /** A gain of this multiple of an empty process's ceiling is worth a restart, though it has stopped. */
  retainedFactor: 2,
} as const;

/**
 * The cost of a pod sync that fits a known leak, in multiples of the catalogue's least. A pod with
 * a volume leaks 3 times the least, and the published case had 6 times its live heap in RSS.
 */
export const SYNC_COST_MULTIPLES = { least: 0.5, heap: 12, rss: 50 } as const;

/** How many attach, exec, log or port-forward streams a node can have open with nothing wrong. */
export const STREAMS = {
  base: 50,
  perPod: 2,
  /** Streams explain nothing if the goroutines outnumber them by more than this. */
  mostGoroutinesEach: 20,
} as const;

/** A restart did not help if this much of the leak is back this soon. */
export const RELAPSE = {
  share: 0.7,
  withinMs: HOUR_MS,
  /** It must also be within this share of the last process's life, or it is only the same pace. */
  shareOfLife: 0.25,
} as const;

export const EARLIER_PROFILES = {
  /** How long clean profiles excuse a slight rise in the metrics. */
  clearRiseForMs: HOUR_MS,
  /** How long a verdict that blames no function stands without new profiles. */
  unblamedForMs: DAY_MS,
} as const;
