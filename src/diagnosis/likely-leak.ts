import { formatBytes, MIB, plural } from '../units.ts';
import { affectedRange, type Catalogue } from './catalogue.ts';
import type { Finding } from './finding.ts';
import { FULL_NODE_PODS, HEAP, RSS } from './signals.ts';
import type { Subject } from './subject.ts';
import type { Trend } from './trend.ts';
import { leakName } from './wording.ts';

/**
 * The cost of a sync, in multiples of the catalogue's least. A pod with a volume leaks 3 times the
 * least, and the published case had 6 times its live heap in RSS.
 */
const MULTIPLES = { least: 0.5, heap: 12, rss: 50 };

interface Pace {
  readonly of: 'heap' | 'rss';
  readonly bytesPerSync: number;
  readonly syncs: number;
}

/**
 * Without a heap profile, names the known leak that the version has and the pace fits. The verdict
 * stays what the metrics made it.
 */
export function withLikelyCause(
  finding: Finding,
  subject: Subject,
  trends: readonly Trend[],
  catalogue: Catalogue,
): Finding {
  const pace = !subject.heap && finding.mayBeHeap ? paceOf(subject, trends) : null;
  if (!pace) return finding;
  const version = subject.snapshot.kubeletVersion;
  const known = catalogue.find((leak) => {
    const multiple = pace.bytesPerSync / (leak.signature?.bytesPerSync ?? Number.NaN);
    return (
      multiple >= MULTIPLES.least && multiple <= MULTIPLES[pace.of] && affectedRange(leak, version)
    );
  });
  if (!known) return finding;
  const text =
    `${pace.of === 'heap' ? 'The heap' : 'RSS'} has grown by ${formatBytes(pace.bytesPerSync)} per pod sync over ${plural(pace.syncs, 'sync')}, ` +
    `as it does with this bug, and ${version} is affected.`;
  return {
    ...finding,
    known,
    unproven: true,
    title: `likely, not proven: ${known.title}`,
    summary: `Likely a known bug, not proven without a profile: ${leakName(known)}.`,
    evidence: [{ code: 'in-step-with-syncs', text }, ...finding.evidence],
  };
}

function paceOf({ run, now, load }: Subject, trends: readonly Trend[]): Pace | null {
  if (now.podSyncs === null) return null;
  const signal = now.liveHeapBytes === null ? RSS : HEAP;
  const trend = trends.find((candidate) => candidate.signal === signal);
  const start =
    trend && run.find(({ atMs, podSyncs }) => atMs >= trend.fromMs && podSyncs !== null);
  if (trend && start) {
    const syncs = now.podSyncs - (start.podSyncs ?? 0);
    const bytesPerSync = (trend.fit.slope * (now.atMs - start.atMs)) / syncs;
    return { of: signal === HEAP ? 'heap' : 'rss', bytesPerSync, syncs };
  }
  if (now.liveHeapBytes === null) return null;
  // With no trend, the process's whole life is the window, and a lean kubelet its start.
  const leanBytes = 9 * MIB + 0.2 * MIB * (load ?? FULL_NODE_PODS);
  return {
    of: 'heap',
    bytesPerSync: (now.liveHeapBytes - leanBytes) / now.podSyncs,
    syncs: now.podSyncs,
  };
}
