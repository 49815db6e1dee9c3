import pMap from 'p-map';
import { causeOf } from '../../../core/node/cause.ts';
import type { Leak } from '../../../core/node/diagnosis.ts';
import type { Outlook } from '../../../core/node/outlook.ts';
import { attempt, type Problem, ProblemError } from '../../../core/node/problem.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { formatBytes, MINUTE_MS } from '../../../core/node/units.ts';
import type { Log } from '../../../platform/system/log.ts';
import {
  type Assessment,
  isCauseFixed,
  outlooksFrom,
  outlooksOf,
  type TrackedNode,
} from '../../nodes/index.ts';
import type { Approvals } from '../approvals.ts';
import { runPreflight, newId, type Wish } from '../preflight.ts';
import type { StandingApproval } from '../rules/approval.ts';
import { APPROVAL_VOID, endAloud, endApproval } from '../rules/endings.ts';
import { hazard, hazardBeyond } from '../rules/hazards.ts';
import type { Ledger } from '../rules/ledger.ts';
import { roomOf } from '../rules/making.ts';
import { typicalRestartMs, widthOf } from '../rules/pace.ts';
import { emergencyAdvice } from '../rules/restart-command.ts';
import { findingOn } from '../rules/shown-diagnosis.ts';
import { cannotWait, isDueUnder, momentOf } from '../rules/standing/due.ts';
import { isInForce, restartDue, standingHoldup } from '../rules/standing/standing-approval.ts';
import { askForPerson, type Stuck } from '../rules/standing/stuck.ts';

export interface StandingKeeperParts {
  readonly approvals: Approvals;
  /** What is known of the nodes that a selector picks, or of all. */
  readonly nodesIn: (selector: string | null) => Promise<TrackedNode[]>;
  /** Measures a node now, with its profiles. Null if it is gone. */
  readonly check: (node: string) => Promise<Pick<Assessment, 'report' | 'snapshot'> | null>;
  readonly stillApproves: (userId: string) => Promise<boolean>;
  /** How often verdicts change. */
  readonly reviewEveryMs: number;
  readonly log: Log;
}

/** What a replica remembers of an approval between runs. To lose it only costs a review. */
interface Worklist {
  reviewedAtMs: number;
  /** The most urgent first. */
  due: Outlook[];
  readonly tried: Map<string, Try>;
}

interface Try {
  readonly atMs: number;
  readonly wasQueued: boolean;
  readonly problem: Problem | null;
}

const RETRY_MS = 15 * MINUTE_MS;
const CHECKED_AT_ONCE = 4;
/** So that a run ends soon, however many nodes turn out not to be restartable. */
const MAX_TRIES_PER_RUN = 60;

const NO_EVIDENCE: Problem = {
  code: 'no-fresh-evidence',
  cause: 'The node itself does not prove that leak now: it did not answer, or gave no profile.',
  next: 'Check it.',
};

const DID_NOT_RUN: Problem = {
  code: 'did-not-run',
  cause: 'Its restart was queued, and did not run.',
  next: '`/kubelet-check history` says why.',
};

/** Acts on one cluster's standing approvals: finds what is due, proves it afresh, and queues it. */
export class StandingKeeper {
  readonly #parts: StandingKeeperParts;
  readonly #worklists = new Map<string, Worklist>();

  constructor(parts: StandingKeeperParts) {
    this.#parts = parts;
  }

