import { groupBy } from '../../../../core/node/group-by.ts';
import type { Outlook, Plan, Shortfall } from '../../../../core/node/outlook.ts';
import type { RestartPolicy } from '../../../../platform/config/types.ts';
import { DAY_MS, HOUR_MS } from '../../../../core/node/units.ts';
import type { Ledger } from '../ledger.ts';
import { typicalRestartMs, widthOf } from '../pace.ts';
import { openSpans, type Span } from '../windows.ts';
import { boughtMs, DUE, isRestartDue, type Moment } from './due.ts';

const TICK_MS = HOUR_MS;

/** A message lists so many of a plan's nodes. */
export const MAX_ENTRIES_SHOWN = 6;

/** One leak, as it goes on and is restarted. */
interface Course {
  readonly first: Outlook & { readonly evictionAtMs: number };
  /** From a restart to evictions. */
  readonly cycleMs: number;
  /** Earlier launches on its node, and then those of the plan. */
  readonly launchesMs: number[];
  evictionAtMs: number;
  firstDueAtMs: number | null;
  restarts: number;
  wasLate: boolean;
}

/**
 * Plays the time until then by the rules of a standing approval, with the windows and the caps.
 * A real one also restarts what is due in its last days and would have lasted: `isStanding` counts those.
 */
export function planUntil(
  ledger: Ledger,
  outlooks: readonly Outlook[],
  untilMs: number,
  { isStanding = false } = {},
): Plan {
  const { policy, nowMs } = ledger;
  const horizonMs = isStanding ? Infinity : untilMs;
  const launchesByNode = groupBy(ledger.state.launches, ({ node }) => node);
  const courses = outlooks.flatMap(({ evictionAtMs, ...outlook }): Course[] => {
    if (evictionAtMs === null || evictionAtMs >= horizonMs) return [];
    const first = { ...outlook, evictionAtMs };
    const cycleMs = Math.max(0, evictionAtMs - nowMs) + boughtMs(first);
    const launchesMs = (launchesByNode.get(first.node) ?? []).map(({ atMs }) => atMs);
    return [
      { first, cycleMs, launchesMs, evictionAtMs, firstDueAtMs: null, restarts: 0, wasLate: false },
    ];
  });
  const restartable = courses.filter(({ first }) => first.component !== null && !first.isGated);
  const eachMs = typicalRestartMs(policy) / widthOf(policy, outlooks.length);

  for (const { moment, toMs } of ticks(ledger, untilMs)) {
    const due = restartable
      .filter((course) => course.evictionAtMs < horizonMs && isDueAt(course, moment, ledger))
      .sort((a, b) => a.evictionAtMs - b.evictionAtMs)
      .slice(0, Math.ceil((toMs - moment.nowMs) / eachMs));
    due.forEach((course, turn) => restart(course, moment.nowMs + turn * eachMs, nowMs));
  }

  const concerned = courses.filter(
    ({ first, restarts }) => first.evictionAtMs < untilMs || restarts > 0,
  );
  const entries = concerned.map((course) => {
    const { first, firstDueAtMs, restarts, wasLate } = course;
    const { node, cause, evictionAtMs } = first;
    const isShort = wasLate || course.evictionAtMs < untilMs;
    const shortfall = isShort ? shortfallOf(course, policy) : null;
    return { node, cause, evictionAtMs, firstDueAtMs, restarts, shortfall };
  });
  return { untilMs, entries: entries.sort((a, b) => a.evictionAtMs - b.evictionAtMs) };
}

function* ticks(
  { policy, nowMs }: Ledger,
  untilMs: number,
): Generator<{ moment: Moment; toMs: number }> {
  const spans: Span[] = [];
  for (const span of openSpans(policy, nowMs)) {
    spans.push(span);
    if (span.fromMs >= untilMs) break;
  }
  for (const [index, { fromMs, toMs }] of spans.entries()) {
    for (let atMs = fromMs; atMs < Math.min(toMs, untilMs); atMs += TICK_MS) {
      const moment = { nowMs: atMs, followingMs: spans[index + 1]?.fromMs ?? atMs };
      yield { moment, toMs: Math.min(atMs + TICK_MS, toMs) };
    }
  }
}

function isDueAt(course: Course, moment: Moment, { policy, nowMs }: Ledger): boolean {
  const { first, evictionAtMs, launchesMs, restarts } = course;
  const isCritical = first.isCritical && restarts === 0;
  // Most are far from due, and are passed over before anything is copied.
  if (!isCritical && evictionAtMs > Math.max(moment.nowMs + DUE.withinMs, moment.followingMs)) {
    return false;
  }
  const agoMs = (back: number): number => moment.nowMs - (launchesMs.at(-back) ?? -Infinity);
  if (agoMs(1) < policy.RESTART_COOLDOWN || agoMs(policy.RESTART_DAILY_CAP) < DAY_MS) return false;
  const grown = (ms: number): number => ((first.bytesPerDay ?? 0) * ms) / DAY_MS;
  const heldBytes = restarts > 0 ? grown(agoMs(1)) : first.heldBytes + grown(moment.nowMs - nowMs);
  return isRestartDue({ ...first, evictionAtMs, heldBytes, isCritical }, moment, restarts > 0);
}

function restart(course: Course, atMs: number, nowMs: number): void {
  // A node that is out of time already is not the plan's failure, if it goes at once.
  course.wasLate ||= atMs > Math.max(course.evictionAtMs, nowMs + TICK_MS / 4);
  course.firstDueAtMs ??= atMs;
  course.restarts++;
  course.launchesMs.push(atMs);
  course.evictionAtMs = atMs + course.cycleMs;
}

function shortfallOf({ first, cycleMs }: Course, policy: RestartPolicy): Shortfall {
  if (first.component === null) return 'no-restart';
  if (first.isGated) return 'gated';
  if (((first.bytesPerDay ?? 0) * cycleMs) / DAY_MS < DUE.minFreedBytes) return 'frees-little';
  const leastGapMs = Math.max(policy.RESTART_COOLDOWN, TICK_MS, DAY_MS / policy.RESTART_DAILY_CAP);
  const hasWindows = policy.RESTART_WINDOWS.length > 0;
  return cycleMs < leastGapMs || (!hasWindows && cycleMs < DAY_MS) ? 'caps' : 'windows';
}
