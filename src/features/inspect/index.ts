// Looks inside a node, from a short-lived pod, for what holds the memory outside all pods.
import { badCommand } from '../../core/node/problem.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import type { Running, Services } from '../../platform/feature.ts';
import type { Button } from '../../platform/slack/button.ts';
import { atMostOneName } from '../../platform/slack/command-text.ts';
import { command } from '../../platform/slack/command.ts';
import { onlyNodeOf } from '../../platform/slack/thread-subject.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import { choiceView, type NodesFeature } from '../nodes/index.ts';
import { InspectService } from './inspect-service.ts';
import { removeAbandonedPods } from './inspection-pod.ts';
import { inspectionView, scriptView } from './views/inspection.ts';

export interface InspectFeature extends Running {
  readonly inspections: InspectService;
}

export const INSPECT = command({
  name: 'inspect',
  help: {
    topic: 'more',
    lines: ['`inspect node-1`: which unit or process holds the memory outside its pods?'],
  },
  /** Null asks for the script. */
  parse(rest, { thread }) {
    if (/^--?script$/i.test(rest)) return null;
    const name = atMostOneName('inspect', rest) ?? (thread && onlyNodeOf(thread));
    if (name) return name;
    throw badCommand('Say which node.', 'For example: `/kubelet-check inspect node-1`.');
  },
  async run({ inspections }: InspectFeature, conversation, typed) {
    if (typed === null) return conversation.whisper(scriptView());
    const looking = inspections.byName(conversation.person, typed);
    const answer = await conversation.withProgress('inspect', looking);
    if ('report' in answer) await conversation.say(inspectionView(answer));
    else await conversation.whisper(choiceView(typed, answer, ACTIONS.inspect));
  },
});

export const INSPECT_BUTTON: Button<InspectFeature> = {
  ids: [ACTIONS.inspect],
  isDebounced: true,
  async press({ inspections }, conversation, { value }) {
    const looking = inspections.byKey(conversation.person, value);
    await conversation.say(inspectionView(await conversation.withProgress('inspect', looking)));
  },
};

export function startInspect(
  { clusters, access, audit, clock, log }: Services,
  { nodes, checker }: NodesFeature,
): InspectFeature {
  return {
    inspections: new InspectService({ access, audit, clock, log, nodes, checker }),
    jobs: clusters
      .filter(({ config }) => config.INSPECT_NODES)
      .map((cluster) => ({
        name: `inspection-pods:${cluster.name}`,
        everyMs: MINUTE_MS,
        run: () => removeAbandonedPods(cluster, clock),
      })),
  };
}

// What other features may use.
export { inspectionPod } from './inspection-pod.ts';
