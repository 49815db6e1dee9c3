import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../model/units.ts';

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
  /** No daily cycle and two steps of 30% add up to this strength. */
  beyondSeasonsStrength: 6,
  /** The F statistic that a slope must reach. The textbook's is far lower, but readings correlate. */
  minFStatistic: 32,
  /** Without pod counts, growth proves a leak only beyond what this many new pods could cost. */
  unseenPods: 60,
  /** Kendall's tau. A sine wave stays under 0.6 over a period or more, whatever its phase. */
  minTau: 0.7,
  /** The Mann-Kendall test's z. */
  minZ: 2.5,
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
} as const;

/**
 * The cost of a pod sync that fits a known leak, in multiples of the catalogue's least. A pod with
 * a volume leaks 3 times the least, and the published case had 6 times its live heap in RSS.
 */
export const SYNC_COST_MULTIPLES = { least: 0.5, heap: 12, rss: 50 } as const;

export const EARLIER_PROFILES = {
  /** How long clean profiles excuse a slight rise in the metrics. */
  clearRiseForMs: HOUR_MS,
  /** How long a verdict that blames no function stands without new profiles. */
  unblamedForMs: DAY_MS,
} as const;
