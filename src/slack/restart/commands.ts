import pMap from 'p-map';
import type { Checker } from '../../check/checker.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { type Target, resolveNode } from '../../cluster/resolve-node.ts';
import { ProblemError } from '../../problem.ts';
import { termsOf } from '../../restart/decisions.ts';
import { someOf } from '../../restart/outcome.ts';
import { MAX_ROLLOUT_NODES } from '../../restart/rollout.ts';
import { truncate } from '../../units.ts';
import { ACTIONS } from '../action-ids.ts';
import type { Exchange } from '../exchange.ts';
import { badCommand } from '../parse-command.ts';
import { actions, bold, message, paragraph, person, prose } from '../views/blocks.ts';
import { choiceView, explainResolution } from '../views/choices.ts';
import { postStatus, requireApproverOnRecord } from './clicks.ts';
import type { DeskOf, RestartOffers } from './offers.ts';
import { requestView } from './request-view.ts';

export interface RestartCommandParts {
  readonly deskOf: DeskOf;
  readonly offers: RestartOffers;
  readonly checker: Checker;
}

/** `/kubelet-check restart`, for one node or several. */
export class RestartCommands {
  readonly #parts: RestartCommandParts;

  constructor(parts: RestartCommandParts) {
    this.#parts = parts;
  }

  /** Never guesses: anything short of a whole name is put back to the person. */
  async restart(
    exchange: Exchange,
    names: readonly string[],
    emergency: string | null,
  ): Promise<void> {
    const targets: Target[] = [];
    for (const name of names) {
      const resolution = await resolveNode(exchange.clusters, name);
      if (resolution.kind === 'found' && resolution.certain) {
        targets.push(resolution.target);
      } else if (names.length === 1 && !emergency) {
        return exchange.whisper(choiceView(name, resolution, ACTIONS.askRestart));
      } else {
        // A button could carry neither the other names nor the emergency.
        const { cause } = explainResolution(name, resolution);
        const next =
          'Nothing was asked for. Type it again with every name in full, as `CLUSTER/NODE`.';
        throw badCommand(cause, next);
      }
    }
    const [first, second] = targets;
    if (first && second) await this.#askRolling(exchange, first.cluster, targets);
    else if (first) await this.ask(exchange, first, emergency);
  }

  async ask(
    exchange: Exchange,
    { cluster, node }: Target,
    emergency: string | null = null,
  ): Promise<void> {
    const { deskOf, checker, offers } = this.#parts;
    const desk = deskOf(cluster);
    const by = exchange.userId;
    if (emergency) await requireApproverOnRecord(desk, exchange, cluster, { node: node.name });
    const { diagnosis } = await checker.check(cluster, node);
    const offer = await desk.offer(node.name, { by, diagnosis, emergency: emergency ?? undefined });
    if (offer.kind === 'refused') {
      const { problem } = offer;
      throw new ProblemError({
        ...problem,
        cause: `No restart of \`${node.name}\`. ${problem.cause}`,
      });
    }
    const { request, wait } = offer;
    if (request.state.kind !== 'pending') return postStatus(desk, exchange, request.id);
    if (emergency && request.doomed.length === 0) {
      const refusal = await desk.approve(request.id, { by, terms: termsOf(request) });
      if (refusal) throw new ProblemError(refusal);
      return postStatus(desk, exchange, request.id);
    }
    const view = requestView(cluster.name, { ...request, requestedBy: by }, wait);
    await offers.follow(cluster, request, await exchange.say(view));
  }

  async #askRolling(
    exchange: Exchange,
    cluster: Cluster,
    targets: readonly Target[],
  ): Promise<void> {
    const nodes = [...new Map(targets.map(({ node }) => [node.name, node])).values()];
    if (targets.some((target) => target.cluster !== cluster) || nodes.length > MAX_ROLLOUT_NODES) {
      throw badCommand(
        `A rolling restart covers at most ${MAX_ROLLOUT_NODES} nodes, all of one cluster.`,
        'Split the list.',
      );
    }
    const checks = await pMap(nodes, (node) => this.#parts.checker.check(cluster, node), {
      concurrency: 4,
    });
    const { part, rollout } = await this.#parts.offers.rolling(
      cluster,
      checks.map(({ diagnosis }) => diagnosis),
    );
    const title = `✋ A rolling restart in ${cluster.name}`;
    const names = someOf(
      nodes.map(({ name }) => `\`${truncate(name, 60)}\``),
      10,
    );
    const asks = [person(exchange.userId), ...prose(` asks to restart the kubelets of ${names}.`)];
    const view = message(title, [
      paragraph([bold(title)], asks),
      ...part.blocks,
      actions(part.buttons),
    ]);
    await this.#parts.offers.follow(cluster, rollout, await exchange.say(view));
  }
}
