// A process that has just restarted looks healthy even if it leaks. A case remembers the leak for it.
import { affectedRange, type Catalogue } from '../../../core/diagnosis/catalogue.ts';
import { LONGEST_GAP_MS } from '../../../core/diagnosis/history.ts';
import { notMeasured } from '../../../core/diagnosis/no-verdict.ts';
import { FORECAST } from '../../../core/diagnosis/thresholds.ts';
import type { Advice } from '../../../core/node/advice.ts';
import {
  type Case,
  caseOf,
  isOpen,
  type LastSeen,
  type Transition,
} from '../../../core/node/case.ts';
import type { Diagnosis, PreviousLeak } from '../../../core/node/diagnosis.ts';
import { isSameProcess, type Reading } from '../../../core/node/reading.ts';
import { isUnwell, type NodeReport, withStatus } from '../../../core/node/report.ts';
import { type Component, componentKey } from '../../../core/node/target.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { followCase, hasOutlasted, type Sighting, transitionsOf } from './follow-case.ts';

/** More than any node has at once. Components that have left the node are dropped first. */
const MAX_CASES = 16;

/** What is known of a node before a measurement. */
export interface Earlier {
  readonly cases: readonly Case[];
  /** The kubelet at its last verdict. */
  readonly reading: Pick<Reading, 'atMs' | 'processStartMs'> | null;
}

export interface WithCases {
  /** Of the other components, it keeps only those that are unwell or have an open case. */
  readonly report: NodeReport;
  readonly cases: readonly Case[];
  readonly transitions: readonly Transition[];
}

/** Takes a node's cases one report further, and completes the report by them. */
export function withCases(
  found: NodeReport,
  reading: Reading | null,
  earlier: Earlier,
  { catalogue, isWatched }: { catalogue: Catalogue; isWatched: (component: Component) => boolean },
): WithCases {
  const cases: Case[] = [];
  const transitions: Transition[] = [];
  const follow = (diagnosis: Diagnosis, seen: Sighting | null): Diagnosis => {
    const before = caseOf(earlier.cases, diagnosis.component);
    const after = seen ? followCase(before, seen, catalogue) : before;
    if (!after || caseOf(cases, diagnosis.component)) return diagnosis;
    cases.push(after);
    if (seen) transitions.push(...transitionsOf(before, after, seen));
    return seen ? inLightOf(after, seen, found, catalogue) : diagnosis;
  };
  const [kubelet, ...judged] = found.components;
  const own = follow(kubelet, reading && byMetrics(kubelet, reading, found, earlier));
  const others = [...judged, ...withoutFigures(found, earlier.cases)]
    .map((each) =>
      isWatched(each.component) ? follow(each, reading && byAccount(each, found, earlier)) : each,
    )
    .filter((each) => isUnwell(each) || isOpenIn(cases, each.component));
  return {
    report: withStatus({ ...found, components: [own, ...others] }),
    cases: cases.slice(0, MAX_CASES),
    transitions,
  };
}

function isOpenIn(cases: readonly Case[], component: Component): boolean {
  const known = caseOf(cases, component);
  return known !== null && isOpen(known);
}

function byMetrics(
  diagnosis: Diagnosis,
  { atMs, processStartMs: startMs, goroutines }: Reading,
  { memory }: NodeReport,
  { reading: last }: Earlier,
): Sighting {
  return {
    diagnosis,
    atMs,
    startMs,
    goroutines,
    availableBytes: memory.availableBytes,
    isNewProcess: last !== null && !isSameProcess(last.processStartMs, startMs),
    isAfterGap: last !== null && atMs - last.atMs > LONGEST_GAP_MS,
  };
}

/** A runtime's start time does not move at a restart, so losing half of its leak stands for one. */
function byAccount(diagnosis: Diagnosis, report: NodeReport, { cases }: Earlier): Sighting | null {
  if (!report.account) return null;
  const known = caseOf(cases, diagnosis.component);
  const last = known?.state === 'leaking' ? known.last : null;
  return {
    diagnosis,
    atMs: Date.parse(report.account.observedAt),
    startMs: null,
    goroutines: null,
    availableBytes: report.memory.availableBytes,
    isNewProcess: !!last && (diagnosis.rssBytes ?? 0) < last.rssBytes - (last.leak.bytes ?? 0) / 2,
    isAfterGap: false,
  };
}

