import { sum } from 'es-toolkit/math';
import { type Account, ACCOUNT_PARTS, type PodUse, type Statement } from '../../node/account.ts';
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, SECOND_MS } from '../../node/units.ts';
import { thinned } from '../history.ts';

/** A node's accounts then take about 20 KB in the store. */
const MAX_ACCOUNTS = 72;

/** Repeated checks must not crowd a month out of the history. */
export const MIN_SPACING_MS = 30 * SECOND_MS;
/** A change over less than this is noise. */
const MIN_CHANGE_MS = 5 * MINUTE_MS;
/** Older accounts are thinned, so the one of a day ago can be this far off. */
const SAME_HOUR_MS = 2 * HOUR_MS;
const MIN_WORKLOAD_GAIN = 0.05;

/** A forecast needs this many in a row, so they are never thinned. */
export const FORECAST_ACCOUNTS = 4;
/** A pod that was evicted is blamed by the accounts from before, so its figures stay for a while. */
const GONE_POD_KEPT_MS = 3 * HOUR_MS;

/** Adds to a series that is oldest first. Only the pods that are still followed keep their past. */
export function addAccount(accounts: readonly Account[], latest: Account): Account[] {
  const earlier = accounts.filter(({ atMs }) => atMs < latest.atMs);
  const account = withEarlierFacts(latest, accounts.at(-1));
  const [beforeLast, last] = [earlier.at(-2), earlier.at(-1)];
  if (beforeLast && last && last.atMs - beforeLast.atMs < MIN_SPACING_MS) earlier.pop();
  const startsByName = new Map(account.agents.map(({ name, startMs }) => [name, startMs]));
  const followed = new Set(
    [...earlier, account]
      .filter(({ atMs }) => account.atMs - atMs <= GONE_POD_KEPT_MS)
      .flatMap(({ largest = [] }) => largest.map(({ name }) => name)),
  );
  const all = [...earlier, account].map((each) => ({
    ...each,
    agents: each.agents.filter(({ name, startMs }) => startsByName.get(name) === startMs),
    largest: each.largest?.filter(({ name }) => followed.has(name)),
  }));
  const recent = all.slice(-FORECAST_ACCOUNTS - 1);
  return thinned(all, MAX_ACCOUNTS, (_, each) => (recent.includes(each) ? Infinity : 1));
}

/** Few looks at a node list its pods, and what they tell holds for as long as the pod runs. */
function withEarlierFacts(account: Account, before: Account | undefined): Account {
  if (!before) return account;
  const known = [...before.agents, ...(before.largest ?? [])];
  const withFacts = (pod: PodUse): PodUse => {
    const facts = known.find(({ name }) => name === pod.name)?.facts;
    return facts ? { ...pod, facts: { ...facts, ...pod.facts } } : pod;
  };
  return {
    ...account,
    requestedBytes:
      account.requestedBytes ?? (before.pods === account.pods ? before.requestedBytes : undefined),
    agents: account.agents.map(withFacts),
    largest: account.largest?.map(withFacts),
  };
}

/** The latest account, with its changes over about a day or as much of one as there is. */
export function statementOf(accounts: readonly Account[]): Statement | null {
  const now = accounts.at(-1);
  if (!now) return null;
  const fromADay = ({ atMs }: Account): number => Math.abs(now.atMs - DAY_MS - atMs);
  const before = accounts
    .filter((each) => now.atMs - each.atMs >= MIN_CHANGE_MS && hasSameParts(each, now))
    .reduce<Account | null>(
      (best, each) => (best && fromADay(best) <= fromADay(each) ? best : each),
      null,
    );
  const parts = ACCOUNT_PARTS.flatMap((part) => {
    const bytes = now.bytes[part];
    const changeBytes = before && (bytes ?? 0) - (before.bytes[part] ?? 0);
    return bytes === null ? [] : { part, bytes, changeBytes };
  }).sort((a, b) => Number(a.part === 'rest') - Number(b.part === 'rest') || b.bytes - a.bytes);
  const restBytes = now.bytes.rest ?? 0;
  const anonymousBytes = now.restAnonymousBytes;
  return {
    observedAt: isoTime(now.atMs),
    usedBytes: sum(parts.map(({ bytes }) => bytes)),
    changeSeconds: before && Math.round((now.atMs - before.atMs) / SECOND_MS),
    parts,
    rest:
      anonymousBytes === null
        ? null
        : { anonymousBytes, cacheBytes: Math.max(0, restBytes - anonymousBytes) },
  };
}

/**
 * What the workloads have gained on each of the last two days, if that is more than noise. Whole days
 * are compared, since most workloads rise and fall with the hour.
 */
export function workloadGrowthPerDay(accounts: readonly Account[]): number {
  const nowMs = accounts.at(-1)?.atMs ?? 0;
  const [today, yesterday, before] = [0, 1, 2].map(
    (days) =>
      accounts.findLast(
        ({ atMs }) => Math.abs(nowMs - days * DAY_MS - atMs) <= SAME_HOUR_MS * Math.min(days, 1),
      )?.bytes.workloads,
  );
  if (!today || !yesterday || !before) return 0;
  const gain = Math.min(today - yesterday, yesterday - before);
  return gain >= MIN_WORKLOAD_GAIN * today ? gain : 0;
}

/** When a kubelet begins or ceases to report the runtime, memory moves between parts on paper. */
export function hasSameParts(a: Account, b: Account): boolean {
  return (
    (a.bytes.runtime === null) === (b.bytes.runtime === null) &&
    (a.restAnonymousBytes === null) === (b.restAnonymousBytes === null)
  );
}
