import type { Advice } from '../../node/advice.ts';
import type { Diagnosis } from '../../node/diagnosis.ts';
import type { Evidence, Missing } from '../../node/evidence.ts';
import type { FileNote, FileSummary } from '../../node/file-note.ts';
import type { Subject } from '../subject.ts';
import { tableSites } from '../table-findings.ts';

const DOMINANT_SITES = 3;
/** All of these take a process that still runs. */
const FOR_THE_LIVING: readonly Advice['kind'][] = [
  'capture',
  'keep-evidence',
  'watch',
  'restart',
  'restart-now',
];
/** What only a kubelet could supply, or what makes sense only beside a kubelet's norms. */
const KUBELET_ONLY: readonly Missing['kind'][] = ['no-profile', 'no-node-memory', 'no-go-metrics'];

type Part = FileNote & { kind: 'part' };

/** Limits a verdict from files to what they support, and says what to fetch next. */
export function qualify(
  diagnosis: Diagnosis,
  subject: Subject,
  notes: readonly FileNote[],
): Diagnosis {
  const parts = partsOf(subject);
  const crashes = notes.filter((note) => note.kind === 'crashed');
  const doubt = diagnosis.verdict === 'healthy' ? doubtOf(subject, crashes.length > 0) : null;
  const { servesNode } = subject.spec;
  const hasTable = subject.snapshot.tables !== undefined;
  const isBeside = ({ kind }: Missing): boolean =>
    (kind === 'no-profile' && (hasTable || crashes.length > 0)) ||
    (!servesNode && KUBELET_ONLY.includes(kind)) ||
    (kind === 'no-pod-count' && subject.spec.signals.rss.perPod === 0);
  const advice = servesNode
    ? diagnosis.advice
    : diagnosis.advice.flatMap((each) => forOtherProgram(each, subject));
  // The total of a difference is not the heap's size.
  const isDifference = !subject.snapshot.reading && notes.some(({ kind }) => kind === 'difference');
  const evidence = diagnosis.evidence.filter(({ kind }) => !isDifference || kind !== 'measured');
  return {
    ...diagnosis,
    ...(doubt && { verdict: 'unknown', summary: doubt }),
    evidence: [...evidence, ...(doubt ? dominantEvidence(subject) : [])],
    advice:
      crashes.length > 0 ? afterCrash(advice) : withNextFetch(advice, diagnosis, doubt, parts),
    missing: [
      ...crashes,
      ...parts,
      ...notes.filter((note) => note.kind !== 'crashed'),
      ...diagnosis.missing.filter((each) => !isBeside(each)),
    ],
  };
}

/** For a program that has no norms: whose it is and what dominates it, and no verdict. */
export function describeOnly(
  diagnosis: Diagnosis,
  subject: Subject,
  notes: readonly FileNote[],
): Diagnosis {
  // An operator's catalogue can have a signature for any program.
  if (diagnosis.summary.kind === 'known-bug') return qualify(diagnosis, subject, notes);
  const facts = diagnosis.evidence.filter(({ kind }) => kind === 'measured' || kind === 'trend');
  const hasCrashed = notes.some(({ kind }) => kind === 'crashed');
  return {
    ...diagnosis,
    verdict: 'unknown',
    severity: 'none',
    summary: { kind: 'no-norms', name: subject.spec.name ?? null },
    leak: null,
    forecast: null,
    evictionAtMs: null,
    evidence: [...dominantEvidence(subject), ...facts],
    advice: [{ kind: hasCrashed ? 'after-crash' : 'compare-later' }],
    missing: [...partsOf(subject), ...notes],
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
  const left = advice.filter(
    ({ kind }) => !FOR_THE_LIVING.includes(kind) && kind !== 'fetch-profiles',
  );
  return [...left, { kind: 'after-crash' }];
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
