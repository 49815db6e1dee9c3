import { affectedRange, type Catalogue } from '../../../core/diagnosis/catalogue.ts';
import { LONGEST_GAP_MS } from '../../../core/diagnosis/history.ts';
import { RELAPSE } from '../../../core/diagnosis/thresholds.ts';
import type { Advice } from '../../../core/node/advice.ts';
import type { Diagnosis, PreviousLeak } from '../../../core/node/diagnosis.ts';
import { toNodeStatus } from '../../../core/node/node-status.ts';
import type { Reading } from '../../../core/node/reading.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { presumed } from './causes.ts';
import { followTrail, type LastSeen, type LeakTrail } from './leak-trail.ts';
import { isNewProcess, type TrackedNode } from './tracked-node.ts';

// A new process looks healthy whatever its binary. These add what the one before it showed.

/** Takes the node's trail one verdict further, and completes that verdict by it. */
export function alongTrail(
  { catalogue }: { readonly catalogue: Catalogue },
  tracked: TrackedNode,
  found: Diagnosis,
  reading: Reading | null,
): { trail: LeakTrail | null; diagnosis: Diagnosis } {
  if (!reading) return { trail: tracked.trail, diagnosis: found };
  const followed = followTrail(tracked.trail, {
    status: presumed(toNodeStatus(found, reading.atMs)),
    reading,
    isNewProcess: isNewProcess(tracked, reading),
    isAfterGap: reading.atMs - (tracked.judged?.reading.atMs ?? reading.atMs) > LONGEST_GAP_MS,
    isProvable: (leakId) =>
      catalogue.some(({ id, signature }) => id === leakId && signature?.bytesPerSync),
  });
  const trail = withLastSeen(followed, tracked.trail, found, reading);
  const isRid = !trail || trail.fixedBy !== null || hasLeftBug(trail, found, catalogue);
  return { trail, diagnosis: isRid ? found : inLightOf(trail, found, reading) };
}

/** Notes in the trail what this verdict saw of the leak. `before` is the trail until now. */
function withLastSeen(
  trail: LeakTrail | null,
  before: LeakTrail | null,
  diagnosis: Diagnosis,
  reading: Reading,
): LeakTrail | null {
  if (!trail) return null;
  const isSameLeak =
    before?.fixedBy === null && before.causes.some((cause) => trail.causes.includes(cause));
  const earlier = isSameLeak ? before : null;
  const restartFails = earlier?.restartFails || isRelapse(earlier, diagnosis, reading) || undefined;
  return { ...trail, restartFails, last: lastSeen(diagnosis, reading) ?? earlier?.last };
}

function lastSeen(
  { leak, version, growth, nodeMemory, forecast }: Diagnosis,
  reading: Reading,
): LastSeen | null {
  if (!leak) return null;
  const { rssBytes, goroutines } = reading;
  const { availableBytes } = nodeMemory;
  return {
    leak,
    version,
    rssBytes,
    goroutines,
    uptimeMs: uptimeOf(reading),
    bytesPerDay: growth?.bytesPerDay ?? null,
    evictionRssBytes:
      availableBytes === null ? null : (forecast?.evictionRssBytes ?? rssBytes + availableBytes),
  };
}

function uptimeOf({ atMs, processStartMs }: Reading): number | null {
  return processStartMs === null ? null : Math.max(0, atMs - processStartMs);
}

/** Whether a young process has as much again as took the one before it far longer. */
function isRelapse(trail: LeakTrail | null, now: Diagnosis, reading: Reading): boolean {
  // An excess over the fleet may be only this node's resting size, which is back at once.
  const isByFleet = now.evidence.some(({ kind }) => kind === 'excess');
  if (!trail?.last || now.verdict === 'healthy' || isByFleet) return false;
  const { leak, goroutines, uptimeMs: lifeMs } = trail.last;
  const soonMs = Math.min(RELAPSE.withinMs, RELAPSE.shareOfLife * (lifeMs ?? 0));
  if ((uptimeOf(reading) ?? Infinity) >= soonMs) return false;
  const [was, is] =
    leak.profile === 'goroutine' ? [goroutines, reading.goroutines] : [leak.bytes, now.leak?.bytes];
  return !!was && !!is && is >= RELAPSE.share * was;
}

/** Whether an upgrade or a rollback has taken the node off the versions that have its leak. */
function hasLeftBug({ last }: LeakTrail, { version }: Diagnosis, catalogue: Catalogue): boolean {
  const known = catalogue.find(({ id }) => id === last?.leak.id);
  if (!known || !last || version === null) return false;
  return affectedRange(known, last.version) !== null && affectedRange(known, version) === null;
}

/** The diagnosis of a kubelet, in the light of its node's latest leak. */
function inLightOf(trail: LeakTrail, diagnosis: Diagnosis, reading: Reading): Diagnosis {
  const { verdict, advice } = diagnosis;
  if (trail.restartFails && verdict !== 'healthy') return withCureFirst(trail, diagnosis);
  const previous = previousLeakOf(trail, reading);
  if (!previous) return diagnosis;
  const dueInMs = previous.dueAtMs && previous.dueAtMs - reading.atMs;
  const { symptom, upgradeTo } = previous.leak;
  const reminder = { kind: 'previous-leak', symptom, upgradeTo, dueInMs } as const;
  const others = advice.filter(({ kind }) => kind !== 'nothing-to-do');
  const isFirst = verdict === 'healthy' && diagnosis.nodeProblems.length === 0;
  return {
    ...diagnosis,
    previousLeak: previous,
    advice: isFirst ? [reminder, ...others] : [...others, reminder],
  };
}

function withCureFirst({ last }: LeakTrail, diagnosis: Diagnosis): Diagnosis {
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
  return ['restart', 'restart-now', 'restart-frees', 'watch', 'keep-evidence'].includes(
    advice.kind,
  );
}

function previousLeakOf(trail: LeakTrail, reading: Reading): PreviousLeak | null {
  const { last, restarted, restartedAtMs, healthySinceMs, patienceMs } = trail;
  if (!last || !restarted || restartedAtMs === undefined) return null;
  const { leak, evictionRssBytes } = last;
  // Where no profile can be had, nothing else would ever end the doubt.
  const hasOutlasted = reading.atMs - (healthySinceMs ?? reading.atMs) >= patienceMs;
  if (hasOutlasted) return null;

  const bytesPerDay = earlierRate(last, reading);
  const roomBytes = evictionRssBytes && Math.max(0, evictionRssBytes - reading.rssBytes);
  return {
    id: leak.id,
    leak,
    endedAtMs: Math.min(restartedAtMs, reading.processStartMs ?? Infinity),
    bytesPerDay,
    dueAtMs:
      bytesPerDay && roomBytes !== null
        ? Math.round(reading.atMs + (roomBytes / bytesPerDay) * DAY_MS)
        : null,
  };
}

/** Without a trend the rate was that of the leaked heap. What the restart freed shows that of RSS. */
function earlierRate({ rssBytes, uptimeMs, bytesPerDay }: LastSeen, now: Reading): number | null {
  const freedPerDay = uptimeMs ? ((rssBytes - now.rssBytes) / uptimeMs) * DAY_MS : 0;
  const rate = Math.round(Math.max(bytesPerDay ?? 0, freedPerDay));
  return rate > 0 ? rate : null;
}
