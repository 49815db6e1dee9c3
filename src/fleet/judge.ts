import type { Checked } from '../check/checker.ts';
import { snapshotOf } from '../check/snapshot-of.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { NodeInfo } from '../cluster/node.ts';
import { type Reading, isSameProcess } from '../cluster/reading.ts';
import { toBaseline } from '../diagnosis/baseline.ts';
import type { Catalogue } from '../diagnosis/catalogue.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import { addReading, downsample } from '../diagnosis/history.ts';
import type { Peers } from '../diagnosis/peers.ts';
import type { Problem } from '../problem.ts';
import { DAY_MS, MINUTE_MS } from '../units.ts';
import { type Finding, carryOver } from './carry-over.ts';
import { type Dossier, historyOf } from './fleet-memory.ts';
import { assumedMemory, toHeadroom } from './headroom.ts';
import { afterRestart, followTrail } from './leak-trail.ts';
import { pack, unpack } from './packed-reading.ts';
import { isInTransit } from './read-nodes.ts';
import { toStanding } from './standing.ts';
import type { Tracked, Vitals } from './tracked.ts';

const WARM_UP_MS = 30 * MINUTE_MS;
const BASELINE_KEPT_MS = 7 * DAY_MS;

export interface Context {
  readonly cluster: Cluster;
  readonly catalogue: Catalogue;
  readonly peers: Peers | null;
}

/** All that is known of one node. */
export interface Known {
  readonly node: NodeInfo;
  readonly tracked: Tracked;
  readonly dossier: Dossier;
}

export function vitalsOf(node: NodeInfo, reading: Reading): Vitals {
  return { reading: pack(reading), pressure: node.memoryPressure };
}

/** A new machine under an old name keeps only the trail, as it may be the old one's cure. */
export function trackedOf(node: NodeInfo, known: Tracked | undefined): Tracked {
  if (known?.uid === node.uid) return known;

  return {
    uid: node.uid,
    standing: unmeasured(node, 'It has not been read yet.'),
    contact: 'in-transit',
    triedAtMs: 0,
    judged: null,
    pending: [],
    profiled: null,
    backfilled: false,
    trail: afterRestart(known?.trail ?? null),
  };
}

/** A leak does not end because its kubelet stopped answering. */
export function noteSilence(
  node: NodeInfo,
  tracked: Tracked,
  { cause }: Problem,
  nowMs: number,
): Tracked {
  return {
    ...tracked,
    standing: tracked.standing.leak ? tracked.standing : unmeasured(node, cause),
    contact: isInTransit(node, tracked.judged !== null, nowMs) ? 'in-transit' : 'silent',
  };
}

/** `older` is what the source remembers from before the bot's own history. */
export function judgeByMetrics(
  { cluster, catalogue, peers }: Context,
  { node, tracked, dossier }: Known,
  reading: Reading,
  older: readonly Reading[] = [],
): Known {
  const own = historyOf(dossier, tracked.pending);
  const earlier = older.filter(({ atMs }) => atMs < (own[0] ?? reading).atMs);
  const history = earlier.length === 0 ? own : downsample([...earlier, ...own]);
  const snapshot = snapshotOf(cluster, node, {
    reading,
    ...assumedMemory(dossier.headroom, reading),
  });
  const diagnosis = diagnose({ snapshot, history, baseline: null, peers, catalogue });
  const updated = {
    node,
    tracked: { ...tracked, pending: [] },
    dossier: { ...dossier, history: addReading(history, reading).map(pack) },
  };
  return settle(catalogue, updated, reading, { diagnosis, fromProfiles: false });
}

export function judgeByProfiles(
  { catalogue }: Context,
  before: Known,
  { diagnosis, snapshot }: Checked,
): Known {
  const { reading, heap, goroutines } = snapshot;
  if (!reading) return before;
  // With one profile missing, finding a leak means something, and finding none does not.
  const fromProfiles = (heap !== null && goroutines !== null) || !!diagnosis.leak?.site;
  const { node, tracked, dossier } = settle(catalogue, before, reading, {
    diagnosis,
    fromProfiles,
  });
  const renew = heap !== null && wantsBaseline(dossier, diagnosis, reading);
  return {
    node,
    tracked: { ...tracked, profiled: vitalsOf(node, reading) },
    dossier: {
      ...dossier,
      baseline: renew ? toBaseline(snapshot) : dossier.baseline,
      headroom: toHeadroom(snapshot) ?? dossier.headroom,
    },
  };
}

/** The older a baseline, the more a leak stands out against it; but warm-up looks like one too. */
function wantsBaseline({ baseline }: Dossier, { verdict }: Diagnosis, reading: Reading): boolean {
  if (baseline === null) return true;
  const isCold = baseline.atMs - (reading.processStartMs ?? 0) < WARM_UP_MS;
  return verdict === 'healthy' && (isCold || reading.atMs - baseline.atMs > BASELINE_KEPT_MS);
}

function settle(
  catalogue: Catalogue,
  { node, tracked, dossier }: Known,
  reading: Reading,
  fresh: Pick<Finding, 'diagnosis' | 'fromProfiles'>,
): Known {
  const { atMs, processStartMs } = reading;
  const finding = carryOver(dossier.finding, { ...fresh, atMs, processStartMs });
  const standing = toStanding(finding.diagnosis, atMs);
  const last = tracked.judged && unpack(tracked.judged.reading);
  const isNewProcess = last !== null && !isSameProcess(last.processStartMs, processStartMs);
  const lastVerdict = dossier.finding?.diagnosis.verdict;
  // Earlier profiles do not explain a new verdict, so it asks for its own.
  const isNewWorry = standing.verdict !== 'healthy' && standing.verdict !== lastVerdict;
  const isProvable = (leakId: string): boolean =>
    catalogue.some(({ id, signature }) => id === leakId && signature?.bytesPerSync);
  return {
    node,
    tracked: {
      ...tracked,
      standing,
      contact: 'answered',
      judged: vitalsOf(node, reading),
      profiled: isNewProcess || isNewWorry ? null : tracked.profiled,
      trail: followTrail(tracked.trail, { standing, reading, isNewProcess, isProvable }),
    },
    dossier: { ...dossier, finding, baseline: isNewProcess ? null : dossier.baseline },
  };
}

function unmeasured({ name, kubeletVersion }: NodeInfo, summary: string): Tracked['standing'] {
  return {
    node: name,
    kubeletVersion,
    verdict: 'unknown',
    severity: 'none',
    summary,
    leak: null,
    fix: null,
    rssBytes: null,
    pods: null,
    growthBytesPerDay: null,
    evictionAtMs: null,
  };
}
