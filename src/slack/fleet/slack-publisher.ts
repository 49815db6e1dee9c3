import type { AnyBlock } from '@slack/types';
import type { Cluster } from '../../cluster/cluster.ts';
import type { Diagnosis } from '../../diagnosis/diagnosis.ts';
import type { Alert } from '../../fleet/alert-rules.ts';
import type { CauseGroup } from '../../fleet/causes.ts';
import { toCsv } from '../../fleet/csv.ts';
import { type Digest, isAllWell } from '../../fleet/digest.ts';
import type { FleetMemory } from '../../fleet/fleet-memory.ts';
import type { AlertDestination, Destination, FollowUp, Publisher } from '../../fleet/publisher.ts';
import type { Log } from '../../log.ts';
import { attempt, problemOf } from '../../problem.ts';
import { MAX_ROLLOUT_NODES } from '../../restart/rollout.ts';
import type { Conversation, Upload } from '../conversation.ts';
import type { Messenger } from '../messenger.ts';
import { type Message, notice } from '../views/blocks.ts';
import { alertView } from './alert-view.ts';
import { digestView } from './digest-view.ts';

/** Each costs a few calls to the API server. */
const MAX_CAUSES_WITH_BUTTONS = 3;

export type RestartBlocks = (
  cluster: Cluster,
  diagnoses: readonly Diagnosis[],
) => Promise<readonly AnyBlock[]>;

export interface PublisherParts {
  readonly clusters: readonly Cluster[];
  readonly memory: FleetMemory;
  readonly messenger: Pick<Messenger, 'post' | 'upload'>;
  readonly restartBlocks: RestartBlocks;
  readonly log: Log;
}

export class SlackPublisher implements Publisher {
  readonly #parts: PublisherParts;

  constructor(parts: PublisherParts) {
    this.#parts = parts;
  }

  async prepareAlert(alert: Alert, to: AlertDestination): Promise<() => Promise<string>> {
    const buttons = 'group' in alert ? await this.#buttonsFor(alert.group) : [];
    const view = alertView(alert, buttons, to.mayRepeat);
    const broadcast = 'urgent' in alert && alert.urgent;
    const options = to.thread === null ? {} : { threadTs: to.thread, broadcast };
    return async () => {
      const posted = await this.#parts.messenger.post(to.channel, view, options);
      return to.thread ?? posted.ts;
    };
  }

  async prepareDigest(digest: Digest, to: Destination): Promise<() => Promise<FollowUp>> {
    const { messenger, log } = this.#parts;
    const view = await this.#viewOf(digest, to.mayRepeat);
    return async () => {
      const posted = await messenger.post(to.channel, view);
      return async () => {
        if (isAllWell(digest) || !hasRows(digest)) return;
        await messenger
          .upload(posted, [tableOf(digest)])
          .catch((error: unknown) => log.warn(problemOf(error), "A digest's table was not shared"));
      };
    };
  }

  /** Answers a person who asked, with the table whatever it holds. */
  async answer(conversation: Conversation, digest: Digest): Promise<void> {
    const posted = await conversation.say(await this.#viewOf(digest, false));
    if (!hasRows(digest)) return;
    const shared =
      posted && (await attempt(this.#parts.messenger.upload(posted, [tableOf(digest)])));
    if (shared?.ok) return;
    const why = shared
      ? `${shared.problem.cause} ${shared.problem.next}`
      : 'The bot can share files only in a channel that it was invited to.';
    const text = `The full table could not be attached. ${why}`;
    await conversation.whisper(notice(text));
  }

  async #viewOf(digest: Digest, mayRepeat: boolean): Promise<Message> {
    const unreachable = digest.views.filter(({ problem }) => problem).map(({ cluster }) => cluster);
    const buttons = digest.groups
      .slice(0, MAX_CAUSES_WITH_BUTTONS)
      .map(async (group) => (unreachable.includes(group.cluster) ? [] : this.#buttonsFor(group)));
    return digestView(digest, await Promise.all(buttons), mayRepeat);
  }

  /** The news matters more than its button, so a failure here only costs the button. */
  async #buttonsFor(group: CauseGroup): Promise<readonly AnyBlock[]> {
    const { clusters, memory, restartBlocks, log } = this.#parts;
    const cluster = clusters.find(({ name }) => name === group.cluster);
    const names = group.nodes.slice(0, MAX_ROLLOUT_NODES).map(({ node }) => node);
    try {
      const diagnoses = await memory.diagnoses(group.cluster, names);
      return cluster && diagnoses.length > 0 ? await restartBlocks(cluster, diagnoses) : [];
    } catch (error) {
      log.warn({ ...problemOf(error), cluster: group.cluster }, 'No restart could be offered');
      return [];
    }
  }
}

function hasRows({ views }: Digest): boolean {
  return views.some(({ standings }) => standings.length > 0);
}

function tableOf({ views }: Digest): Upload {
  const bytes = Buffer.from(toCsv(views));
  return { name: 'kubelets.csv', title: 'Every kubelet, worst first', altText: null, bytes };
}
