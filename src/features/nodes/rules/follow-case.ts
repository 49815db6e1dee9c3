import { clamp } from 'es-toolkit/math';
import type { Catalogue } from '../../../core/diagnosis/catalogue.ts';
import { RELAPSE } from '../../../core/diagnosis/thresholds.ts';
import { type Case, isOpen, type LastSeen, type Transition } from '../../../core/node/case.ts';
import { causeOf, snoozeNameOf } from '../../../core/node/cause.ts';
import { type Diagnosis, severityRank, worseOf } from '../../../core/node/diagnosis.ts';
import { isSymptom } from '../../../core/node/symptom.ts';
import type { Component } from '../../../core/node/target.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { isLeaking, type Leaking, presumed } from './causes.ts';

const MIN_PATIENCE_MS = DAY_MS;
const MAX_PATIENCE_MS = 14 * DAY_MS;
/** A suspicion that comes and goes within this time is one suspicion. */
const SUSPICION_MS = 7 * DAY_MS;

/** A verdict on a component, and what is known of the process that it is about. */
export interface Sighting {
  readonly diagnosis: Diagnosis;
  readonly atMs: number;
  /** This and the next are null for a component that has no metrics of its own. */
  readonly startMs: number | null;
  readonly goroutines: number | null;
  readonly availableBytes: number | null;
  readonly isNewProcess: boolean;
  /** The last verdict is so old that the clock may have jumped. Such time proves no fix. */
  readonly isAfterGap: boolean;
}

/** Takes a component's case one verdict further. Null where there is nothing to remember. */
export function followCase(before: Case | null, seen: Sighting, catalogue: Catalogue): Case | null {
  const { diagnosis, atMs, isNewProcess } = seen;
  const known = withSuspicion(before ?? newCase(diagnosis.component), seen);
  const restartedAtMs = known.state === 'leaking' ? atMs : known.restartedAtMs;
  const current = isNewProcess ? freed({ ...known, restartedAtMs }) : known;
  const judged = presumed(diagnosis);
  if (isLeaking(judged)) return whileLeaking(current, judged, seen);
  if (isOpen(current)) return whileNotLeaking(current, seen, catalogue);
  return current.state === 'suspected' && current.suspectedAtMs === null ? null : current;
}

function newCase(component: Component): Case {
  return {
    component,
    state: 'suspected',
    isShowing: false,
    causes: [],
    peak: 'none',
    suspectedAtMs: null,
    restartedAtMs: null,
    restartFails: false,
    patienceMs: MIN_PATIENCE_MS,
    healthySinceMs: null,
    fixedBy: null,
    last: null,
  };
}

function withSuspicion(known: Case, { diagnosis: { verdict }, atMs }: Sighting): Case {
  const isRecent = Math.abs(atMs - (known.suspectedAtMs ?? Infinity)) < SUSPICION_MS;
  if (isRecent && verdict !== 'leak') return known;
  return { ...known, suspectedAtMs: verdict === 'suspect' && !known.isShowing ? atMs : null };
}

/** After a restart. The new process must stay healthy for the whole of `patienceMs` itself. */
export function freed(known: Case): Case {
  return isOpen(known) ? { ...known, state: 'freed', healthySinceMs: null } : known;
}

function whileLeaking(known: Case, { component, leak, severity }: Leaking, seen: Sighting): Case {
  const cause = causeOf(leak);
  const isGoing = known.state === 'leaking';
  const going = isGoing ? known : { ...newCase(component), patienceMs: patienceFor(seen) };
  const causes = [...going.causes.filter((each) => each !== cause), cause];
  const earlier =
    isOpen(known) && known.causes.some((each) => causes.includes(each)) ? known : null;
  return {
    ...known,
    component,
    state: 'leaking',
    isShowing: known.isShowing || seen.diagnosis.leak !== null,
    causes,
    peak: worseOf(severity, going.peak),
    restartFails: !!earlier && (earlier.restartFails || isRelapse(earlier, seen)),
    patienceMs: going.patienceMs,
    healthySinceMs: null,
    fixedBy: null,
    last: lastSeen(seen) ?? earlier?.last ?? null,
  };
}

