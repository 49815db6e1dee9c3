// Answers questions about whole clusters: their evictions, their reservations and their versions.
import type { Actor } from '../../platform/access/actor.ts';
import type { Services } from '../../platform/feature.ts';
import { atMostOneName } from '../../platform/slack/command-text.ts';
import { type Command, command } from '../../platform/slack/command.ts';
import type { NodesFeature } from '../nodes/index.ts';
import type { SweepFeature } from '../sweep/index.ts';
import { EVICTIONS } from './evictions.ts';
import { listView } from './list-view.ts';
import { type List, listCluster, type Listed } from './list.ts';
import { RESERVATIONS } from './reservations.ts';
import { VERSIONS } from './versions.ts';

export interface ListsFeature {
  /** For the cluster of that name, or for all that the actor may see. */
  listFor<Row>(
    list: List<Row>,
    actor: Actor,
    name: string | null,
  ): Promise<{ clusters: Listed<Row>[]; nowMs: number }>;
}

export const LIST_COMMANDS = [
  listCommand('evictions', EVICTIONS, 'recent evictions and OOM kills, with their causes'),
  listCommand('reservations', RESERVATIONS, 'what each pool reserves for its daemons, and should'),
  listCommand('versions', VERSIONS, 'which nodes run a kubelet or runtime with a known leak'),
];

function listCommand<Row>(name: string, list: List<Row>, help: string): Command<ListsFeature> {
  return command({
    name,
    help: { topic: 'more', lines: [`\`${name}\`: ${help}`] },
    parse: (rest) => atMostOneName(name, rest),
    async run(lists: ListsFeature, conversation, cluster) {
      const work = lists.listFor(list, conversation.person, cluster);
      const { clusters, nowMs } = await conversation.withProgress('all', work);
      await conversation.say(listView(list, clusters, nowMs));
    },
  });
}

export function startLists(
  { access, catalogue, clock }: Services,
  { nodes }: NodesFeature,
  { views }: SweepFeature,
): ListsFeature {
  return {
    async listFor(list, actor, name) {
      const lists = access.clustersOf(actor, name).map(async (cluster) => {
        const { problem, briefs } = await views.current(cluster, null);
        const nowMs = clock.nowMs();
        return listCluster(list, { cluster, problem, briefs, nodes, catalogue, nowMs });
      });
      return { clusters: await Promise.all(lists), nowMs: clock.nowMs() };
    },
  };
}
