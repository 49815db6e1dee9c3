import type { Advice } from '../../node/advice.ts';
import type { Diagnosis } from '../../node/diagnosis.ts';
import type { Evidence, Missing } from '../../node/evidence.ts';
import type { FileNote, FileSummary } from '../../node/file-note.ts';
import { isUnwell } from '../../node/report.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { blankDiagnosis } from '../no-verdict.ts';
import { nodeMemoryOf } from '../node-state.ts';
import type { Subject } from '../subject.ts';
import { tableSites } from '../table-findings.ts';

const DOMINANT_SITES = 3;
const FILLS_NODE_SHARE = 0.75;
/** All of these take a process that still runs. */
const FOR_THE_LIVING: readonly Advice['kind'][] = [
  'capture',
  'keep-evidence',
  'watch',
  'restart',
  'restart-now',
  'fetch-profiles',
  'compare-later',
];
/** What only a kubelet could supply, or what makes sense only beside a kubelet's norms. */
const KUBELET_ONLY: readonly Missing['kind'][] = ['no-profile', 'no-node-memory', 'no-go-metrics'];

type Part = FileNote & { kind: 'part' };

/** Limits a verdict from files to what they support, and says what to fetch next. */
export function qualify(found: Diagnosis, subject: Subject, notes: readonly FileNote[]): Diagnosis {
  const has = (kind: FileNote['kind']): boolean => notes.some((note) => note.kind === kind);
  const { spec, snapshot } = subject;
  if (found.summary.kind === 'nothing-measured' && isOfNode(snapshot))
    return ofNodeAlone(found, subject, notes);
  const diagnosis = spec.signals.rss.base === Infinity ? withoutNorms(found, subject) : found;
  const parts = partsOf(subject);
  const doubt = diagnosis.verdict === 'healthy' ? doubtOf(subject, has('crashed')) : null;
  const isBeside = ({ kind }: Missing): boolean =>
    (kind === 'no-profile' && (!!snapshot.tables || has('crashed'))) ||
    (!spec.servesNode && KUBELET_ONLY.includes(kind)) ||
    (kind === 'no-pod-count' && spec.signals.rss.perPod === 0);
  const advice = spec.servesNode
    ? diagnosis.advice
    : diagnosis.advice.flatMap((each) => forOtherProgram(each, subject));
  // The total of a difference is not the heap's size.
  const isDifference = !snapshot.reading && has('difference');
  const evidence = diagnosis.evidence.filter(({ kind }) => !isDifference || kind !== 'measured');
  const limited: Diagnosis = {
    ...diagnosis,
    ...(has('assumed-kubelet') && { component: { id: 'kubelet', noun: 'nameless process' } }),
    ...(doubt && { verdict: 'unknown', summary: doubt }),
    evidence: [...evidence, ...(doubt ? dominantEvidence(subject) : [])],
    advice: has('crashed') ? afterCrash(advice) : withNextFetch(advice, diagnosis, doubt, parts),
    missing: [...parts, ...notes, ...diagnosis.missing.filter((each) => !isBeside(each))],
  };
  return has('cgroup') && isUnwell(limited) ? asSuspicion(limited) : limited;
}

function isOfNode({ host, memory, node, incidents }: Snapshot): boolean {
  return !!(host ?? memory ?? node ?? incidents?.[0]);
}

function ofNodeAlone(
  found: Diagnosis,
  { snapshot }: Subject,
  missing: readonly FileNote[],
): Diagnosis {
  const { memory } = snapshot;
  const host = { availableBytes: memory?.availableBytes ?? undefined, ...snapshot.host };
  const summary = {
    kind: 'node-only',
    host,
    workingSetBytes: memory?.workingSetBytes ?? null,
  } as const;
  const advice = found.advice.filter(({ kind }) => kind !== 'capture-snapshot');
  return {
    ...found,
    summary,
    evidence: [],
    missing,
    advice: advice.length > 0 ? advice : [{ kind: 'fetch-processes' }],
  };
}

/** What is advised for the node's sake stands, whatever becomes of the verdict on a program. */
function adviceWith({ advice, component }: Diagnosis, own: Advice): Advice[] {
  const isForNode = (each: Advice): boolean =>
    each.kind === 'node-problem' ||
    (each.kind === 'look-elsewhere' && each.cause.name !== component.name);
  const forNode = advice.filter(isForNode);
  // A node that is short of memory cannot wait for another look.
  return forNode.length > 0 && own.kind === 'watch' ? forNode : [...forNode, own];
}

/** A cgroup's size can clear its program. It cannot convict it, since it may be cache. */
function asSuspicion(diagnosis: Diagnosis): Diagnosis {
  const severity = diagnosis.severity === 'critical' ? 'high' : diagnosis.severity;
  return {
    ...diagnosis,
    verdict: 'suspect',
    severity,
    leak: null,
    advice: adviceWith(diagnosis, { kind: 'fetch-processes' }),
  };
}

