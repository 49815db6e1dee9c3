import pMap from 'p-map';
import { causeOf, type Leak } from '../../../core/node/diagnosis.ts';
import type { Outlook } from '../../../core/node/outlook.ts';
import { attempt, type Problem, ProblemError } from '../../../core/node/problem.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { formatBytes, MINUTE_MS } from '../../../core/node/units.ts';
import type { Log } from '../../../platform/system/log-port.ts';
import {
  type Assessment,
  isCauseFixed,
  outlooksFrom,
  outlooksOf,
  type TrackedNode,
} from '../../nodes/index.ts';
import { findingOn } from '../draft-request.ts';
import { quorumOf } from '../rules/decisions.ts';
import type { Grant } from '../rules/grant.ts';
import { Ledger } from '../rules/ledger.ts';
import { typicalRestartMs, widthOf } from '../rules/pace.ts';
import { emergencyAdvice } from '../rules/restart-command.ts';
import { cannotWait, isDueUnder, momentOf } from '../rules/standing/due.ts';
import { grantHoldup, roomOf, type Stuck } from '../rules/standing/granted-requests.ts';
import { isInForce } from '../rules/standing/grants.ts';
import { GrantBook } from './grant-book.ts';

export interface GrantKeeperParts {
  readonly book: GrantBook;
  /** What is known of the nodes that a selector picks, or of all. */
  readonly nodesIn: (selector: string | null) => Promise<TrackedNode[]>;
  /** Measures a node now, with its profiles. Null if it is gone. */
  readonly check: (node: string) => Promise<Pick<Assessment, 'report' | 'snapshot'> | null>;
  readonly stillApproves: (userId: string) => Promise<boolean>;
  /** How often verdicts change. */
  readonly reviewEveryMs: number;
  readonly log: Log;
}

/** What a replica remembers of a grant between runs. To lose it only costs a review. */
interface Agenda {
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
export class GrantKeeper {
  readonly #parts: GrantKeeperParts;
  readonly #agendas = new Map<string, Agenda>();

  constructor(parts: GrantKeeperParts) {
    this.#parts = parts;
  }

  async run(signal?: AbortSignal): Promise<void> {
    const { book, log } = this.#parts;
    const ledger = await book.ledger();
    const active = ledger.state.grants.filter((grant) => isInForce(ledger, grant));
    for (const id of this.#agendas.keys()) {
      if (!active.some((grant) => grant.id === id)) this.#agendas.delete(id);
    }
    for (const grant of active) {
      await this.#keep(grant, ledger, signal).catch((err: unknown) =>
        log.warn({ err, grantId: grant.id }, 'a standing approval will be looked at again'),
      );
    }
  }

