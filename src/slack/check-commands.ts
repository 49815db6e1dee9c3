import pMap from 'p-map';
import type { Checker } from '../check/checker.ts';
import { type Resolution, type Target, resolveNode } from '../cluster/resolve-node.ts';
import type { Diagnosis } from '../diagnosis/diagnosis.ts';
import type { FleetMemory } from '../fleet/fleet-memory.ts';
import { attempt } from '../problem.ts';
import { ACTIONS } from './action-ids.ts';
import type { Exchange } from './exchange.ts';
import { badCommand } from './parse-command.ts';
import type { RestartOffers } from './restart/offers.ts';
import type { Message } from './views/blocks.ts';
import { choiceView } from './views/choices.ts';
import { rollCallView } from './views/roll-call.ts';
import { departedView, summaryView } from './views/summary.ts';

/** With a progress note, this many answers use up a response URL. */
const MAX_SUMMARIES = 4;
const MAX_NAMES = 20;

export interface CheckCommandParts {
  readonly checker: Checker;
  readonly offers: RestartOffers;
  readonly memory: Pick<FleetMemory, 'lastKnown'>;
  readonly onVerdict: (diagnosis: Diagnosis) => void;
}

export class CheckCommands {
  readonly #parts: CheckCommandParts;

  constructor(parts: CheckCommandParts) {
    this.#parts = parts;
  }

  async check(exchange: Exchange, names: readonly string[]): Promise<void> {
    if (names.length > MAX_NAMES) {
      throw badCommand(
        `That is ${names.length} names, and one command checks at most ${MAX_NAMES}.`,
        'For more, use `/kubelet-check all` or `/kubelet-check -l SELECTOR`.',
      );
    }
    const resolved = await Promise.all(
      names.map(async (name) => ({ name, resolution: await resolveNode(exchange.clusters, name) })),
    );
    if (names.length > MAX_SUMMARIES) {
      const answers = await pMap(
        resolved,
        ({ name, resolution }) => this.#brief(name, resolution),
        {
          concurrency: MAX_SUMMARIES,
        },
      );
      await exchange.say(rollCallView(answers));
    } else {
      await Promise.all(
        resolved.map(({ name, resolution }) => this.#answer(exchange, name, resolution)),
      );
    }
  }

  async summarise(exchange: Exchange, { cluster, node }: Target): Promise<void> {
    const { checker, offers, onVerdict } = this.#parts;
    const { diagnosis, history, snapshot } = await checker.check(cluster, node);
    onVerdict(diagnosis);
    exchange.log.info(
      { cluster: cluster.name, node: node.name, verdict: diagnosis.verdict },
      'checked',
    );
    const { part, request } = await offers.forSummary(cluster, diagnosis, exchange.userId);
    const readings = snapshot.reading ? [...history, snapshot.reading] : history;
    const posted = await exchange.say(summaryView(diagnosis, readings, part));
    await offers.follow(cluster, request, posted, { isSummary: true });
  }

  async #answer(exchange: Exchange, typed: string, resolution: Resolution): Promise<void> {
    if (resolution.kind === 'found') return this.summarise(exchange, resolution.target);
    const departed = resolution.kind === 'unknown' ? await this.#departed(resolution) : null;
    if (departed) await exchange.say(departed);
    else await exchange.whisper(choiceView(typed, resolution, ACTIONS.check));
  }

  async #departed({ clusters, name }: Resolution & { kind: 'unknown' }): Promise<Message | null> {
    for (const cluster of clusters) {
      const known = await attempt(this.#parts.memory.lastKnown(cluster, name));
      if (known.ok && known.value) return departedView(known.value.diagnosis, known.value.leftAtMs);
    }
    return null;
  }

  async #brief(typed: string, resolution: Resolution): Promise<Diagnosis | string> {
    if (resolution.kind === 'unknown') return `\`${typed}\`: there is no such node`;
    if (resolution.kind === 'ambiguous') return `\`${typed}\`: it fits several nodes`;
    const { diagnosis } = await this.#parts.checker.check(
      resolution.target.cluster,
      resolution.target.node,
    );
    this.#parts.onVerdict(diagnosis);
    return diagnosis;
  }
}
