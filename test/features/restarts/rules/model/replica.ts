import { type SimulatedLeak, verdictOn } from '../../../../../bench/eval/simulated-leak.ts';
import { DAY_MS } from '../../../../../src/core/node/units.ts';
import { Approvals } from '../../../../../src/features/restarts/approvals.ts';
import { Drafts } from '../../../../../src/features/restarts/drafts.ts';
import { LedgerStore } from '../../../../../src/features/restarts/ledger-store.ts';
import { Reconciler } from '../../../../../src/features/restarts/reconciler.ts';
import { relayAudit, relayNotices } from '../../../../../src/features/restarts/restart-jobs.ts';
import { isOver } from '../../../../../src/features/restarts/rules/approval.ts';
import type { LedgerState } from '../../../../../src/features/restarts/rules/ledger.ts';
import { StandingKeeper } from '../../../../../src/features/restarts/standing/standing-keeper.ts';
import { Witness } from '../../../../../src/features/restarts/witness.ts';
import type { Blockers } from '../../../../../src/platform/alertmanager/blockers.ts';
import type { RestartPolicy } from '../../../../../src/platform/config/types.ts';
import { SILENT_LOG } from '../../../../../src/platform/system/log.ts';
import { storageOn } from '../../../../support/stores.ts';
import type { Scheduler } from './scheduler.ts';
import type { World } from './world.ts';

function ignore() {}

/** One process of the bot in the model's world. Each of its jobs runs once at a time. */
export function replicaIn(
  world: World,
  time: Scheduler,
  policy: RestartPolicy,
  {
    isApprover = (_by: string) => true,
    blockers = (): Blockers | null => null,
    name = 'lab',
    storeOf = world,
  } = {},
) {
  const life = { alive: true };
  // Every call ends by itself here, so no wait needs to time out.
  const clock = { nowMs: () => time.nowMs + time.jumpMs, sleep: () => new Promise<void>(ignore) };
  const { tables, audit } = storageOn(storeOf.store(life));
  const ledgers = new LedgerStore(tables.ledgers, name, policy, clock);
  const installation = () => Promise.resolve('bot');
  const parts = {
    ledgers,
    witness: new Witness({ ledgers, leases: world.leases(life), installation, clock }),
    backlogs: tables.backlogs,
    drafts: new Drafts(tables.drafts, name),
    cluster: world.site(life),
    stillApproves: (by: string) => Promise.resolve(isApprover(by)),
    askForBlockers: () => Promise.resolve(blockers()),
    saveProfiles: () => Promise.resolve(),
    measureAfter: () => Promise.resolve(undefined),
    onChange: ignore,
    clock,
    log: SILENT_LOG,
  };
  const reconciler = new Reconciler(parts);
  const approvals = new Approvals(parts);
  // So fast a leak that every kubelet is due within a minute of its start.
  const verdictOf = (node: string) => {
    const rates = { bytesPerDay: 1e11, cycleMs: 3_600_000, misjudged: 1 };
    const { uid, startMs } = world.nodes.get(node)!;
    return verdictOn({ node, uid, startMs, ...rates } satisfies SimulatedLeak, clock.nowMs());
  };
  const keeper = new StandingKeeper({
    ...parts,
    approvals,
    nodesIn: () =>
      time.call(life, () => [...world.nodes.keys()].map((node) => verdictOf(node).tracked)),
    check: (node) => time.call(life, () => verdictOf(node)),
    reviewEveryMs: 10_000,
  });
  const tell = () => time.call(life, () => undefined);
  const busy = new Set<string>();
  const once = (job: string, work: () => Promise<unknown>) => {
    if (busy.has(job)) return;
    busy.add(job);
    void work()
      .then(ignore, ignore)
      .then(() => busy.delete(job));
  };
  return {
    ...parts,
    life,
    approvals,
    reconcile: () => once('reconcile', () => reconciler.pass()),
    keep: () => once('keep', () => keeper.run()),
    tell: () => once('tell', () => relayAudit({ ...parts, audit, onOutcome: ignore })),
    notify: () => once('notify', () => relayNotices(ledgers, tell)),
  };
}

/** Starts one of the moves at each turn, and lets some of what is under way go on. */
export async function playMoves(
  worlds: readonly World[],
  time: Scheduler,
  turns: number,
  moves: readonly [weight: number, move: () => Promise<unknown> | void][],
) {
  const total = moves.reduce((sum, [weight]) => sum + weight, 0);
  for (let turn = 0; turn < turns; turn++) {
    let roll = time.random() * total;
    void Promise.resolve(moves.find(([weight]) => (roll -= weight) < 0)![1]()).catch(ignore);
    for (let steps = time.pick(time.stepsPerTurn); steps > 0; steps--) await time.step();
    await time.advance(time.pick([0, 500, 3000, 9000]));
    for (const world of worlds) world.tick();
  }
}

export const leakingOn = (node: string, nowMs: number) =>
  verdictOn({ node, uid: '', startMs: 0, bytesPerDay: 1e9, cycleMs: DAY_MS, misjudged: 1 }, nowMs)
    .report;

/** Whether everything is over, and is only kept for its messages. */
export const isAtRest = ({ restarts, approvals }: LedgerState) =>
  approvals.every(isOver) &&
  restarts.every(({ state, launch }) => state.kind === 'done' && !launch);
