import { nameOfCause } from '../../../core/node/cause.ts';
import { type Plan, totalsOf } from '../../../core/node/outlook.ts';
import { badCommand, ProblemError } from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { DAY_MS, truncate } from '../../../core/node/units.ts';
import { type Deadline, readDeadline } from '../../../core/time/deadline.ts';
import { plainTitleOf } from '../../../core/words/summary.ts';
import type { Actor, Person } from '../../../platform/access/actor.ts';
import { hasApprovers } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { type Doubts, doubtsOf, leakingOn } from '../../nodes/index.ts';
import { hazardsAmong } from '../offers.ts';
import type { RestartsParts } from '../parts.ts';
import { exclusionsOf, isOver } from '../rules/approval.ts';
import { STANDING_CLOSED } from '../rules/decisions.ts';
import type { Ledger } from '../rules/ledger.ts';
import type { StandingReport } from '../rules/report.ts';
import { MAX_ENTRIES_SHOWN, planUntil } from '../rules/standing/plan.ts';
import { standingRefusal, type StandingWish } from '../rules/standing/standing-approval.ts';
import { someInCode } from '../rules/text.ts';
import { type PlanBasis, planBasisOf } from './plan-basis.ts';

/** Which nodes a command is about. Null is all that the person may see. */
export interface Reach {
  readonly cluster: string | null;
  readonly selector: string | null;
}

export interface ClusterPlan extends Pick<PlanBasis, 'problem' | 'holdup'> {
  readonly cluster: string;
  readonly selector: string | null;
  readonly plan: Plan;
  readonly nodes: number;
  /** Those that may not last, though no forecast of a leak says so. */
  readonly doubts: Doubts;
  /** The causes that a standing approval covers in full. Null where those are off. */
  readonly covered: readonly string[] | null;
}

export interface AskedStanding {
  readonly report: StandingReport;
  /** In full. The report has its first entries. */
  readonly plan: Plan;
}

/** For the button after a restart, which names no date. */
const USUAL_LENGTH_MS = 30 * DAY_MS;

/** Unlike a cordon or a node that is not Ready, these will not pass while an approval stands. */
const LASTING_GATES = new Set(['hazard', 'platform-manual', 'platform-unit']);

/** The use cases for living with a leak: plans, and standing approvals. */
export class StandingService {
  readonly #parts: RestartsParts;

  constructor(parts: RestartsParts) {
    this.#parts = parts;
  }

