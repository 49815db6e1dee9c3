// Whether a node is short of memory, and because of what.
import { sum } from 'es-toolkit/math';
import type { Account } from '../../node/account.ts';
import { type Diagnosis, severityRank } from '../../node/diagnosis.ts';
import { isCauseOf, type NodeCause } from '../../node/node-cause.ts';
import { hasProblem, type NodeProblem, shortageAmong } from '../../node/node-problem.ts';
import { ONE_SHORTAGE_MS } from '../../node/pod-incidents.ts';
import type { NodeReport } from '../../node/report.ts';
import type { Snapshot } from '../../node/snapshot.ts';
import { GIB, MINUTE_MS, SECOND_MS } from '../../node/units.ts';
import { blame } from './blame.ts';
import { type Filling, fillingOf } from './filling.ts';
import { type NodeFacts, nodeProblemsOf, recentIncidents } from './problems.ts';
import { fullestRoom, hostOf, isNearlyFull, type Room, usedIn } from './room.ts';
import { type Scene, sceneNow, sceneOfEviction } from './scene.ts';
import { isOfPods, leaderOf, type Share, sharesIn, sharesOfHost, sizeIn } from './shares.ts';
import { BLAME, SHORTAGE } from './shortage-thresholds.ts';

const MAX_ROWS = 8;

/** What is wrong with the node itself, and why. `components` are the verdicts that have been reached. */
export function shortageOf(
  facts: NodeFacts,
  components: readonly Diagnosis[],
): Pick<NodeReport, 'problems' | 'cause' | 'holders'> {
  const { snapshot, accounts } = facts;
  const account = currentAccount(accounts, snapshot);
  const room = fullestRoom(snapshot, account);
  const isFull = !!room && isNearlyFull(room);
  const reported = nodeProblemsOf(facts, isFull);
  const filling = account ? unlessLeak(fillingOf(accounts, snapshot), components) : undefined;
  // Pressure says more than fullness does, and so does a leak's own forecast.
  const isNews = ({ code }: NodeProblem): boolean =>
    !hasProblem(reported, 'memory-pressure') &&
    (code === 'filling' || !components.some(isForecastLeak));
  const problems = [
    ...reported,
    ...fullnessOf(room, filling, snapshot).filter(isNews),
    ...stallsOf(snapshot, isFull),
  ].sort((a, b) => severityRank(b.severity) - severityRank(a.severity));
  const shortage = shortageAmong(problems);
  if (!account) return ofHostAlone(facts, problems);
  if (!shortage) {
    // An inspection may have put a name to what leaks outside all pods.
    const unit = components.some(({ component }) => component.id === 'unaccounted')
      ? sharesIn(account, snapshot).find(({ kind, name }) => kind === 'host' && name)
      : undefined;
    return { problems, cause: causeFrom(unit, undefined), holders: null };
  }

  const scene = sceneOf(facts, account, shortage, filling);
  const blamed = blameFor(shortage.code === 'filling' ? filling : undefined, scene, snapshot);
  const isHarmless =
    problems.every(({ severity }) => severity === 'low') && !components.some(({ leak }) => leak);
  const cause =
    (isHarmless && cacheIn(snapshot, account, room)) || orLeak(blamed, scene, components, room);
  return { problems, cause: causeFrom(cause, scene.from), holders: holdersIn(scene) };
}

/** Where the pods grow together, one that has had little part in that is not the cause, however large. */
function blameFor(
  filling: Filling | undefined,
  scene: Scene,
  snapshot: Snapshot,
): Share | undefined {
  if (!filling?.isTrusted) return blame(scene, snapshot);
  const { leader, from, bytesPerMs } = filling;
  const leastBytes = BLAME.leadingShare * bytesPerMs * (scene.account.atMs - from.atMs);
  const shares = scene.shares.filter(
    (share) => share.kind !== 'pod' || share.bytes - sizeIn(from, share) >= leastBytes,
  );
  return leader ?? blame({ ...scene, shares }, snapshot);
}

