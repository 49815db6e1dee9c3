// A month of leaking nodes under one standing approval. The ledger, the reconciler and the keeper
// are the bot's own. The nodes, their verdicts and the clock are simulated.
import { pathToFileURL } from 'node:url';
import { totalsOf } from '../../src/core/node/outlook.ts';
import { DAY_MS, GIB, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../src/core/node/units.ts';
import { outlooksOf } from '../../src/features/nodes/rules/outlooks.ts';
import { Approvals } from '../../src/features/restarts/approvals.ts';
import { Drafts } from '../../src/features/restarts/drafts.ts';
import type { RestartCluster } from '../../src/features/restarts/kube/restart-cluster.ts';
import { LedgerStore } from '../../src/features/restarts/ledger-store.ts';
import { Reconciler } from '../../src/features/restarts/reconciler.ts';
import { relayNotices } from '../../src/features/restarts/restart-jobs.ts';
import { planUntil } from '../../src/features/restarts/rules/standing/plan.ts';
import { openSpans, type Span } from '../../src/features/restarts/rules/windows.ts';
import { StandingKeeper } from '../../src/features/restarts/standing/standing-keeper.ts';
import type { Witness } from '../../src/features/restarts/witness.ts';
import { readSettings } from '../../src/platform/config/read-settings.ts';
import { CLUSTER_SETTINGS } from '../../src/platform/config/settings.ts';
import { MemoryTable } from '../../src/platform/store/memory-tables.ts';
import { SILENT_LOG } from '../../src/platform/system/log.ts';
import { seededRandom } from './random.ts';
import { rssOf, type SimulatedLeak, standingWish, verdictOn } from './simulated-leak.ts';

/** A Monday, as the first window opens. */
const START_MS = Date.UTC(2027, 0, 4, 9);
const END_MS = START_MS + 30 * DAY_MS;
const REVIEW_MS = 15 * MINUTE_MS;
const BUSY_STEP_MS = 2 * SECOND_MS;

const POLICY = readSettings(CLUSTER_SETTINGS, {
  RESTART_APPROVERS: 'U001',
  RESTART_STANDING_MAX: '30d',
  RESTART_WINDOWS: 'mon-fri 09:00-17:00',
  RESTART_CONCURRENCY: '10',
  ROLLOUT_CONCURRENCY: '10',
});

export interface Fleet {
  readonly nodes: number;
  /** How long a fresh kubelet takes to bring evictions, spread evenly on a logarithmic scale. */
  readonly cycleDays: readonly [least: number, most: number];
}

export interface Month {
  /** Kubelets that reached their node's eviction threshold. */
  readonly evictions: number;
  readonly restarts: number;
  /** With perfect knowledge, no limit on restarts at once, and each in the last minute of its last window. */
  readonly fewest: number;
  /** What `plan` said on the first day. */
  readonly planned: number;
  /** Posts that name a person. */
  readonly notifications: number;
  readonly mostRestartsInLedger: number;
}

export async function simulateMonth(fleet: Fleet): Promise<Month> {
  const source = seededRandom(1);
  const random = (): number => source.between(0, 1);
  const misjudged = (): number => 0.9 + 0.2 * random();
  const leaks = new Map(
    leaksOf(fleet, random).map((leak) => [leak.node, { ...leak, misjudged: misjudged() }]),
  );
  const month = { evictions: 0, restarts: 0, notifications: 0, mostRestartsInLedger: 0 };
  const fewest = [...leaks.values()].reduce((sum, leak) => sum + fewestFor(leak), 0);
  let nowMs = START_MS;
  const clock = { nowMs: () => nowMs, sleep: () => Promise.resolve() };
  const leakOf = (node: string): SimulatedLeak => leaks.get(node)!;
  const hasEvicted = ({ startMs, cycleMs }: SimulatedLeak): boolean => startMs + cycleMs < nowMs;
  const cluster = simulatedCluster(leakOf, clock.nowMs, (node) => {
    month.evictions += Number(hasEvicted(leakOf(node)));
    month.restarts++;
    leaks.set(node, { ...leakOf(node), startMs: nowMs, misjudged: misjudged() });
  });

  const ledgers = new LedgerStore(new MemoryTable(), 'month', POLICY, clock);
  // The store never fails here, so the ledger needs no Lease to vouch for it.
  const witness = { confirm: () => ledgers.read(), afterStop: () => Promise.resolve() } as Witness;
  const parts = {
    ledgers,
    witness,
    backlogs: new MemoryTable(),
    cluster,
    clock,
    log: SILENT_LOG,
    stillApproves: () => Promise.resolve(true),
  };
  const drafts = new Drafts(new MemoryTable(), 'month');
  const approvals = new Approvals({ ...parts, drafts, onChange: () => undefined });
  const tracked = () => [...leaks.values()].map((leak) => verdictOn(leak, nowMs).tracked);
  const keeper = new StandingKeeper({
    ...parts,
    approvals,
    nodesIn: () => Promise.resolve(tracked()),
    check: (node) => Promise.resolve(verdictOn(leakOf(node), nowMs)),
    reviewEveryMs: REVIEW_MS,
  });
  const reconciler = new Reconciler({
    ...parts,
    askForBlockers: () => Promise.resolve(null),
    saveProfiles: () => Promise.resolve(),
    measureAfter: () => Promise.resolve(undefined),
  });

  const outlooks = tracked().flatMap((node) => outlooksOf(node, nowMs));
  const plan = totalsOf(planUntil(await ledgers.read(), outlooks, END_MS));
  const { id } = await approvals.askForCause(standingWish(fleet.nodes, END_MS), 'U001');
  await approvals.approve(id, { by: 'U001' });

  while (nowMs < END_MS) {
    await keeper.run();
    const isBusy = await reconciler.pass();
    await relayNotices(
      ledgers,
      async ({ kind }) => (month.notifications += Number(kind !== 'expiring')),
    );
    await ledgers.change(({ state }) => {
      state.outbox = [];
      month.mostRestartsInLedger = Math.max(month.mostRestartsInLedger, state.restarts.length);
    });
    nowMs += isBusy ? BUSY_STEP_MS : REVIEW_MS - (nowMs % REVIEW_MS);
  }
  month.evictions += [...leaks.values()].filter(hasEvicted).length;
  return { ...month, fewest, planned: plan.restarts };
}

/** Each is somewhere in its cycle, with half a day left at least. */
function leaksOf({ nodes, cycleDays: [least, most] }: Fleet, random: () => number) {
  return Array.from({ length: nodes }, (_, index) => {
    const cycleMs = least * (most / least) ** random() * DAY_MS;
    const roomBytes = (0.5 + 3.5 * random()) * GIB;
    const startMs = Math.round(START_MS - random() * (cycleMs - 12 * HOUR_MS));
    return {
      node: `node-${index}`,
      uid: '',
      startMs,
      cycleMs,
      bytesPerDay: (roomBytes / cycleMs) * DAY_MS,
    };
  });
}

const WINDOWS: Span[] = [];
for (const span of openSpans(POLICY, START_MS)) {
  if (span.fromMs >= END_MS) break;
  WINDOWS.push(span);
}

function fewestFor({ startMs, cycleMs }: SimulatedLeak): number {
  let restarts = 0;
  for (let evictionMs = startMs + cycleMs; evictionMs < END_MS; restarts++) {
    const last = WINDOWS.findLast(({ fromMs }) => fromMs <= evictionMs)!;
    const nextMs = Math.min(evictionMs, last.toMs) + cycleMs;
    if (nextMs <= evictionMs) throw new Error('no schedule gets this leak through a weekend');
    evictionMs = nextMs;
  }
  return restarts;
}

function simulatedCluster(
  leakOf: (node: string) => SimulatedLeak,
  nowMs: () => number,
  restart: (node: string) => void,
): RestartCluster {
  const readingOf = (node: string) => ({
    atMs: nowMs(),
    processStartMs: leakOf(node).startMs,
    rssBytes: rssOf(leakOf(node), nowMs()),
  });
  const unused = () => Promise.reject(new Error('not simulated'));
  return {
    lagMs: 0,
    preflight: async (node) => {
      const { processStartMs, rssBytes } = readingOf(node);
      return {
        kubelet: { node, uid: '', processStartMs },
        rssBytes,
        readyPods: [],
        doomed: [],
        warnings: [],
      };
    },
    createPod: async ({ nodeName }) => restart(nodeName),
    observe: async ({ node }) => ({
      node: 'ready',
      reading: readingOf(node),
      pod: { kind: 'ran' },
      leaseRenewedAtMs: nowMs(),
      workloads: new Map(),
    }),
    takeProfiles: async () => null,
    deletePod: async () => undefined,
    listPods: async () => [],
    hasRestarted: async () => false,
    recordEvent: unused,
    screen: unused,
    isSelected: unused,
    runtimeDown: unused,
  };
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? '').href) {
  const rows: Record<string, Month & { ratio: string }> = {};
  for (const cycleDays of [
    [5, 40],
    [4, 7],
  ] as const) {
    const month = await simulateMonth({ nodes: 2000, cycleDays });
    rows[`${cycleDays.join(' to ')} days`] = {
      ...month,
      ratio: (month.restarts / month.fewest).toFixed(2),
    };
  }
  console.table(rows);
}
