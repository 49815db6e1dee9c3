/** A node's memory minute by minute, for measuring the forecast. It shares no code with that. */
import { sumBy } from 'es-toolkit/math';
import type { CauseKind } from '../../src/core/node/node-cause.ts';
import type { NodeMemory } from '../../src/core/node/node-memory.ts';
import { GIB, MIB } from '../../src/core/node/units.ts';
import { type Random, seededRandom } from './random.ts';

const DAY = 1440;
const THRESHOLD_BYTES = 100 * MIB;
const GROWERS = ['pod', 'workloads', 'runtime', 'kubelet', 'host', 'tmpfs'] as const;

/** Times are in minutes. */
interface Pod {
  readonly name: string;
  readonly from: number;
  readonly until: number;
  readonly limitBytes: number | null;
  readonly bytesAt: (minute: number) => number;
}

/** Something that grows in a straight line from a time on. */
export interface Growth {
  readonly kind: CauseKind;
  readonly name: string | null;
  readonly from: number;
  readonly until: number;
}

export interface Moment {
  readonly memory: NodeMemory;
  readonly tmpfsBytes: number;
  readonly isEvicting: boolean;
}

export interface FillingNode {
  /** The batch jobs' ramps, and last the growth that never ends, if the node has one. */
  readonly growths: readonly Growth[];
  at(minute: number): Moment;
}

/** Services that rise and fall with the day. Each deployment starts a pod that warms up. */
function servicesOf(random: Random, capacity: number, minutes: number): Pod[] {
  const weights = Array.from({ length: random.integer(6, 30) }, () => random.logBetween(1, 30));
  const unit = (random.between(0.25, 0.7) * capacity) / sumBy(weights, (weight) => weight);
  const [swing, peak] = [random.between(0, 0.2), random.between(0, DAY)];
  const meanLife = (weights.length * DAY) / random.logBetween(0.5, 10);
  return weights.flatMap((weight, service) => {
    const [size, warmUp] = [weight * unit, random.logBetween(2, 60)];
    const limitBytes = random.chance(0.6) ? size * random.between(1.4, 2) : null;
    const [noise, period] = [random.between(0.005, 0.04), random.between(2, 17)];
    const pods: Pod[] = [];
    for (let next = -DAY; next < minutes;) {
      const from = next;
      next += 30 - meanLife * Math.log(1 - random.between(0, 1));
      const bytesAt = (minute: number): number =>
        size *
        (1 - 0.7 * Math.exp((from - minute) / warmUp)) *
        (1 + swing * Math.cos((2 * Math.PI * (minute - peak)) / DAY)) *
        // A garbage collector's sawtooth.
        (1 + noise * (((minute / period) % 1) * 2 - 1));
      // The old pod stays until the new one is ready.
      pods.push({
        name: `shop/s${service}-${pods.length}`,
        from,
        until: next + 3,
        limitBytes,
        bytesAt,
      });
    }
    return pods;
  });
}

/** Jobs climb in a straight line, hold, and end. Half of them have no limit. */
function jobsOf(random: Random, capacity: number, minutes: number): (Pod & { ramp: number })[] {
  const count = random.chance(0.5) ? (random.logBetween(1, 24) * minutes) / DAY : 0;
  const usualSize = random.logBetween(0.02, 0.15) * capacity;
  return Array.from({ length: count }, (_, job) => {
    const [from, ramp] = [random.between(0, minutes), random.logBetween(1, 60)];
    const size = usualSize * random.between(0.5, 1.5);
    const limitBytes = random.chance(0.5) ? 1.2 * size : null;
    const bytesAt = (minute: number): number => size * Math.min(1, (minute - from) / ramp);
    const until = from + ramp + random.between(0, 60);
    return { name: `batch/job-${job}`, from, until, ramp, limitBytes, bytesAt };
  });
}

