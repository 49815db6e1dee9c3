import { clamp } from 'es-toolkit/math';
import { causeOf } from '../../node/cause.ts';
import { UNCLASSIFIED } from '../../node/diagnosis.ts';
import { groupBy } from '../../node/group-by.ts';
import { DAY_MS } from '../../node/units.ts';
import { affectedRange, type Catalogue } from '../catalogue.ts';
import type { ComponentSpec, Signal } from '../components/spec.ts';
import type { Fit } from '../model/fit.ts';
import { ceilingOf, signalsOf } from '../signals.ts';
import { PROFILES } from '../sites.ts';
import { median, quantile, quartiles } from '../statistics.ts';
import { SPREAD } from '../thresholds.ts';
import { isShown } from '../trend.ts';
import { fitByAge } from './age-fit.ts';
import { type Exposure, type Member, type Sample, sampleOf } from './member.ts';
import {
  excessOf,
  type LeakLine,
  prevalenceOf,
  type Proof,
  scatterOf,
  type SharedLeak,
  showsLeak,
} from './shared-leak.ts';

/** These bound what is stored. */
const MAX_LEAKS = 24;
const MAX_FLAT_POOLS = 24;
const MAX_FREE_VERSIONS = 3;

interface Fleet {
  readonly spec: ComponentSpec;
  readonly catalogue: Catalogue;
  readonly members: readonly Member[];
  readonly byVersion: ReadonlyMap<string | null, readonly Member[]>;
}

/** What one reading of every node shows. For any node, the first leak that fits says the most. */
export function findSharedLeaks(
  spec: ComponentSpec,
  catalogue: Catalogue,
  members: readonly Member[],
): SharedLeak[] {
  const fleet = { spec, catalogue, members, byVersion: groupBy(members, ({ version }) => version) };
  const proven = members.filter(({ leak }) => leak?.site && !leak.unproven);
  const byCause = groupBy(proven, ({ leak }) => leak && causeOf(leak));
  const all = [
    ...[...byCause.values()].flatMap((some) => spreadProof(fleet, some)),
    ...[...fleet.byVersion.values()].flatMap((cohort) => growthWithAge(fleet, cohort)),
  ];
  const largest = new Set(all.toSorted((a, b) => b.nodes - a.nodes).slice(0, MAX_LEAKS));
  return all.filter((leak) => largest.has(leak));
}

function samplesOf({ spec }: Fleet, members: readonly Member[], { name }: Signal): Sample[] {
  return members.map((member) => sampleOf(spec, name, member)).filter((each) => each !== null);
}

/** The version as a whole, or failing that each pool, since a leak may need a pool's workload. */
function growthWithAge(fleet: Fleet, cohort: readonly Member[]): SharedLeak[] {
  const whole = fitCohort(fleet, cohort, []);
  if (whole) return [whole];
  const pools = groupBy(cohort, ({ pool }) => pool);
  return [...pools].flatMap(([pool, members]) => {
    const others = fleet.members.filter(
      (each) => each.pool === pool && each.version !== members[0]?.version,
    );
    const leak =
      (pools.size > 1 && fitCohort(fleet, members, [])) ||
      (others.length > 0 && fitCohort(fleet, members, others));
    return leak ? [{ ...leak, pool: pools.size > 1 ? pool : null }] : [];
  });
}

function fitCohort(
  fleet: Fleet,
  members: readonly Member[],
  controls: readonly Member[],
): SharedLeak | null {
  const fitOf = (signal: Signal): Fit | null =>
    fitByAge(samplesOf(fleet, members, signal), signal, samplesOf(fleet, controls, signal));
  for (const signal of signalsOf(fleet.spec)) {
    // A version can be several times as heavy in all else without a leak.
    if (controls.length > 0 && signal.name !== 'heap') continue;
    const fit = fitOf(signal);
    if (!fit || !isShown(fit)) continue;
    const pace = { per: 'days', amount: fit.slope * DAY_MS } as const;
    // The youngest have leaked the least, so an error in the pace matters least there.
    const shares = samplesOf(fleet, members, signal)
      .sort((a, b) => a.days - b.days)
      .slice(0, Math.ceil(members.length / 4))
      .map(({ value, days, load }) => (value - pace.amount * days) / ceilingOf(signal, load));
    const usualShare = clamp(median(shares), SPREAD.usualShare.least, SPREAD.usualShare.most);
    const rss = fitOf(fleet.spec.signals.rss);
    const rssAmount = rss?.isRising ? rss.slope * DAY_MS : 0;
    const leak = describe(fleet, members, { pace, usualShare, signal, rssAmount, proof: null });
    if (leak) return leak;
  }
  return null;
}