/** With the size of tmpfs from the last look that was close enough to have it. */
function currentAccount(accounts: readonly Account[], { observedAtMs }: Snapshot): Account | null {
  const current = accounts.filter(
    ({ atMs }) => (observedAtMs ?? 0) - atMs <= SHORTAGE.currentAccountMs,
  );
  const last = current.at(-1);
  const { tmpfsBytes } = current.findLast((each) => each.tmpfsBytes !== undefined) ?? {};
  return last ? { ...last, tmpfsBytes } : null;
}

function isForecastLeak({ leak, forecast }: Diagnosis): boolean {
  return leak !== null && forecast !== null;
}

/** A leak has a forecast and an alert of its own, from a longer history. */
function unlessLeak(
  filling: Filling | undefined,
  components: readonly Diagnosis[],
): Filling | undefined {
  const leader = filling?.leader;
  const isLeak =
    leader && components.some((each) => isForecastLeak(each) && isCauseOf(leader, each.component));
  return isLeak ? undefined : filling;
}

function fullnessOf(
  fullest: Room | undefined,
  filling: Filling | undefined,
  { observedAtMs }: Snapshot,
): NodeProblem[] {
  const isFilling = filling && filling.urgency !== 'later';
  const room = isFilling ? filling.room : fullest;
  if (!room || !(isFilling || isNearlyFull(room))) return [];
  const seconds = (atMs: number): number =>
    Math.round(Math.max(0, atMs - (observedAtMs ?? 0)) / SECOND_MS);
  return [
    {
      code: isFilling ? 'filling' : 'nearly-full',
      severity: filling?.urgency === 'page' ? 'high' : 'low',
      usedShare: room.usedShare,
      ...(room.isOfPods && { podsLimitBytes: room.sizeBytes }),
      ...(filling && {
        growth: {
          bytesPerMinute: Math.round(filling.bytesPerMs * MINUTE_MS),
          earliestSeconds: seconds(filling.earliestAtMs),
          latestSeconds: seconds(filling.latestAtMs),
        },
      }),
    },
  ];
}

/** One pod at its own limit can stall a node that is otherwise idle, so stalls alone are a lesser problem. */
function stallsOf({ memory }: Snapshot, isFull: boolean): NodeProblem[] {
  const { stalledShare = 0 } = memory ?? {};
  if (stalledShare < SHORTAGE.stalledShare) return [];
  return [{ code: 'memory-stalls', severity: isFull ? 'high' : 'low', stalledShare }];
}

function sceneOf(
  facts: NodeFacts,
  account: Account,
  shortage: NodeProblem,
  filling: Filling | undefined,
): Scene {
  const { accounts, snapshot } = facts;
  const now = sceneNow(accounts, account, snapshot);
  if (shortage.code === 'filling' && filling?.leader) return { ...now, from: filling.from };
  if (shortage.code !== 'pods-evicted' && shortage.code !== 'oom-killed') return now;
  const kind = shortage.code === 'oom-killed' ? 'oom-killed' : 'evicted';
  const incidents = recentIncidents(facts).filter(
    (each) => each.kind === kind && !each.isNotForMemory,
  );
  const nowMs = snapshot.observedAtMs ?? account.atMs;
  const atMs = 'agoMs' in shortage ? nowMs - (shortage.agoMs ?? 0) : (incidents[0]?.atMs ?? nowMs);
  const lost = incidents.filter((each) => atMs - (each.atMs ?? atMs) <= ONE_SHORTAGE_MS);
  return sceneOfEviction(accounts, { atMs, lost }, snapshot) ?? now;
}