  async #keep(grant: Grant, ledger: Ledger, signal?: AbortSignal): Promise<void> {
    const { book, reviewEveryMs } = this.#parts;
    const { nowMs } = ledger;
    const agenda: Agenda = this.#agendas.get(grant.id) ?? {
      reviewedAtMs: -Infinity,
      due: [],
      tried: new Map(),
    };
    this.#agendas.set(grant.id, agenda);
    const isReviewed = Math.abs(nowMs - agenda.reviewedAtMs) >= reviewEveryMs;
    if (isReviewed) {
      // Set first, so that a cluster that does not answer is not asked at every run.
      agenda.reviewedAtMs = nowMs;
      agenda.due = await this.#review(grant, ledger);
      const names = new Set(agenda.due.map(({ node }) => node));
      for (const node of agenda.tried.keys()) if (!names.has(node)) agenda.tried.delete(node);
    }
    const hasTried = !grantHoldup(ledger) && (await this.#fill(grant, agenda, ledger, signal));
    const stuck = isReviewed || hasTried ? stuckOf(agenda, grant, ledger) : [];
    if (stuck.length > 0) await book.askForPerson(grant.id, stuck);
  }

  /** Tries the due nodes in turn until the grant has no more room. Returns whether it tried any. */
  async #fill(
    grant: Grant,
    { due, tried }: Agenda,
    ledger: Ledger,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const tryOne = async ({ node }: Outlook): Promise<boolean> => {
      const result = await attempt(this.#restartIfDue(grant, node, ledger));
      const wasQueued = result.ok && result.value;
      const again = wasQueued && tried.get(node)?.wasQueued ? DID_NOT_RUN : null;
      tried.set(node, {
        atMs: ledger.nowMs,
        wasQueued,
        problem: result.ok ? again : result.problem,
      });
      return wasQueued;
    };
    const next = due
      .filter(({ node }) => !isRecent(tried.get(node), ledger))
      .slice(0, MAX_TRIES_PER_RUN);
    const count = next.length;
    for (let room = roomOf(ledger, grant); room > 0 && next.length > 0 && !signal?.aborted;) {
      const queued = await pMap(next.splice(0, room), tryOne, { concurrency: CHECKED_AT_ONCE });
      room -= queued.filter(Boolean).length;
    }
    return next.length < count;
  }

  /** Ends the grant if its ground is gone. Otherwise returns what the last verdicts say is due. */
  async #review(grant: Grant, ledger: Ledger): Promise<Outlook[]> {
    const { book, nodesIn, stillApproves } = this.#parts;
    const people = grant.approvals.map(({ by }) => by);
    // If that cannot be told now, the reconciler still asks before each launch.
    const standing = await Promise.all(people.map((by) => stillApproves(by).catch(() => true)));
    const removed = people.filter((_, index) => !standing[index]);
    if (people.length - removed.length < quorumOf(ledger)) {
      await book.recount(grant.id, removed);
      return [];
    }
    const nodes = await nodesIn(grant.selector);
    const outlooks = nodes
      .filter(({ contact }) => contact !== 'in-transit')
      .flatMap((node) => outlooksOf(node, ledger.nowMs))
      .filter(({ cause }) => cause === grant.cause);
    if (outlooks.length === 0 && isCauseFixed(nodes, grant.cause)) {
      await book.end(grant.id, 'The fix is verified on every node that it covered.', null);
    }
    if (outlooks.length !== grant.nodes) await book.noteNodes(grant.id, outlooks.length);
    const moment = momentOf(ledger);
    return outlooks
      .filter((outlook) => isDueUnder(grant, outlook, moment) || outlook.isCritical)
      .sort((a, b) => troubleAtMs(a, ledger) - troubleAtMs(b, ledger));
  }

  /** Whether it queued a restart. Throws the reason where the node may need one and cannot have it. */
  async #restartIfDue(grant: Grant, node: string, ledger: Ledger): Promise<boolean> {
    const open = ledger.openRequest({ node, component: grant.component });
    if (open && open.state.kind !== 'pending') return false;
    const checked = await this.#parts.check(node);
    if (!checked) return false;
    const { report, snapshot } = checked;
    const leak = findingOn(report, grant.component)?.leak;
    if (!isFresh(snapshot, grant, leak)) throw new ProblemError(NO_EVIDENCE);
    if (!leak || causeOf(leak) !== grant.cause) return false;
    const outlook = outlooksFrom(
      report,
      snapshot.reading?.processStartMs ?? null,
      ledger.nowMs,
    ).find(({ cause }) => cause === grant.cause);
    if (outlook && isDueUnder(grant, outlook, momentOf(ledger))) {
      return this.#parts.book.restart(grant, report);
    }
    if (!outlook?.isCritical) return false;
    throw new ProblemError({
      code: 'frees-little',
      cause: `A restart would free only about ${formatBytes(outlook.heldBytes)}.`,
      next: 'Check the node for what else holds its memory.',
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
function isFresh(snapshot: Snapshot, { component }: Grant, leak: Leak | null | undefined): boolean {
  if (!snapshot.reading || leak?.unproven) return false;
  if (component === 'runtime') return snapshot.memory !== null;
  return !leak?.profile || snapshot[leak.profile === 'heap' ? 'heap' : 'goroutines'] !== null;
}

/** The due nodes that need a person: a hazard at once, and anything else when it cannot wait. */
function stuckOf({ due, tried }: Agenda, grant: Grant, ledger: Ledger): Stuck[] {
  const { policy, nowMs, opensAtMs } = ledger;
  const moment = momentOf(ledger);
  const holdup = grantHoldup(ledger);
  const eachMs = typicalRestartMs(policy) / widthOf(policy, grant.nodes);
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
      next: emergencyAdvice(ledger.state.cluster, { node, component: grant.component }),
    };
    return isLate ? { node, problem: tooLate, isUrgent } : [];
  });
}