function whileNotLeaking(known: Case, seen: Sighting, catalogue: Catalogue): Case {
  const { diagnosis, atMs, isAfterGap } = seen;
  const { verdict, fix } = diagnosis;
  const cause = known.causes.at(-1);
  const isHealthy = verdict === 'healthy';
  const healthySinceMs = isHealthy ? ((isAfterGap ? null : known.healthySinceMs) ?? atMs) : null;
  const isProvable = catalogue.some(({ id, signature }) => id === cause && signature?.bytesPerSync);
  const next = {
    ...known,
    isShowing: known.isShowing && !isHealthy,
    restartFails: known.restartFails || isRelapse(known, seen),
    healthySinceMs,
  };
  if (fix?.status === 'verified' && fix.id === cause) {
    return { ...next, state: 'fixed', isShowing: false, fixedBy: 'proof' };
  }
  return hasOutlasted(next, atMs) && !isProvable
    ? { ...next, state: 'fixed', fixedBy: 'time' }
    : next;
}

export function hasOutlasted({ healthySinceMs, patienceMs }: Case, atMs: number): boolean {
  return healthySinceMs !== null && atMs - healthySinceMs >= patienceMs;
}

/** Twice as long as the leak took to show: since the process started, or else by its size and rate. */
function patienceFor({ diagnosis: { leak, growth }, atMs, startMs }: Sighting): number {
  const byRateMs = leak?.bytes && growth?.bytesPerDay && (leak.bytes / growth.bytesPerDay) * DAY_MS;
  const tookMs = startMs === null ? byRateMs || Infinity : atMs - startMs;
  return clamp(2 * tookMs, MIN_PATIENCE_MS, MAX_PATIENCE_MS);
}

function lastSeen(seen: Sighting): LastSeen | null {
  const { diagnosis, goroutines, availableBytes } = seen;
  const { leak, version, rssBytes, growth, forecast } = diagnosis;
  if (!leak || rssBytes === null) return null;
  return {
    leak,
    version,
    rssBytes,
    goroutines,
    uptimeMs: uptimeOf(seen),
    bytesPerDay: growth?.bytesPerDay ?? null,
    evictionRssBytes:
      availableBytes === null ? null : (forecast?.evictionRssBytes ?? rssBytes + availableBytes),
  };
}

function uptimeOf({ atMs, startMs }: Sighting): number | null {
  return startMs === null ? null : Math.max(0, atMs - startMs);
}

/** Whether a young process has as much again as took the one before it far longer. */
function isRelapse({ last }: Case, seen: Sighting): boolean {
  const { verdict, evidence, leak } = seen.diagnosis;
  // An excess over the fleet may be only this node's resting size, which is back at once.
  const isByFleet = evidence.some(({ kind }) => kind === 'excess');
  if (!last || verdict === 'healthy' || isByFleet) return false;
  const soonMs = Math.min(RELAPSE.withinMs, RELAPSE.shareOfLife * (last.uptimeMs ?? 0));
  if ((uptimeOf(seen) ?? Infinity) >= soonMs) return false;
  const [was, is] =
    last.leak.profile === 'goroutine'
      ? [last.goroutines, seen.goroutines]
      : [last.leak.bytes, leak?.bytes];
  return !!was && !!is && is >= RELAPSE.share * was;
}

/** What the timeline records of one step of `followCase`. Most steps have nothing. */
export function transitionsOf(before: Case | null, after: Case, seen: Sighting): Transition[] {
  const { component, severity, version, summary, leak } = seen.diagnosis;
  const causes = leak ? [leak.id, snoozeNameOf(leak)] : [];
  const step = { atMs: seen.atMs, component, severity, version, causes, fixedBy: after.fixedBy };
  const trouble = troubleEvent(before, after, seen.diagnosis);
  if (trouble) return [{ ...step, event: trouble, symptom: isSymptom(summary) ? summary : null }];
  const events: Transition['event'][] = [];
  if (before?.isShowing && !after.isShowing) {
    events.push(before.state === 'freed' || seen.isNewProcess ? 'freed' : 'ended');
  }
  if (after.state === 'fixed' && before?.state !== 'fixed') events.push('fixed');
  return events.map((event) => ({ ...step, event, symptom: null }));
}

function troubleEvent(
  before: Case | null,
  { suspectedAtMs }: Case,
  { leak, severity }: Diagnosis,
): Transition['event'] | null {
  if (!leak)
    return suspectedAtMs !== null && suspectedAtMs !== before?.suspectedAtMs ? 'suspected' : null;
  const certainty = leak.unproven ? 'likely' : 'proven';
  if (!before?.isShowing || before.causes.at(-1) !== causeOf(leak)) return certainty;
  if (before.last?.leak.unproven && !leak.unproven) return certainty;
  return severityRank(severity) > severityRank(before.peak) ? 'worsened' : null;
}
