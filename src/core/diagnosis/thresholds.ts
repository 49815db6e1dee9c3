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
    shareOfNode: 0.2,
    suspectShareOfNode: 0.35,
  },
  /** Where free memory was not measured, a node is taken to be as full as a busy one is. */
  assumedFreeShare: 0.2,
  /** For a node whose size is not known. */
  assumedCapacityBytes: 4 * GIB,
} as const;

export const FORECAST = {
  /** However straight the line has been, its slope is taken to be uncertain by this share. */
  minSpread: 0.15,
  /** The interval of a pace is this many standard errors to either side. */
  errors: 5,
  /**
   * Without a trend, RSS is taken to have grown evenly from this share of its ceiling, if it has
   * had this long, and that rate to be off by up to this factor either way.
   */
  lifetime: { usualShareOfCeiling: 0.4, minUptimeMs: 6 * HOUR_MS, spread: 2 },
} as const;

export const NODE_MEMORY = {
  /** An older account of a node's memory is neither shown nor judged. */
  accountGoodForMs: DAY_MS,
  /** A smaller system pod harms nobody by being twice the size of its siblings. */
  comparedWithSiblingsBytes: 256 * MIB,
} as const;

/** What the growth model believes before it sees a reading, and where it draws its two lines. */
export const GROWTH = {
  /** The chance of having no bound from which growth is a `leak`. A node is judged 168 times a week. */
  leakChance: 0.99,
  /** And from which it is `suspect`. A plain rise that may yet be a cache has more than this. */
  suspectChance: 0.08,
  /** And from which a function that grows between two profiles confirms it, or a want of room makes it `suspect`. A rise that is over has less. */
  siteChance: 0.005,
  /** A gain of which this share came between two readings is one step. */
  stepShare: 0.9,
  /** Of steady rises that have just begun, there is one leak to this share of harmless ones. */
  leakOdds: 0.5,
  /** The longest common harmless rise is a working week. */
  harmlessMs: 5.5 * DAY_MS,
  /** A large process has large caches: this share of its size, if that is more than its spec says. */
  harmlessShare: 0.4,
  /** Swings of up to this share of a process's size, and up to this long, are this many times as common. */
  swings: { share: 0.25, spanMs: DAY_MS, odds: 20 },
  /** How fast harmless rises get rarer beyond the usual size or time: 1 in 257 gets to twice that. */
  tailPower: 8,
  /** Yet this share of them is of any size, as when a leak stops. */
  oddShare: 1e-4,
  /** A healthy process wanders by this share of its size. */
  leastShare: 0.1,
  /** One step that the noise hides looks much like a slow rise. One comes about this often. */
  hiddenStepEveryMs: 14 * DAY_MS,
  /** What a pod usually costs, and how far that is off, as shares of the most that one can. */
  usualPodShare: 1 / 3,
  podCostSpread: 1 / 6,
  /** Pods that cost far more are rare, but on a node that fills evenly they look just like a leak. */
  dearPodsOdds: 0.05,
  /** Without a count of pods, a rise may be that of this many new ones. */
  unseenPods: 30,
  /** A process within this factor of its peers' size is less likely to be the one that leaks. */
  likePeers: { factor: 1.2, odds: 0.15 },
  /** A process that also runs a control plane grows with the whole cluster, for longer and by more. */
  sharedProcessPatience: 3,
  /** Two bursts of work in a row look like a rise of three moves. That a rise has stopped shows sooner. */
  leastMoves: { rising: 4, level: 2 },
  /** Less than this shows no pace. */
  minReadings: 6,
  minSpanMs: 15 * MINUTE_MS,
} as const;

/** What a healthy process does by chance. Sizes are shares of its own. */
export const NOISE = {
  /** Readings minutes apart can agree far better than those hours apart, so no less is assumed. */
  leastJitter: 0.015,
  /** How far the level drifts in a day, in steps too small to be seen as such. */
  driftInADay: 0.035,
  /** A move of this many jitters, which its neighbours do not go on with, is a step or a spike. */
  oddJitters: 2.5,
  /** A step's true size is unknown to within this multiple of what was seen. */
  stepDoubt: 2,
  /** From this many more steps up than down, they may be growth in bursts. */
  burstsOfGrowth: 3,
  /** The usual size of a warm-up, of a cycle, and of a cycle that no process lives to show. */
  warmUp: 0.1,
  cycle: 0.2,
  unseenCycle: 0.03,
} as const;

/** For the model's fit of many processes, each seen once at its own age. */
export const FLEET = {
  /** Fewer cannot tell age from the differences between nodes. */
  leastNodes: 10,
  /** A younger process may still be warming up. */
  leastAgeMs: HOUR_MS / 2,
  /** Like nodes differ by this many times the least rise that counts on one node. */
  leasts: 4,
  /** And by at least this share of their size, however well a few happen to agree. */
  leastScatter: 0.05,
  /** Across a gap as long as all the ages span, the level may change by this multiple of itself. */
  gapDoubt: 0.8,
  /** No cycle shows in one moment, and few fleets are so young that no node has filled its caches. */
  unfinishedOdds: 0.001,
  /** One fit accuses many nodes at once, so it starts from lower odds than a node's own. */
  odds: 0.3,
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
  /** An excess is clear at this multiple of what like nodes differ by. */
  clearScatters: 1.6,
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
  /** And by this many times the least rise that counts, since small processes differ more. */
  peersLeasts: 8,
  /** For a process whose start is not known. */
  assumedAgeMs: 10 * DAY_MS,
  /** Memory has held still only once a daily cycle has had time to come round. */
  stillMs: 36 * HOUR_MS,
  /** A gain of this much is worth a restart, though it has stopped. */
  retainedBytes: 500 * MIB,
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
