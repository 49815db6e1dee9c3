import { DAY_MS, GIB, HOUR_MS, MIB, MINUTE_MS } from '../../node/units.ts';

export const SHORTAGE = {
  /** From here a node is nearly full. */
  fullShare: 0.85,
  /** So it is with only this share left before evictions, which a high threshold brings sooner. */
  lastHeadroomShare: 0.05,
  /** The kernel keeps about this much of the files in use, however short it is. */
  keptCacheBytes: 100 * MIB,
  /** A node whose tasks all wait for memory for this share of the time is thrashing. */
  stalledShare: 0.1,
  /** For how long an eviction or an OOM kill counts against its node. */
  recentMs: HOUR_MS,
  /** Each node has an account an hour, so an older one does not show how the node stands now. */
  currentAccountMs: 2 * HOUR_MS,
} as const;

export const BLAME = {
  /** A run-up to a shortage begins at the lowest point within this time, and gains this share of the node. */
  runUpMs: DAY_MS,
  runUpShare: 0.03,
  /** One holder explains a gain, and one pod stands for all, with this share of it. */
  leadingShare: 1 / 3,
  /** That pod must also have this many times as much as the next. */
  overNextPod: 1.5,
  /** What the kubelet, the runtime and the host's processes each need anyway. */
  usual: { bytes: 128 * MIB, bytesPerPod: 4 * MIB },
  /** Files in use take up to this share of a healthy node. */
  usualCacheShare: 0.15,
  /** With less than this share of the node beyond what is usual or requested, a holder is not why it is short. */
  bystanderShare: 0.05,
  /** A leak with this share is worth freeing, whatever else fills the node. */
  largeLeakShare: 0.1,
  /** With this share, something outside the pods is the cause whatever came on top of it. */
  giantShare: 0.25,
  /** Likewise with this much, on a machine of unknown size. */
  giantBytes: 4 * GIB,
} as const;

export const FILLING = {
  /** Growth is looked for in the last few accounts, and over each of these spans. */
  spansMs: [15 * MINUTE_MS, 30 * MINUTE_MS, 90 * MINUTE_MS, 6 * HOUR_MS, DAY_MS, 4 * DAY_MS],
  /** A start-up or a cache slows down, so the last third of a span must keep this share of the pace. */
  keptPace: 0.7,
  /** A step gains all at once, so the middle third must have this share of the last third's pace. */
  evenPace: 0.4,
  /** Noise can rise three times in a row, so growth must add these shares of the holder and of the node. */
  minGain: { ofHolder: 0.08, ofNode: 0.015 },
  /** However straight the line has been, its pace is taken to be uncertain by this share. */
  spread: 0.15,
  /** No growth is taken to go on for more than this many times its span. */
  reach: 2,
  /** Growth that is not trusted mostly ends by itself, so only a giant's pages, and at the last sweep before evictions. */
  lastChanceMs: 7 * MINUTE_MS,
  giantShare: 0.2,
  /** Trusted growth pages this long before them, or by this share of its span if that is more. On a nearly full node it pages at once. */
  pageWithinMs: 30 * MINUTE_MS,
  pageSpanShare: 1 / 4,
  /** A younger pod may be a job, or still warming up. */
  youngPodMs: 2 * HOUR_MS,
  /** An older one counts from the `least` multiple of its earlier peak. Trust takes more until a whole day is known. */
  overPeak: { least: 1.05, afterADay: 1.1, before: 1.6 },
  /** The other pods' busiest hour is allowed to take all but this share of the headroom. */
  leastHeadroomShare: 0.1,
} as const;