/** The components with a case and no verdict: gone from the node's account, or there is no account. */
function withoutFigures(report: NodeReport, cases: readonly Case[]): Diagnosis[] {
  const judged = new Set(report.components.map(({ component }) => componentKey(component)));
  return cases
    .filter(({ component }) => !judged.has(componentKey(component)))
    .map(({ component }) => ({
      ...notMeasured(component, report.node),
      verdict: report.account ? 'healthy' : 'unknown',
    }));
}

function inLightOf(known: Case, seen: Sighting, node: NodeReport, catalogue: Catalogue): Diagnosis {
  const { diagnosis, atMs } = seen;
  const { verdict, advice } = diagnosis;
  if (!isOpen(known) || hasLeftBug(known, diagnosis, catalogue)) return diagnosis;
  if (known.restartFails && verdict !== 'healthy') return withCureFirst(known, diagnosis);
  const previousLeak = previousLeakOf(known, seen);
  if (!previousLeak) return diagnosis;
  const { leak, dueAtMs } = previousLeak;
  const { symptom, upgradeTo } = leak;
  const dueInMs = dueAtMs && dueAtMs - atMs;
  const reminder = { kind: 'previous-leak', symptom, upgradeTo, dueInMs } as const;
  const rest = advice.filter(({ kind }) => kind !== 'nothing-to-do');
  const isFirst =
    verdict === 'healthy' && node.problems.every(({ severity }) => severity === 'low');
  return {
    ...diagnosis,
    previousLeak,
    advice: isFirst ? [reminder, ...rest] : [...rest, reminder],
  };
}

/** Whether an upgrade or a rollback has taken the node off the versions that have its leak. */
function hasLeftBug({ last }: Case, { version }: Diagnosis, catalogue: Catalogue): boolean {
  const known = catalogue.find(({ id }) => id === last?.leak.id);
  if (!known || !last || version === null) return false;
  return affectedRange(known, last.version) !== null && affectedRange(known, version) === null;
}

function withCureFirst({ last }: Case, diagnosis: Diagnosis): Diagnosis {
  const { leak, advice } = diagnosis;
  const failed = { kind: 'restart-failed', cure: (leak ?? last?.leak)?.cure ?? null } as const;
  return {
    ...diagnosis,
    leak: leak && { ...leak, restartHelps: false },
    advice: [failed, ...advice.filter((each) => !isAboutRestarting(each))],
  };
}

function isAboutRestarting(advice: Advice): boolean {
  if (advice.kind === 'first-step') return advice.step.kind !== 'upgrade';
  const kinds = ['restart', 'restart-now', 'restart-frees', 'watch', 'keep-evidence'];
  return kinds.includes(advice.kind);
}

function previousLeakOf(known: Case, { diagnosis, atMs, startMs }: Sighting): PreviousLeak | null {
  const { state, last, restartedAtMs } = known;
  const { rssBytes } = diagnosis;
  if (state !== 'freed' || !last || restartedAtMs === null || rssBytes === null) return null;
  // Where no profile can be had, nothing else would ever end the doubt.
  if (hasOutlasted(known, atMs)) return null;
  const { leak, evictionRssBytes } = last;
  const bytesPerDay = earlierRate(last, rssBytes);
  const roomBytes = evictionRssBytes && Math.max(0, evictionRssBytes - rssBytes);
  return {
    id: leak.id,
    leak,
    endedAtMs: Math.min(restartedAtMs, startMs ?? Infinity),
    bytesPerDay,
    dueAtMs:
      bytesPerDay && roomBytes !== null
        ? Math.round(atMs + (roomBytes / (bytesPerDay * (1 + FORECAST.minSpread))) * DAY_MS)
        : null,
  };
}

/** Without a trend the rate was that of the leaked heap. What the restart freed shows that of RSS. */
function earlierRate(
  { rssBytes, uptimeMs, bytesPerDay }: LastSeen,
  nowBytes: number,
): number | null {
  const freedPerDay = uptimeMs ? ((rssBytes - nowBytes) / uptimeMs) * DAY_MS : 0;
  const rate = Math.round(Math.max(bytesPerDay ?? 0, freedPerDay));
  return rate > 0 ? rate : null;
}
