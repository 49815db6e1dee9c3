import { causeOf } from '../../../core/node/cause.ts';
import type { Outlook } from '../../../core/node/outlook.ts';
import { type ComponentBrief, kubeletOf, type NodeBrief } from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isLeaking, type Leaking } from './causes.ts';
import { restartableOf } from './leaking-processes.ts';
import { briefsOf, type TrackedNode } from './tracked-node.ts';

/** RSS is seldom more than this many times the heap that a leak holds. */
const RSS_PER_LEAKED_HEAP = 3;

/** Where each leak on a node is heading, with those that a restart has freed and nothing has fixed. */
export function outlooksOf({ brief, judged }: TrackedNode, nowMs: number): Outlook[] {
  return outlooksFrom(brief, judged?.reading.processStartMs ?? null, nowMs);
}

/** `startMs` is when the kubelet started. */
export function outlooksFrom(node: NodeBrief, startMs: number | null, nowMs: number): Outlook[] {
  return node.components.flatMap(
    (each) => outlookOf(each, each === kubeletOf(node) ? startMs : null, nowMs) ?? [],
  );
}

function outlookOf(brief: ComponentBrief, startMs: number | null, nowMs: number): Outlook | null {
  const { node, component, previousLeak } = brief;
  const leak = brief.leak ?? previousLeak?.leak;
  if (!leak) return null;
  const startedAtMs = previousLeak?.endedAtMs ?? startMs;
  const bytesPerDay = (previousLeak ?? brief.growth)?.bytesPerDay ?? null;
  const byRate = grownSince(startedAtMs, bytesPerDay, nowMs);
  // A restarted process that is suspect again may be going faster than it did before.
  const deadlines = [brief.evictionAtMs, previousLeak?.dueAtMs].flatMap((atMs) => atMs ?? []);
  return {
    node,
    cause: causeOf(leak),
    component: leak.restartHelps === false ? null : restartableOf(component),
    evictionAtMs: deadlines.length > 0 ? Math.min(...deadlines) : null,
    bytesPerDay,
    startedAtMs,
    heldBytes: isLeaking(brief) ? heldBytesOf(brief, byRate) : byRate,
    isCritical: !previousLeak && brief.severity === 'critical',
  };
}

function grownSince(startMs: number | null, bytesPerDay: number | null, nowMs: number): number {
  return ((bytesPerDay ?? 0) * Math.max(0, nowMs - (startMs ?? nowMs))) / DAY_MS;
}

/** The rate overstates a leak that began late, and a heap profile understates its share of RSS. */
function heldBytesOf({ leak, rssBytes }: Leaking, byRate: number): number {
  const atMost = Math.min(rssBytes ?? Infinity, (leak.bytes ?? Infinity) * RSS_PER_LEAKED_HEAP);
  return Math.max(leak.bytes ?? 0, Math.min(byRate, atMost));
}

/** Whether every node that had the cause has shown that it is rid of it, or its successors have. */
export function isCauseFixed(nodes: readonly TrackedNode[], cause: string): boolean {
  const cases = nodes
    .filter(({ contact }) => contact !== 'in-transit')
    .flatMap((node) => node.cases)
    .filter(({ causes }) => causes.includes(cause));
  if (cases.length > 0) return cases.every(({ state }) => state === 'fixed');
  const proofs = briefsOf(nodes)
    .map(kubeletOf)
    .flatMap(({ fix }) => (fix?.id === cause ? fix.status : []));
  return proofs.length > 0 && proofs.every((status) => status === 'verified');
}

/** The nodes of which a plan can promise nothing, by the reason. */
export interface Doubts {
  readonly unforeseen: readonly string[];
  readonly suspect: readonly string[];
  readonly unmeasured: readonly string[];
  /** Not Ready, under pressure or evicting already. */
  readonly troubled: readonly string[];
}

export function doubtsOf(nodes: readonly TrackedNode[], outlooks: readonly Outlook[]): Doubts {
  const unforeseen = outlooks.filter(({ evictionAtMs }) => evictionAtMs === null);
  const doubts = { suspect: [] as string[], unmeasured: [] as string[], troubled: [] as string[] };
  for (const { brief, contact } of nodes) {
    const { node, problems, components } = brief;
    if (contact === 'silent' || kubeletOf(brief).verdict === 'unknown')
      doubts.unmeasured.push(node);
    else if (problems.some(({ severity }) => severity !== 'low')) doubts.troubled.push(node);
    else if (components.some(({ verdict }) => verdict === 'suspect')) doubts.suspect.push(node);
  }
  return { ...doubts, unforeseen: [...new Set(unforeseen.map(({ node }) => node))] };
}