/** A pool that does not grow with age, and is far smaller than the leak would have made it or has ages that would show it. */
function isFlat(samples: readonly Sample[], line: LeakLine, signal: Signal): boolean {
  const fit = fitByAge(samples, signal);
  if (fit?.isRising) return false;
  const excesses = samples.map((sample) => excessOf(sample, line, signal));
  const [least, , most] = quartiles(excesses.map(({ predicted }) => predicted));
  const shares = excesses.flatMap(({ actual, predicted }) =>
    predicted >= scatterOf(signal) ? actual / predicted : [],
  );
  return (
    median(shares) < 1 / SPREAD.alikeFactor ||
    (fit !== null &&
      most - least >= scatterOf(signal) &&
      fit.slope * DAY_MS < line.pace.amount / SPREAD.alikeFactor)
  );
}

/** A proof counts for the versions on which it was made, and those that the catalogue lists. */
function spreadProof(fleet: Fleet, proven: readonly Member[]): SharedLeak[] {
  const leak = proven[0]?.leak;
  if (!leak?.site || !leak.profile || proven.length < SPREAD.leastProofs) return [];
  const culprit = { site: leak.site, profile: leak.profile };
  const proof: Proof = { symptom: leak.symptom, culprit, nodes: proven.length };
  const known = fleet.catalogue.find(({ id }) => id === leak.id);
  const { rss, [PROFILES[leak.profile].signal]: own } = fleet.spec.signals;
  const signal = own && samplesOf(fleet, proven, own).length > 0 ? own : rss;
  const hasSyncs = proven.every(({ reading }) => reading.podSyncs);
  const per = known?.signature?.bytesPerSync && hasSyncs ? 'syncs' : 'days';
  const line = provenLine(fleet, proven, signal, per);
  // A leak of heap costs at least as much of RSS.
  const rssAmount = Math.max(
    provenLine(fleet, proven, rss, per).pace.amount,
    signal.name === 'heap' ? line.pace.amount : 0,
  );
  return [...fleet.byVersion].flatMap(([version, members]) => {
    const isExposed =
      proven.some((each) => each.version === version) || (known && affectedRange(known, version));
    return (isExposed && describe(fleet, members, { ...line, signal, rssAmount, proof })) || [];
  });
}

function provenLine(
  fleet: Fleet,
  proven: readonly Member[],
  signal: Signal,
  per: Exposure,
): LeakLine {
  const shareOf = ({ value, load }: Sample): number => value / ceilingOf(signal, load);
  // Where every node leaks, only a signature's bytes tell how large a healthy one would be.
  const withoutLeak = proven.flatMap((member) => {
    const sample = sampleOf(fleet.spec, signal.name, member);
    const bytes = signal.name === 'heap' && member.leak?.id !== UNCLASSIFIED && member.leak?.bytes;
    return sample && bytes ? shareOf({ ...sample, value: sample.value - bytes }) : [];
  });
  const { least, most } = SPREAD.usualShare;
  const smaller = quantile(samplesOf(fleet, fleet.members, signal).map(shareOf), 0.25);
  const usualShare = Math.max(least, Math.min(most, smaller, median(withoutLeak) || Infinity));
  const paces = samplesOf(fleet, proven, signal).map(
    (sample) => (sample.value - usualShare * ceilingOf(signal, sample.load)) / sample[per],
  );
  return { pace: { per, amount: median(paces) }, usualShare };
}

interface Fitted extends LeakLine, Pick<SharedLeak, 'rssAmount' | 'proof'> {
  readonly signal: Signal;
}

/** Null if none of these nodes, which are of one version, shows the leak. */
function describe(fleet: Fleet, members: readonly Member[], fitted: Fitted): SharedLeak | null {
  const { signal, pace, usualShare, rssAmount, proof } = fitted;
  if (!(pace.amount > 0)) return null;
  const version = members[0]?.version ?? null;
  const prevalence = (some: readonly Member[]): number =>
    prevalenceOf(samplesOf(fleet, some, signal), fitted, signal);
  const isWidespread = prevalence(members) >= SPREAD.widespreadShare;
  const samples = samplesOf(fleet, members, signal);
  const pools = [...groupBy(samples, ({ pool }) => pool)];
  const flatPools = pools
    .filter(([, some]) => pools.length > 1 && isFlat(some, fitted, signal))
    .map(([pool]) => pool)
    .slice(0, MAX_FLAT_POOLS);
  const showing = samples.filter(
    (sample) =>
      !flatPools.includes(sample.pool) &&
      showsLeak(excessOf(sample, fitted, signal), signal, isWidespread),
  );
  if (showing.length === 0) return null;
  const freeVersions = [...fleet.byVersion]
    .filter(([other, some]) => other !== version && prevalence(some) <= SPREAD.freeShare)
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([other]) => other ?? []);
  return {
    version,
    pool: null,
    flatPools,
    signal: signal.name,
    pace,
    usualShare,
    rssAmount: rssAmount > 0 ? rssAmount : 0,
    nodes: showing.length,
    perDay: pace.amount * median(showing.map((sample) => sample[pace.per] / sample.days)),
    isWidespread,
    freeVersions: freeVersions.slice(0, MAX_FREE_VERSIONS),
    proof,
  };
}