/** Only growth tells on such a program, or that it has nearly the whole machine. */
function withoutNorms(diagnosis: Diagnosis, subject: Subject): Diagnosis {
  const { rssBytes, missing, evidence, component } = diagnosis;
  // A sum, such as "namespace shop", grows with its members.
  const isSum = component.name?.includes(' ');
  if (isUnwell(diagnosis) && !isSum) return diagnosis;
  const share = (rssBytes ?? 0) / (nodeMemoryOf(subject.snapshot).capacityBytes ?? Infinity);
  if (share >= FILLS_NODE_SHARE && !isSum) {
    const summary = { kind: 'fills-node', share } as const;
    return {
      ...diagnosis,
      verdict: 'suspect',
      severity: 'high',
      summary,
      advice: adviceWith(diagnosis, { kind: 'watch' }),
    };
  }
  if (!isSum && !missing.some(({ kind }) => kind === 'no-history')) return diagnosis;
  const facts = evidence.filter(({ kind }) => ['measured', 'trend', 'node-memory'].includes(kind));
  return {
    ...blankDiagnosis(subject),
    summary: { kind: 'no-norms', name: component.name ?? null },
    evidence: [...dominantEvidence(subject), ...facts],
    advice: adviceWith(diagnosis, { kind: 'compare-later' }),
  };
}

function partsOf({ snapshot, goroutine }: Subject): Part[] {
  const { heap, goroutines, tables = [] } = snapshot;
  const stated = goroutines?.part?.total;
  const parts: (Part | false | undefined)[] = [
    goroutines?.part && {
      kind: 'part',
      of: 'goroutine',
      share: stated ? (goroutine?.total ?? 0) / stated : null,
    },
    heap?.part && { kind: 'part', of: 'heap', share: null },
    tables.some(({ isWhole }) => !isWhole) && { kind: 'part', of: 'table', share: null },
  ];
  return parts.filter((part) => !!part);
}

/** Why finding nothing does not show health, if it does not. */
function doubtOf({ snapshot }: Subject, hasCrashed: boolean): FileSummary | null {
  const { reading, heap, goroutines, tables = [] } = snapshot;
  if (hasCrashed) return { kind: 'inconclusive', because: 'crashed' };
  const whole = tables.filter(({ isWhole }) => isWhole);
  if (reading || [heap, goroutines].some((profile) => profile && !profile.part)) return null;
  if (whole.some(({ unit }) => unit === 'bytes')) return null;
  return { kind: 'inconclusive', because: whole.length > 0 ? 'counts' : 'part' };
}

function dominantEvidence(subject: Subject): Evidence[] {
  const { heap, goroutine, snapshot } = subject;
  const lists = [
    ...(heap ? [{ unit: 'bytes', total: heap.total, sites: heap.sites } as const] : []),
    ...(goroutine
      ? [{ unit: 'goroutines', total: goroutine.total, sites: goroutine.sites } as const]
      : []),
    ...(snapshot.tables ?? []).map((table) => ({ ...table, sites: tableSites(subject, table) })),
  ];
  return lists
    .filter(({ sites }) => sites.length > 0)
    .map(({ unit, total, sites }) => ({
      kind: 'dominant',
      unit,
      total,
      sites: sites.slice(0, DOMINANT_SITES),
    }));
}

/** `capture` reads kubelets only. */
function forOtherProgram(advice: Advice, { spec, heap, goroutine }: Subject): Advice[] {
  // A panel of the runtime's size often has its shims in it, and a restart frees none of those.
  if (advice.kind === 'restart' && !advice.culprit && spec.hasShims) {
    return [{ kind: 'other-remedy', isCache: false }];
  }
  if (advice.kind === 'keep-evidence') return [];
  if (advice.kind !== 'capture') return [advice];
  return heap || goroutine ? [] : [{ kind: 'fetch-profiles' }];
}

function afterCrash(advice: readonly Advice[]): Advice[] {
  return [...advice.filter(({ kind }) => !FOR_THE_LIVING.includes(kind)), { kind: 'after-crash' }];
}

/** A proven leak needs nothing more. Short of one, the rest of the same file is the nearest evidence. */
function withNextFetch(
  advice: readonly Advice[],
  { leak }: Diagnosis,
  doubt: FileSummary | null,
  [part]: readonly Part[],
): Advice[] {
  const of = part?.of ?? (doubt ? 'table' : null);
  if (of === null) return [...advice];
  const left = advice.filter(({ kind }) => kind !== 'capture' && kind !== 'fetch-profiles');
  return leak?.site ? left : [{ kind: 'fetch-whole', of }, ...left];
}