  async run(signal?: AbortSignal): Promise<void> {
    const { approvals, log } = this.#parts;
    const ledger = await approvals.ledger();
    const active = ledger.standingApprovals.filter((approval) => isInForce(ledger, approval));
    for (const id of this.#worklists.keys()) {
      if (!active.some((approval) => approval.id === id)) this.#worklists.delete(id);
    }
    for (const approval of active) {
      await this.#keep(approval, ledger, signal).catch((err: unknown) =>
        log.warn({ err, approvalId: approval.id }, 'a standing approval will be looked at again'),
      );
    }
  }

  async #keep(approval: StandingApproval, ledger: Ledger, signal?: AbortSignal): Promise<void> {
    const { reviewEveryMs } = this.#parts;
    const { nowMs } = ledger;
    const worklist: Worklist = this.#worklists.get(approval.id) ?? {
      reviewedAtMs: -Infinity,
      due: [],
      tried: new Map(),
    };
    this.#worklists.set(approval.id, worklist);
    const isReviewed = Math.abs(nowMs - worklist.reviewedAtMs) >= reviewEveryMs;
    if (isReviewed) {
      // Set first, so that a cluster that does not answer is not asked at every run.
      worklist.reviewedAtMs = nowMs;
      worklist.due = await this.#review(approval, ledger);
      const names = new Set(worklist.due.map(({ node }) => node));
      for (const node of worklist.tried.keys()) if (!names.has(node)) worklist.tried.delete(node);
    }
    const hasTried =
      !standingHoldup(ledger) && (await this.#fill(approval, worklist, ledger, signal));
    const stuck = isReviewed || hasTried ? stuckOf(worklist, approval, ledger) : [];
    if (stuck.length > 0)
      await this.#edit(approval, (now, current) => askForPerson(now, current, stuck));
  }

  /** Tries the due nodes in turn until the approval has no more room. Returns whether it tried any. */
  async #fill(
    approval: StandingApproval,
    { due, tried }: Worklist,
    ledger: Ledger,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const tryOne = async ({ node }: Outlook): Promise<boolean> => {
      const result = await attempt(this.#restartIfDue(approval, node, ledger));
      const wasQueued = result.ok && result.value;
      const again = wasQueued && tried.get(node)?.wasQueued ? DID_NOT_RUN : null;
      const problem = result.ok ? again : result.problem;
      tried.set(node, { atMs: ledger.nowMs, wasQueued, problem });
      return wasQueued;
    };
    const next = due
      .filter(({ node }) => !isRecent(tried.get(node), ledger))
      .slice(0, MAX_TRIES_PER_RUN);
    const count = next.length;
    for (let room = roomOf(ledger, approval); room > 0 && next.length > 0 && !signal?.aborted;) {
      const queued = await pMap(next.splice(0, room), tryOne, { concurrency: CHECKED_AT_ONCE });
      room -= queued.filter(Boolean).length;
    }
    return next.length < count;
  }

  /** Ends the approval if its ground is gone. Otherwise returns what the last verdicts say is due. */
  async #review(approval: StandingApproval, ledger: Ledger): Promise<Outlook[]> {
    const { nodesIn, stillApproves } = this.#parts;
    const people = approval.consents.map(({ by }) => by);
    // If that cannot be told now, the reconciler still asks before each launch.
    const standing = await Promise.all(people.map((by) => stillApproves(by).catch(() => true)));
    if (standing.filter(Boolean).length < ledger.quorum) {
      await this.#edit(approval, (now, current) => endAloud(now, current, APPROVAL_VOID.cause));
      return [];
    }
    const nodes = await nodesIn(approval.selector);
    const outlooks = nodes
      .filter(({ contact }) => contact !== 'in-transit')
      .flatMap((node) => outlooksOf(node, ledger.nowMs))
      .filter(({ cause }) => cause === approval.cause);
    if (outlooks.length === 0 && isCauseFixed(nodes, approval.cause)) {
      const reason = 'The fix is verified on every node that it covered.';
      await this.#edit(approval, (now, current) => endApproval(now, current, reason));
    }
    // `ROLLOUT_CONCURRENCY` can be a share of these, and a leak spreads.
    if (outlooks.length !== approval.tally.nodes)
      await this.#edit(approval, (_, { tally }) => (tally.nodes = outlooks.length));
    const moment = momentOf(ledger);
    return outlooks
      .filter((outlook) => isDueUnder(approval, outlook, moment) || outlook.isCritical)
      .sort((a, b) => troubleAtMs(a, ledger) - troubleAtMs(b, ledger));
  }

  /** Whether it queued a restart. Throws the reason where the node may need one and cannot have it. */
  async #restartIfDue(approval: StandingApproval, node: string, ledger: Ledger): Promise<boolean> {
    if (ledger.openRestart({ node, component: approval.component })) return false;
    const checked = await this.#parts.check(node);
    if (!checked) return false;
    const { report, snapshot } = checked;
    const leak = findingOn(report, approval.component)?.leak;
    if (!isFresh(snapshot, approval, leak)) throw new ProblemError(NO_EVIDENCE);
    if (!leak || causeOf(leak) !== approval.cause) return false;
    const outlooks = outlooksFrom(report, snapshot.reading?.processStartMs ?? null, ledger.nowMs);
    const outlook = outlooks.find(({ cause }) => cause === approval.cause);
    if (outlook && isDueUnder(approval, outlook, momentOf(ledger))) {
      return this.#restart(approval, { node, component: approval.component, report });
    }
    if (!outlook?.isCritical) return false;
    throw new ProblemError({
      code: 'frees-little',
      cause: `A restart would free only about ${formatBytes(outlook.heldBytes)}.`,
      next: 'Check the node for what else holds its memory.',
    });
  }

  /** Runs the gates and the pre-flight, and queues the restart if there is room. Throws a refusal. */
  async #restart(approval: StandingApproval, wish: Wish): Promise<boolean> {
    const { approvals } = this.#parts;
    const shown = await runPreflight(approvals.cluster, await approvals.ledger(), wish, 'request');
    const found = hazardBeyond(shown);
    if (found) throw new ProblemError(hazard(found.cause));
    const id = newId();
    return !!(await this.#edit(approval, (now, current) => restartDue(now, current, shown, id)));
  }

  /** Does nothing unless it is still active. */
  #edit<R>(
    { id }: StandingApproval,
    edit: (ledger: Ledger, current: StandingApproval) => R,
  ): Promise<R | undefined> {
    return this.#parts.approvals.change((ledger) => {
      const current = ledger.standingApprovals.find((each) => each.id === id);
      return current?.state.kind === 'active' ? edit(ledger, current) : undefined;
    });
  }
}

