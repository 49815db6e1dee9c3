import type { Catalogue } from '../../../core/diagnosis/catalogue.ts';
import { type Plan, totalsOf } from '../../../core/node/outlook.ts';
import { attempt, badCommand, ProblemError } from '../../../core/node/problem.ts';
import { nameOfCause } from '../../../core/node/snooze-name.ts';
import { keyOf } from '../../../core/node/target.ts';
import { DAY_MS, someOf, truncate } from '../../../core/node/units.ts';
import { type Deadline, readDeadline } from '../../../core/time/deadline.ts';
import { plainTitleOf } from '../../../core/words/summary.ts';
import { Access } from '../../../platform/access/access.ts';
import type { Actor, Person } from '../../../platform/access/actor.ts';
import { hasApprovers } from '../../../platform/access/clusters.ts';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import { type Doubts, doubtsOf, leakingOn } from '../../nodes/index.ts';
import { requireApprover } from '../require-approver.ts';
import type { RequestsOf } from '../restart-requests.ts';
import type { Press } from '../restart-service.ts';
import type { GrantReport, GrantScope } from '../rules/grant.ts';
import type { MessageRef } from '../rules/restart-request.ts';
import { GRANT_CLOSED, standingRefusal } from '../rules/standing/grants.ts';
import { planUntil } from '../rules/standing/plan.ts';
import { type Survey, surveyLeaks, type SurveyParts } from './survey-leaks.ts';

export interface StandingParts extends SurveyParts {
  readonly access: Access;
  readonly catalogue: Catalogue;
  readonly requestsOf: RequestsOf;
}

/** Which nodes a command is about. Null is all that the person may see. */
export interface Reach {
  readonly cluster: string | null;
  readonly selector: string | null;
}

export interface ClusterPlan extends Pick<Survey, 'problem' | 'holdup'> {
  readonly cluster: string;
  readonly selector: string | null;
  readonly plan: Plan;
  readonly nodes: number;
  /** Those that may not last, though no forecast of a leak says so. */
  readonly doubts: Doubts;
  /** The causes that a standing approval covers in full. Null where those are off. */
  readonly covered: readonly string[] | null;
}

export interface OfferedGrant extends GrantReport {
  readonly plan: Plan;
}

/** For the button after a restart, which names no date. */
const USUAL_LENGTH_MS = 30 * DAY_MS;

/** Unlike a cordon or a node that is not Ready, these will not pass while an approval stands. */
const LASTING_GATES = new Set(['hazard', 'platform-manual', 'platform-unit']);

/** The use cases for living with a leak: plans, and standing approvals. */
export class StandingService {
  readonly #parts: StandingParts;

  constructor(parts: StandingParts) {
    this.#parts = parts;
  }