/** The cache in the working set, if the node would not be nearly full without it. */
function cacheIn(
  snapshot: Snapshot,
  account: Account | null,
  room: Room | undefined,
): Share | undefined {
  if (!room) return undefined;
  const { availableBytes } = hostOf(snapshot);
  const { anonymousBytes = Number.NaN, tmpfsBytes = Number.NaN } = account ?? {};
  const usedBytes = room.usedShare * room.sizeBytes;
  const bytes =
    availableBytes === undefined
      ? (account ? usedIn(account) : 0) - anonymousBytes - tmpfsBytes
      : usedBytes - (room.sizeBytes - availableBytes);
  return bytes >= BLAME.usualCacheShare * room.sizeBytes && !room.isOfPods
    ? { part: null, kind: 'cache', name: null, bytes }
    : undefined;
}

/** Pods rise and fall every day, and would have had the room but for a large leak. */
function orLeak(
  blamed: Share | undefined,
  { shares }: Scene,
  components: readonly Diagnosis[],
  room: Room | undefined,
): Share | undefined {
  const isLargeLeak = (share: Share): boolean =>
    share.bytes >= BLAME.largeLeakShare * (room?.sizeBytes ?? Infinity) &&
    components.some(({ leak, component }) => leak && isCauseOf(share, component));
  return (blamed?.kind === 'workloads' && shares.find(isLargeLeak)) || blamed;
}

/** Files may tell of the host or of an eviction, and have no account. */
function ofHostAlone(
  facts: NodeFacts,
  found: readonly NodeProblem[],
): ReturnType<typeof shortageOf> {
  const { snapshot } = facts;
  const host = hostOf(snapshot);
  const shares = sharesOfHost(host);
  const leader = leaderOf(shares.map((share) => ({ share, score: share.bytes })))?.share;
  const giantBytes = host.totalBytes ? BLAME.giantShare * host.totalBytes : BLAME.giantBytes;
  const giant = leader && leader.bytes >= giantBytes ? leader : undefined;
  // A process from a plain `ps` may well be a pod's, and on a small machine any daemon has a large share.
  const isOfHost = giant && !isOfPods(giant) && giant.kind !== 'unaccounted';
  const isNews = isOfHost && giant.bytes >= GIB && !shortageAmong(found);
  const problems = isNews ? [...found, { code: 'large-holder', severity: 'low' } as const] : found;
  const shortage = shortageAmong(problems);
  if (!shortage) return { problems, cause: null, holders: null };
  const cause =
    (shortage.code === 'nearly-full' && cacheIn(snapshot, null, fullestRoom(snapshot, null))) ||
    giant;
  return {
    problems,
    cause: causeFrom(cause, undefined),
    holders: holdersIn({ shares, from: undefined }),
  };
}

function causeFrom(share: Share | undefined, from: Account | undefined): NodeCause | null {
  if (!share) return null;
  const { part, startMs: _, ...cause } = share;
  return from && part ? { ...cause, changeBytes: share.bytes - sizeIn(from, share) } : cause;
}

function holdersIn({
  shares,
  from: start,
  account,
}: Pick<Scene, 'shares' | 'from'> & Partial<Scene>): NodeReport['holders'] {
  const from = start === account ? undefined : start;
  const all = shares.flatMap((share) => causeFrom(share, from) ?? []);
  const pods = all.filter(({ kind }) => kind === 'pod');
  const rows = all
    .map(({ kind, name, bytes, changeBytes }) => {
      if (kind !== 'workloads') return { kind, name, bytes, changeBytes };
      const rest = changeBytes && changeBytes - sum(pods.map((pod) => pod.changeBytes ?? 0));
      return {
        kind,
        name: null,
        bytes: bytes - sum(pods.map((pod) => pod.bytes)),
        changeBytes: rest,
      };
    })
    .filter(({ bytes }) => bytes > 0)
    .sort((a, b) => b.bytes - a.bytes);
  const changeSeconds = from && account ? Math.round((account.atMs - from.atMs) / SECOND_MS) : null;
  return rows.length === 0 ? null : { rows: rows.slice(0, MAX_ROWS), changeSeconds };
}