function isRecent(last: Try | undefined, { nowMs }: Ledger): boolean {
  return !!last && Math.abs(nowMs - last.atMs) < RETRY_MS;
}

function troubleAtMs({ evictionAtMs, isCritical }: Outlook, { nowMs }: Ledger): number {
  return evictionAtMs ?? (isCritical ? nowMs : Infinity);
}

/** A verdict can rest on other nodes, on a version or on an earlier look. That is not enough here. */
function isFresh(
  snapshot: Snapshot,
  { component }: StandingApproval,
  leak: Leak | null | undefined,
): boolean {
  if (!snapshot.reading || leak?.unproven) return false;
  if (component === 'runtime') return snapshot.memory !== null;
  return !leak?.profile || snapshot[leak.profile === 'heap' ? 'heap' : 'goroutines'] !== null;
}

/** The due nodes that need a person: a hazard at once, and anything else when it cannot wait. */
function stuckOf({ due, tried }: Worklist, approval: StandingApproval, ledger: Ledger): Stuck[] {
  const { policy, nowMs, opensAtMs } = ledger;
  const moment = momentOf(ledger);
  const holdup = standingHoldup(ledger);
  const eachMs = typicalRestartMs(policy) / widthOf(policy, approval.tally.nodes);
  return due.flatMap((outlook, turn) => {
    const { node } = outlook;
    const last = tried.get(node);
    const isUrgent = cannotWait(outlook, moment);
    if (last?.problem?.code === 'hazard') return { node, problem: last.problem, isUrgent };
    if (isRecent(last, ledger) && !last?.problem) return [];
    const problem = holdup?.code === 'outside-window' ? last?.problem : (holdup ?? last?.problem);
    if (problem && isUrgent) return { node, problem, isUrgent };
    const isLate =
      opensAtMs + turn * eachMs > Math.max(troubleAtMs(outlook, ledger), nowMs + RETRY_MS);
    const tooLate = {
      code: 'too-late',
      cause: 'Its evictions could start before a maintenance window gives it its turn.',
      next: emergencyAdvice(ledger.state.cluster, { node, component: approval.component }),
    };
    return isLate ? { node, problem: tooLate, isUrgent } : [];
  });
}