/** Files in use: some always, and on one node in five a nightly backup that reads for hours. */
function cacheOf(random: Random, capacity: number): (minute: number) => number {
  const usual = random.between(0.02, 0.12) * capacity;
  const backup = random.chance(0.2) ? random.between(0.1, 0.5) * capacity : 0;
  const [start, length] = [random.between(0, DAY), random.between(60, 180)];
  return (minute) => {
    const into = (minute + DAY - start) % DAY;
    return usual + backup * (into < length ? into / length : Math.exp((length - into) / 60));
  };
}

/** With `grows`, something takes the node's free memory within half an hour to three days. */
export function fillingNode(seed: number, minutes: number, grows: boolean): FillingNode {
  const random = seededRandom(seed);
  const capacity = random.pick([4, 8, 16, 32, 64]) * GIB;
  const podsLimit = capacity * (1 - random.pick([0, 0.06, 0.12]));
  const services = servicesOf(random, capacity, minutes);
  const jobs = jobsOf(random, capacity, minutes);
  const cacheAt = cacheOf(random, capacity);
  const [hostBytes, usualTmpfs] = [random.between(80, 400) * MIB, random.logBetween(5, 200) * MIB];
  const [kind, from] = [random.pick(GROWERS), random.between(DAY, 2 * DAY)];
  const live = <T extends Pod>(pods: readonly T[], minute: number): T[] =>
    pods.filter((pod) => pod.from <= minute && minute < pod.until);
  const free = capacity - sumBy(live(services, from), (pod) => pod.bytesAt(from)) - hostBytes;
  const pace = grows ? free / random.logBetween(30, 3 * DAY) : 0;
  const grown = (wanted: CauseKind, minute: number): number =>
    wanted === kind ? pace * Math.max(0, minute - from) : 0;
  const isNew = kind === 'pod' && random.chance(0.5);
  const growers = Array.from({ length: 8 }, (_, at): Pod => {
    const bytesAt = (minute: number): number =>
      20 * MIB + grown('workloads', minute) / 8 + (at === 0 ? grown('pod', minute) : 0);
    return {
      name: `team/app-${at}`,
      from: isNew && at === 0 ? from : -DAY,
      until: Infinity,
      limitBytes: null,
      bytesAt,
    };
  });
  const all = [...services, ...jobs, ...growers];

  function at(minute: number): Moment {
    const pods = live(all, minute).map(({ name, from: start, limitBytes, bytesAt }) => {
      const bytes = bytesAt(minute);
      return { name, bytes, anonymousBytes: bytes, limitBytes, startMs: start * 60_000 };
    });
    const podsBytes = sumBy(pods, ({ bytes }) => bytes);
    const group = (name: string, bytes: number) => ({ name, bytes, anonymousBytes: bytes });
    const wobble = 1 + 0.03 * Math.sin(minute);
    const system = [
      group('kubelet', 70 * MIB * wobble + grown('kubelet', minute)),
      group('runtime', (50 + 5 * pods.length) * MIB * wobble + grown('runtime', minute)),
      { ...group('pods', podsBytes), limitBytes: podsLimit },
    ];
    const anonymousBytes =
      sumBy(system, ({ bytes }) => bytes) + hostBytes * wobble + grown('host', minute);
    const tmpfsBytes = usualTmpfs + grown('tmpfs', minute);
    const left = capacity - anonymousBytes - tmpfsBytes;
    // The kernel drops files before the kubelet would evict for them.
    const cache = Math.min(cacheAt(minute), Math.max(0, 0.8 * (left - THRESHOLD_BYTES)));
    const memory = {
      availableBytes: left - cache,
      workingSetBytes: capacity - left + cache,
      anonymousBytes,
      system,
      pods: pods.sort((a, b) => b.bytes - a.bytes),
    };
    return {
      memory,
      tmpfsBytes,
      isEvicting: Math.min(left, podsLimit - podsBytes) < THRESHOLD_BYTES,
    };
  }

  const ramps = jobs.map((job): Growth => ({
    kind: 'pod',
    name: job.name,
    from: job.from,
    until: job.from + job.ramp,
  }));
  const endless = { kind, name: kind === 'pod' ? 'team/app-0' : null, from, until: Infinity };
  return { growths: grows ? [...ramps, endless] : ramps, at };
}