  plan(person: Person, reach: Reach, deadline: Deadline): Promise<ClusterPlan[]> {
    const planFor = async (cluster: Cluster): Promise<ClusterPlan> => {
      const { nowMs } = await this.#parts.approvalsOf(cluster).ledger();
      const untilMs = readDeadline(deadline, cluster.config.RESTART_TIMEZONE, nowMs);
      const { selector } = reach;
      const basis = await planBasisOf(this.#parts, cluster, { selector, isUnattended: false });
      const { ledger, tracked, outlooks, problem, holdup } = basis;
      const covered = ledger.standingApprovals
        .filter((approval) => approval.state.kind === 'active' && approval.untilMs >= untilMs)
        .filter((approval) => approval.selector === null || approval.selector === selector)
        .map(({ cause }) => cause);
      return {
        cluster: cluster.name,
        selector,
        plan: planUntil(ledger, outlooks, untilMs),
        nodes: tracked.length,
        doubts: doubtsOf(tracked, outlooks),
        problem,
        holdup,
        covered: hasApprovers(cluster) && cluster.config.RESTART_STANDING_MAX > 0 ? covered : null,
      };
    };
    return Promise.all(this.#parts.access.clustersOf(person, reach.cluster).map(planFor));
  }

  /** Anyone may. Without a name, all. Returns those that it ended. */
  async end(person: Person, name: string | null, reach: Reach): Promise<StandingReport[]> {
    const meant = (await this.list(person, reach.cluster)).filter(
      ({ cause, selector }) =>
        [null, nameOfCause(cause)].includes(name) && [null, selector].includes(reach.selector),
    );
    if (meant.length === 0)
      throw badCommand(
        'No such standing approval stands, so none was ended.',
        STANDING_CLOSED.next,
      );
    await Promise.all(
      meant.map(({ cluster, id }) =>
        this.#parts.approvalsOf({ name: cluster }).callOff(id, person.userId),
      ),
    );
    return meant;
  }

  /** Those that are not over. */
  async list(actor: Actor, named: string | null = null): Promise<StandingReport[]> {
    const { access, approvalsOf } = this.#parts;
    const listIn = async (cluster: Cluster): Promise<StandingReport[]> =>
      (await approvalsOf(cluster).ledger()).standingApprovals.flatMap((approval) =>
        isOver(approval) ? [] : { ...approval, cluster: cluster.name },
      );
    return (await Promise.all(access.clustersOf(actor, named).map(listIn))).flat();
  }

  /** Anyone may ask. Each cluster that has the cause gets an approval of its own. */
  async ask(person: Person, wish: WishedCause): Promise<AskedStanding[]> {
    const { cluster: named, selector } = 'key' in wish ? { cluster: null, selector: null } : wish;
    const { access, approvalsOf } = this.#parts;
    const visible = access.clustersOf(person, named);
    const allowing = visible.filter(({ config }) => config.RESTART_STANDING_MAX > 0);
    const known = new Set<string>();
    const found = [];
    for (const cluster of allowing.length > 0 ? allowing : visible) {
      const ledger = await approvalsOf(cluster).ledger();
      const untilMs = untilMsOf(wish, ledger);
      const refusal = standingRefusal(ledger, untilMs);
      if (refusal && allowing.length === 0) throw new ProblemError(refusal);
      const basis = await planBasisOf(this.#parts, cluster, { selector, isUnattended: true });
      for (const { cause } of basis.outlooks) known.add(nameOfCause(cause));
      const outlooks = basis.outlooks.filter(({ cause }) =>
        'key' in wish ? keyOf(cluster.name, cause) === wish.key : nameOfCause(cause) === wish.name,
      );
      if (outlooks.length === 0) continue;
      if (refusal) throw new ProblemError(refusal);
      const isKnown = this.#parts.catalogue.some(({ id }) => id === outlooks[0]?.cause);
      if (isKnown && cluster.config.KUBELET_ACCESS !== 'proxy') throw new ProblemError(NO_PROOF);
      const wished = await this.#wishOf(cluster, { ...basis, outlooks }, selector, untilMs);
      found.push({ cluster, ...wished });
    }
    if (found.length === 0) throw noSuchCause(wish, [...known]);
    return Promise.all(
      found.map(async ({ cluster, wish, plan }) => ({
        report: await approvalsOf(cluster).askForCause(wish, person.userId),
        plan,
      })),
    );
  }

  async #wishOf(
    cluster: Cluster,
    { ledger, tracked, outlooks }: PlanBasis,
    selector: string | null,
    untilMs: number,
  ): Promise<{ wish: StandingWish; plan: Plan }> {
    const { catalogue, approvalsOf } = this.#parts;
    const { cause = '', component } = outlooks[0] ?? {};
    if (!component) {
      throw badCommand(
        'No restart that the bot may make helps against that leak.',
        'Check one of its nodes for what does.',
      );
    }
    const gate =
      outlooks.every((each) => LASTING_GATES.has(each.gate?.code ?? '')) && outlooks[0]?.gate;
    if (gate) {
      throw badCommand(
        `A standing approval could restart none of the nodes with that leak. ${gate.cause}`,
        gate.next,
      );
    }
    const leak = tracked.flatMap(leakingOn).find((each) => each.cause === cause)?.brief.leak;
    const title = leak
      ? plainTitleOf(leak.symptom)
      : (catalogue.find(({ id }) => id === cause)?.title ?? `the leak ${nameOfCause(cause)}`);
    const soonest = outlooks.toSorted(
      (a, b) => (a.evictionAtMs ?? Number.MAX_VALUE) - (b.evictionAtMs ?? Number.MAX_VALUE),
    );
    const names = soonest.map(({ node }) => node);
    const needPerson = await hazardsAmong(approvalsOf(cluster).cluster, names, component);
    const covered = outlooks.filter(({ node }) => !needPerson.some((each) => each.node === node));
    const plan = planUntil(ledger, covered, untilMs, { isStanding: true });
    const wish = {
      cause,
      title,
      component,
      selector,
      untilMs,
      nodes: covered.length,
      leftOut: exclusionsOf(needPerson),
      unforeseen: covered.filter(({ evictionAtMs }) => evictionAtMs === null).length,
      plan: {
        ...totalsOf(plan),
        length: plan.entries.length,
        entries: plan.entries.slice(0, MAX_ENTRIES_SHOWN),
      },
    };
    return { wish, plan };
  }
}

const NO_PROOF = {
  code: 'no-kubelet-access',
  cause:
    'A standing approval acts on a known leak only where a profile proves it, and without `nodes/proxy` there are none.',
  next: 'Restart its nodes by a click, from `/kubelet-check all`.',
};

/** As typed, or from a button, whose `key` is `keyOf` a cluster and a cause. */
export type WishedCause =
  | (Reach & { readonly name: string; readonly deadline: Deadline })
  | { readonly key: string };

function untilMsOf(wish: WishedCause, { nowMs, policy }: Ledger): number {
  if ('key' in wish) return nowMs + Math.min(USUAL_LENGTH_MS, policy.RESTART_STANDING_MAX);
  return readDeadline(wish.deadline, policy.RESTART_TIMEZONE, nowMs);
}

function noSuchCause(wish: WishedCause, known: readonly string[]): ProblemError {
  const what = 'key' in wish ? 'that leak' : `a leak named \`${truncate(wish.name, 80)}\``;
  return new ProblemError({
    code: 'cause-gone',
    cause: `No node here has ${what}, or is waiting for it to come back.`,
    next:
      known.length > 0
        ? `The leaks here: ${someInCode(known, 8)}.`
        : 'See the fleet as it is now with `/kubelet-check all`.',
  });
}
