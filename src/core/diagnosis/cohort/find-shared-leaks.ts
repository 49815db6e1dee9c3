import { causeOf } from '../../node/cause.ts';
import { UNCLASSIFIED } from '../../node/diagnosis.ts';
import { groupBy } from '../../node/group-by.ts';
import { affectedRange, type Catalogue } from '../catalogue.ts';
import type { ComponentSpec, Signal } from '../components/spec.ts';
import { ceilingOf, signalsOf } from '../signals.ts';
import { PROFILES } from '../sites.ts';
import { median, quantile } from '../statistics.ts';
import { AGE_FIT, SPREAD, VERSION_FIT } from '../thresholds.ts';
import { decisivePace, type Pace, paceBeyond, paceOf } from './age-fit.ts';
import { type Exposure, type Member, type Sample, sampleOf } from './member.ts';
import {
  excessOf,
  type LeakLine,
  prevalenceOf,
  type Proof,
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
    ...[...fleet.byVersion.values()].flatMap((cohort) => {
      const byAge = growthWithAge(fleet, cohort);
      return byAge.length > 0 ? byAge : growthBeyondOtherVersions(fleet, cohort);
    }),
  ];
  const largest = new Set(all.toSorted((a, b) => b.nodes - a.nodes).slice(0, MAX_LEAKS));
  return all.filter((leak) => largest.has(leak));
}

function samplesOf({ spec }: Fleet, members: readonly Member[], { name }: Signal): Sample[] {
  return members.map((member) => sampleOf(spec, name, member)).filter((each) => each !== null);
}

/** The version as a whole, or failing that each pool, since a leak may need a pool's workload. */
function growthWithAge(fleet: Fleet, cohort: readonly Member[]): SharedLeak[] {
  const pools = [...groupBy(cohort, ({ pool }) => pool)];
  const large = pools.filter(([, members]) => members.length >= AGE_FIT.leastNodes);
  const whole = fitCohort(fleet, cohort);
  if (pools.length === 1) return whole ? [whole.leak] : [];
  if (!whole) {
    return large.flatMap(([pool, members]) => {
      const leak = fitCohort(fleet, members)?.leak;
      return leak ? [{ ...leak, pool }] : [];
    });
  }
  const { leak, signal } = whole;
  const flatPools = large
    .filter(([, members]) => isFlat(samplesOf(fleet, members, signal), leak.pace, signal))
    .map(([pool]) => pool);
  const all = new Set([...flatPools, ...leak.flatPools]);
  return [{ ...leak, flatPools: [...all].slice(0, MAX_FLAT_POOLS) }];
}

/** In each pool that also runs another version, which shows how large these would be without a leak. */
function growthBeyondOtherVersions(fleet: Fleet, cohort: readonly Member[]): SharedLeak[] {
  const others = groupBy(
    fleet.members.filter(({ version }) => version !== cohort[0]?.version),
    ({ pool }) => pool,
  );
  return [...groupBy(cohort, ({ pool }) => pool)].flatMap(([pool, members]) => {
    const controls = others.get(pool) ?? [];
    if (controls.length < VERSION_FIT.leastNodes || members.length < AGE_FIT.leastNodes) return [];
    const usualShareOf = (signal: Signal): number =>
      median(
        samplesOf(fleet, controls, signal).map((each) => each.value / ceilingOf(signal, each.load)),
      );
    const excessIn = (signal: Signal): ((sample: Sample) => number) => {
      const usualShare = usualShareOf(signal);
      return ({ value, load }) => value - usualShare * ceilingOf(signal, load);
    };
    for (const signal of signalsOf(fleet.spec)) {
      const pace = paceBeyond(samplesOf(fleet, members, signal), excessIn(signal), signal);
      if (!pace) continue;
      const { rss } = fleet.spec.signals;
      const rssExcess = excessIn(rss);
      const rssAmount = median(
        samplesOf(fleet, members, rss).map((each) => rssExcess(each) / each.days),
      );
      const fitted = { pace, usualShare: usualShareOf(signal), signal, rssAmount, proof: null };
      const leak = describe(fleet, members, fitted);
      if (leak) return [{ ...leak, pool: members.length < cohort.length ? pool : null }];
    }
    return [];
  });
}

/**
 * A pool that is larger than the others, but by far less than the leak would have made it, and not
 * with age. The benefit of the doubt that a widespread leak gets must not reach it.
 */
function isOnlyHeavy(samples: readonly Sample[], line: LeakLine, signal: Signal): boolean {
  const shares = samples
    .map((sample) => excessOf(sample, line, signal))
    .filter(({ predicted }) => predicted >= signal.shortBar.amount)
    .map(({ actual, predicted }) => actual / predicted);
  if (!(median(shares) < 1 / SPREAD.alikeFactor)) return false;
  return !(paceOf(samples, line.pace.per, signal) >= SPREAD.slowestShare * line.pace.amount);
}

/** Whether their ages differ by enough to show that pace, and they do not. */
function isFlat(samples: readonly Sample[], { per, amount }: Pace, signal: Signal): boolean {
  const exposures = samples.map((sample) => sample[per]);
  const spread = quantile(exposures, 0.75) - quantile(exposures, 0.25);
  return amount * spread >= signal.shortBar.amount && paceOf(samples, per, signal) < amount / 5;
}

function fitCohort(
  fleet: Fleet,
  members: readonly Member[],
): { leak: SharedLeak; signal: Signal } | null {
  if (members.length < AGE_FIT.leastNodes) return null;
  const { rss } = fleet.spec.signals;
  for (const signal of signalsOf(fleet.spec)) {
    const samples = samplesOf(fleet, members, signal);
    const pace = decisivePace(samples, signal);
    if (!pace) continue;
    // The youngest have leaked the least, so an error in the pace matters least there.
    const young = samples
      .filter((sample) => sample[pace.per] >= 0)
      .sort((a, b) => a[pace.per] - b[pace.per])
      .slice(0, Math.ceil(samples.length / 4));
    const shares = young.map(
      (sample) => (sample.value - pace.amount * sample[pace.per]) / ceilingOf(signal, sample.load),
    );
    const line = { pace, usualShare: Math.max(SPREAD.usualShare.least, median(shares)) };
    const rssAmount = paceOf(samplesOf(fleet, members, rss), pace.per, rss);
    const leak = describe(fleet, members, { ...line, signal, rssAmount, proof: null });
    if (leak) return { leak, signal };
  }
  return null;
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
    .filter(([, some]) => isWidespread && pools.length > 1 && isOnlyHeavy(some, fitted, signal))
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
