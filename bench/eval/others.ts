import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC as spec } from '../../src/core/diagnosis/components/kubelet.ts';
import { addAccount } from '../../src/core/diagnosis/node/accounts.ts';
import { diagnoseNode } from '../../src/core/diagnosis/node/diagnose-node.ts';
import { poissonAtLeast, quantile } from '../../src/core/diagnosis/statistics.ts';
import type { Account } from '../../src/core/node/account.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import { toAccount } from '../../src/core/node/divide-memory.ts';
import { othersOf } from '../../src/core/node/report.ts';
import { EMPTY_SNAPSHOT } from '../../src/core/node/snapshot.ts';
import { COMPONENT_IDS as components } from '../../src/core/node/target.ts';
import { DAY_MS, formatBytes, formatCount, GIB, HOUR_MS, MIB } from '../../src/core/node/units.ts';
import { type Random, seededRandom } from './random.ts';
import { type OtherLeak, syntheticHost } from './synthetic-host.ts';

const LEAK_RATES = {
  runtime: [50 * MIB, 2 * GIB],
  pod: [50 * MIB, GIB],
  unaccounted: [300 * MIB, 3 * GIB],
} as const;
const MOST_FALSE_LEAKS_PER_WEEK = 1 / 2000;

/** What is unwell besides the kubelet at each hourly survey. */
function* hourly(
  random: Random,
  leak: OtherLeak | null,
  endMs: number,
): Generator<[number, readonly Diagnosis[]]> {
  const memoryAt = syntheticHost(random, leak);
  let accounts: readonly Account[] = [];
  for (let atMs = 0; atMs < endMs; atMs += HOUR_MS) {
    const snapshot = { ...EMPTY_SNAPSHOT, observedAtMs: atMs, memory: memoryAt(atMs) };
    accounts = addAccount(accounts, toAccount(snapshot)!);
    const node = { accounts, incidents: [], siblings: {}, components };
    yield [atMs, othersOf(diagnoseNode({ ...node, spec, snapshot, catalogue }))];
  }
}

export function healthyWeek(seed: number): { leaks: string[]; suspectHours: number } {
  const hours = [...hourly(seededRandom(seed), null, 7 * DAY_MS)].map(([, others]) => others);
  const leaks = hours
    .flat()
    .filter(({ leak }) => leak)
    .map(({ component }) => component.id);
  return {
    leaks: [...new Set(leaks)],
    suspectHours: hours.filter((others) => others.length > 0).length,
  };
}

/** From the onset to the first `leak` of the right component; Infinity after four days without one. */
export function timeToFind(seed: number, component: OtherLeak['component']): number {
  const random = seededRandom(-seed);
  const [least, most] = LEAK_RATES[component];
  const leak = {
    component,
    bytesPerDay: random.logBetween(least, most),
    onsetMs: random.between(0, 3 * DAY_MS),
  };
  for (const [atMs, others] of hourly(random, leak, leak.onsetMs + 4 * DAY_MS)) {
    if (others.some((other) => other.leak && other.component.id === component))
      return atMs - leak.onsetMs;
  }
  return Infinity;
}

/** Prints the figures, and says whether they meet the target. */
export function reportOthers(firstSeed: number, isQuick: boolean): boolean {
  console.log('\nThe runtime, system pods and the rest: synthetic weeks, surveyed hourly');
  const [healthyWeeks, leaksEach] = isQuick ? [40, 10] : [6000, 200];
  const weeks = Array.from({ length: healthyWeeks }, (_, at) => healthyWeek(firstSeed + at));
  const alarms = weeks.filter(({ leaks }) => leaks.length > 0);
  const which = alarms.length > 0 ? ` (${alarms.flatMap(({ leaks }) => leaks).join(', ')})` : '';
  const suspectHours = weeks.reduce((sum, week) => sum + week.suspectHours, 0);
  console.log(
    `  healthy node-weeks that ever show leak: ${alarms.length} of ${formatCount(healthyWeeks)}${which}`,
  );
  console.log(
    `  healthy hours with a suspect: ${((100 * suspectHours) / healthyWeeks / 168).toFixed(2)}%`,
  );

  const found = (['runtime', 'pod', 'unaccounted'] as const).map((component) => {
    const delays = Array.from({ length: leaksEach }, (_, at) =>
      timeToFind(firstSeed + at, component),
    );
    const count = delays.filter(Number.isFinite).length;
    const median = Math.round(quantile(delays.filter(Number.isFinite), 0.5) / HOUR_MS);
    console.log(
      `  ${component}, ${LEAK_RATES[component].map(formatBytes).join(' to ')} a day: ${count} of ${leaksEach} found within 4 days, median ${median} h`,
    );
    return count / leaksEach;
  });
  const allowed = healthyWeeks * MOST_FALSE_LEAKS_PER_WEEK;
  // A few weeks can only show a rate that is clearly above the target.
  const isRare = isQuick ? poissonAtLeast(alarms.length, allowed) > 0.001 : alarms.length < allowed;
  return isRare && Math.min(...found) >= 0.6;
}
