import pMap from 'p-map';
import type { Checker } from '../../check/checker.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { type Target, clusterNamed, resolveNode } from '../../cluster/resolve-node.ts';
import { ProblemError } from '../../problem.ts';
import { type Audit, inOrder } from '../../restart/audit.ts';
import { someOf } from '../../restart/outcome.ts';
import { MAX_ROLLOUT_NODES } from '../../restart/rollout.ts';
import { truncate } from '../../units.ts';
import { ACTIONS } from '../action-ids.ts';
import type { Exchange } from '../exchange.ts';
import { actions, bold, message, paragraph, person, prose } from '../views/blocks.ts';
import { choiceView, explainResolution } from '../views/choices.ts';
import { postStatus, requireApproverOnRecord } from './clicks.ts';
import { HISTORY_LENGTH, historyView } from './history-view.ts';
import type { DeskOf, RestartOffers } from './offers.ts';
import { requestView } from './request-view.ts';

export interface RestartCommandParts {
  readonly deskOf: DeskOf;
  readonly offers: RestartOffers;
  readonly checker: Checker;
  readonly audit: Audit;
}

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
      } else if (names.length === 1) {
        return exchange.whisper(choiceView(name, resolution, ACTIONS.askRestart));
      } else {
        const cause = explainResolution(name, resolution).replace(
          / (Did you mean|Choose one).*$/,
          '',
        );
        throw new ProblemError({
          code: 'bad-command',
          cause,
          next: 'Nothing was asked for. Give every name in full.',
        });
      }
    }
    const [first] = targets;
    if (first)
      await (targets.length === 1
        ? this.ask(exchange, first, emergency)
        : this.#askRolling(exchange, first.cluster, targets));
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
    if (request.state.kind !== 'pending') return postStatus(desk, exchange, cluster, request.id);
    if (emergency && request.doomed.length === 0) {
      const refusal = await desk.approve(request.id, { by });
      if (refusal) throw new ProblemError(refusal);
      return postStatus(desk, exchange, cluster, request.id);
    }
    const view = requestView(cluster.name, { ...request, requestedBy: by }, wait);
    await offers.follow(cluster, offer, await exchange.say(view));
  }

  async #askRolling(
    exchange: Exchange,
    cluster: Cluster,
    targets: readonly Target[],
  ): Promise<void> {
    const nodes = [...new Map(targets.map(({ node }) => [node.name, node])).values()];
    if (targets.some((target) => target.cluster !== cluster) || nodes.length > MAX_ROLLOUT_NODES) {
      throw new ProblemError({
        code: 'bad-command',
        cause: `A rolling restart covers at most ${MAX_ROLLOUT_NODES} nodes, all of one cluster.`,
        next: 'Split the list.',
      });
    }
    const checks = await pMap(nodes, (node) => this.#parts.checker.check(cluster, node), {
      concurrency: 4,
    });
    const part = await this.#parts.offers.rolling(
      cluster,
      checks.map(({ diagnosis }) => diagnosis),
    );
    const title = `✋ A rolling restart in ${cluster.name}`;
    const names = someOf(
      nodes.map(({ name }) => `\`${truncate(name, 60)}\``),
      10,
    );
    const asks = [person(exchange.userId), ...prose(` asks to restart the kubelets of ${names}.`)];
    await exchange.say(
      message(title, [paragraph([bold(title)], asks), ...part.blocks, actions(part.buttons)]),
    );
  }

  async pause(exchange: Exchange, name: string | null): Promise<void> {
    const clusters = clustersMeant(exchange, name);
    await Promise.all(
      clusters.map((cluster) => this.#parts.deskOf(cluster).pause(exchange.userId)),
    );
    const after =
      'One that is under way will finish. An approver can type `/kubelet-check resume`.';
    await announce(exchange, `⏸️ Restarts in ${namesOf(clusters)} are paused`, after);
  }

  async resume(exchange: Exchange, name: string | null): Promise<void> {
    const { deskOf } = this.#parts;
    const meant = clustersMeant(exchange, name);
    // Where restarts are off there is nobody to ask, which must not block the other clusters.
    const on = meant.filter(({ config }) => config.RESTART_APPROVERS.length > 0);
    const clusters = on.length > 0 ? on : meant;
    for (const cluster of clusters)
      await requireApproverOnRecord(deskOf(cluster), exchange, cluster, {});
    const lifted = await Promise.all(
      clusters.map((cluster) => deskOf(cluster).resume(exchange.userId)),
    );
    const resumed = clusters.filter((_, index) => lifted[index]);
    if (resumed.length === 0) {
      const cause = `Restarts in ${namesOf(clusters)} are neither paused nor halted.`;
      throw new ProblemError({ code: 'not-paused', cause, next: 'There is nothing to resume.' });
    }
    await announce(
      exchange,
      `▶️ Restarts in ${namesOf(resumed)} are resumed`,
      'Those on hold go ahead.',
    );
  }

  /** Also for a node that has left, whose name no cluster knows any more. */
  async history(exchange: Exchange, name: string | null): Promise<void> {
    const resolution = name === null ? null : await resolveNode(exchange.clusters, name);
    if (resolution?.kind === 'ambiguous') {
      const cause = `\`${name}\` fits several nodes.`;
      throw new ProblemError({
        code: 'bad-command',
        cause,
        next: 'Give the whole name, as `CLUSTER/NODE`.',
      });
    }
    const found = resolution?.kind === 'found' ? resolution.target : null;
    const gone = resolution?.kind === 'unknown' ? resolution : null;
    const clusters = found ? [found.cluster] : (gone?.clusters ?? exchange.clusters);
    const node = found?.node.name ?? gone?.name;
    const trails = await Promise.all(
      clusters.map(({ name: cluster }) =>
        this.#parts.audit.read({ cluster, node, last: HISTORY_LENGTH }),
      ),
    );
    await exchange.whisper(historyView(trails.flat().toSorted(inOrder), clusters.length > 1));
  }
}

function clustersMeant({ clusters }: Exchange, name: string | null): readonly Cluster[] {
  return name === null || name === 'all' ? clusters : [clusterNamed(clusters, name)];
}

function namesOf(clusters: readonly Cluster[]): string {
  return someOf(
    clusters.map(({ name }) => name),
    5,
  );
}

async function announce(exchange: Exchange, title: string, after: string): Promise<void> {
  await exchange.say(
    message(title, [paragraph([bold(title), ' by ', person(exchange.userId)], prose(after))]),
  );
}