  plan(person: Person, reach: Reach, deadline: Deadline): Promise<ClusterPlan[]> {
    const planFor = async (cluster: Cluster): Promise<ClusterPlan> => {
      const untilMs = await this.#read(cluster, deadline);
      const { ledger, tracked, outlooks, problem, holdup } = await surveyLeaks(
        this.#parts,
        cluster,
        { selector: reach.selector, isUnattended: false },
      );
      const covered = (ledger.state.grants ?? [])
        .filter((grant) => grant.state.kind === 'active' && grant.untilMs >= untilMs)
        .filter(({ selector }) => selector === null || selector === reach.selector)
        .map(({ cause }) => cause);
      return {
        cluster: cluster.name,
        selector: reach.selector,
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

  /** Anyone may ask. Each cluster that has the cause gets a request of its own. */
  ask(person: Person, name: string, reach: Reach, deadline: Deadline): Promise<OfferedGrant[]> {
    return this.#ask(person, reach, {
      isMeant: (_, cause) => nameOfCause(cause) === name,
      untilMsIn: (cluster) => this.#read(cluster, deadline),
      typed: name,
    });
  }

  /** `key` is `keyOf` a cluster and a cause. */
  askByKey(person: Person, key: string): Promise<OfferedGrant[]> {
    return this.#ask(
      person,
      { cluster: null, selector: null },
      {
        isMeant: (cluster, cause) => keyOf(cluster.name, cause) === key,
        untilMsIn: async (cluster) =>
          (await this.#parts.grantsOf(cluster).ledger()).nowMs +
          Math.min(USUAL_LENGTH_MS, cluster.config.RESTART_STANDING_MAX),
        typed: null,
      },
    );
  }

  async approve(person: Person, { id, place }: Press): Promise<GrantReport> {
    const cluster = await this.#homeOf(person, id);
    await requireApprover(this.#parts, person, cluster, { id });
    const click = { by: person.userId, name: person.name, place };
    const book = this.#parts.grantsOf(cluster);
    const refusal = await book.approve(id, click);
    const grant = (await book.ledger()).grant(id);
    if (refusal || !grant) throw new ProblemError(refusal ?? GRANT_CLOSED);
    return { cluster: cluster.name, grant };
  }

  /** Anyone may: to end one is never the unsafe choice. */
  async endById(person: Person, id: string): Promise<void> {
    await this.#parts.grantsOf(await this.#homeOf(person, id)).end(id, ENDED, person.userId);
  }

  /** Without a name, all. Returns those that it ended. */
  async end(person: Person, name: string | null, reach: Reach): Promise<GrantReport[]> {
    const { access, grantsOf } = this.#parts;
    const ended: GrantReport[] = [];
    for (const cluster of access.clustersOf(person, reach.cluster)) {
      for (const grant of await grantsOf(cluster).list()) {
        const isNamed = [null, nameOfCause(grant.cause)].includes(name);
        if (!isNamed || ![null, grant.selector].includes(reach.selector)) continue;
        await grantsOf(cluster).end(grant.id, ENDED, person.userId);
        ended.push({ cluster: cluster.name, grant });
      }
    }
    if (ended.length > 0) return ended;
    throw badCommand('No such standing approval stands, so none was ended.', GRANT_CLOSED.next);
  }

  async list(actor: Actor): Promise<GrantReport[]> {
    const { access, grantsOf } = this.#parts;
    const listIn = async (cluster: Cluster): Promise<GrantReport[]> =>
      (await grantsOf(cluster).list()).map((grant) => ({ cluster: cluster.name, grant }));
    return (await Promise.all(access.clustersOf(actor).map(listIn))).flat();
  }

  /** Has a message rewritten as its grant moves on. If this fails, a click attaches it too. */
  async follow(
    actor: Actor,
    { cluster: name, grant }: GrantReport,
    message: MessageRef,
  ): Promise<void> {
    for (const cluster of this.#parts.access.clustersOf(actor, name)) {
      await attempt(this.#parts.grantsOf(cluster).attach(grant, message));
    }
  }

  async #ask(
    person: Person,
    { cluster: named, selector }: Reach,
    wish: GrantWish,
  ): Promise<OfferedGrant[]> {
    const { access, grantsOf } = this.#parts;
    const visible = access.clustersOf(person, named);
    const allowing = visible.filter(({ config }) => config.RESTART_STANDING_MAX > 0);
    const known = new Set<string>();
    const found = [];
    for (const cluster of allowing.length > 0 ? allowing : visible) {
      const untilMs = await wish.untilMsIn(cluster);
      const refusal = standingRefusal(await grantsOf(cluster).ledger(), untilMs);
      if (refusal && allowing.length === 0) throw new ProblemError(refusal);
      const survey = await surveyLeaks(this.#parts, cluster, { selector, isUnattended: true });
      for (const { cause } of survey.outlooks) known.add(nameOfCause(cause));
      const outlooks = survey.outlooks.filter(({ cause }) => wish.isMeant(cluster, cause));
      if (outlooks.length === 0) continue;
      if (refusal) throw new ProblemError(refusal);
      const isKnown = this.#parts.catalogue.some(({ id }) => id === outlooks[0]?.cause);
      if (isKnown && cluster.config.KUBELET_ACCESS !== 'proxy') throw new ProblemError(NO_PROOF);
      found.push({ cluster, ...this.#scopeOf({ ...survey, outlooks }, selector, untilMs) });
    }
    if (found.length === 0) throw noSuchCause(wish.typed, [...known]);
    return Promise.all(
      found.map(async ({ cluster, scope, plan }) => ({
        cluster: cluster.name,
        grant: await grantsOf(cluster).offer(scope, person.userId),
        plan,
      })),
    );
  }

  #scopeOf(
    { ledger, tracked, outlooks }: Survey,
    selector: string | null,
    untilMs: number,
  ): { scope: GrantScope; plan: Plan } {
    const { catalogue } = this.#parts;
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
    const plan = planUntil(ledger, outlooks, untilMs, { isGranted: true });
    const unforeseen = outlooks.filter(({ evictionAtMs }) => evictionAtMs === null).length;
    const nodes = outlooks.length;
    return {
      plan,
      scope: {
        cause,
        title,
        component,
        selector,
        untilMs,
        nodes,
        unforeseen,
        plan: totalsOf(plan),
      },
    };
  }

  async #read(cluster: Cluster, deadline: Deadline): Promise<number> {
    const { nowMs, policy } = await this.#parts.grantsOf(cluster).ledger();
    return readDeadline(deadline, policy.RESTART_TIMEZONE, nowMs);
  }

  async #homeOf(person: Person, id: string): Promise<Cluster> {
    const { access, grantsOf } = this.#parts;
    for (const cluster of access.clustersOf(person)) {
      if ((await grantsOf(cluster).list()).some((grant) => grant.id === id)) return cluster;
    }
    throw new ProblemError(GRANT_CLOSED);
  }
}

const NO_PROOF = {
  code: 'no-kubelet-access',
  cause:
    'A standing approval acts on a known leak only where a profile proves it, and without `nodes/proxy` there are none.',
  next: 'Restart its nodes by a click, from `/kubelet-check all`.',
};

const ENDED = 'A person ended it.';

interface GrantWish {
  readonly isMeant: (cluster: Cluster, cause: string) => boolean;
  readonly untilMsIn: (cluster: Cluster) => Promise<number>;
  /** Null for a button. */
  readonly typed: string | null;
}

function noSuchCause(typed: string | null, known: readonly string[]): ProblemError {
  const what = typed === null ? 'that leak' : `a leak named \`${truncate(typed, 80)}\``;
  return new ProblemError({
    code: 'cause-gone',
    cause: `No node here has ${what}, or is waiting for it to come back.`,
    next:
      known.length > 0
        ? `The leaks here: ${someOf(
            known.map((name) => `\`${name}\``),
            8,
          )}.`
        : 'See the fleet as it is now with `/kubelet-check all`.',
  });
}
