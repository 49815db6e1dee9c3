import type { PlainTextOption } from '@slack/types';
import type { Problem } from '../../../core/node/problem.ts';
import { keyOf } from '../../../core/node/target.ts';
import { plural, truncate } from '../../../core/node/units.ts';
import type { ActionId } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  button,
  message,
  paragraph,
  prose,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import type { FoundNode } from '../locate/node-lists.ts';
import type { Resolution } from '../locate/resolve-node.ts';

const MAX_CHOICES = 10;
const MAX_OPTIONS = 100;

/** Why a name was not enough, with buttons for what may have been meant. */
export function choiceView(
  typed: string,
  resolution: Resolution,
  actionId: ActionId,
  hint: string | null = null,
): View {
  const { cause, next } = explainResolution(typed, resolution);
  const text = [hint, cause, next].filter(Boolean).join(' ');
  const buttons = choicesOf(candidatesOf(resolution).slice(0, MAX_CHOICES), 30).map(
    ({ label, key }, index) => button(label, `${actionId}.${index}`, key),
  );
  return message(text.replaceAll('`', ''), [paragraph(prose(text)), actions(buttons)]);
}

export function explainResolution(typed: string, resolution: Resolution): Omit<Problem, 'code'> {
  const name = `\`${truncate(typed, 260)}\``;
  switch (resolution.kind) {
    case 'found': {
      const cause = typed.endsWith(resolution.target.node.name)
        ? `Not every cluster answered, and another could have a ${name} too.`
        : `A restart needs the node's whole name, and ${name} is not one.`;
      return { cause, next: `Did you mean this one, in ${resolution.target.cluster.name}?` };
    }
    case 'ambiguous': {
      const { length } = resolution.targets;
      const next = length > MAX_CHOICES ? 'Choose one, or type more of the name.' : 'Choose one.';
      return { cause: `${name} fits ${plural(length, 'node')}.`, next };
    }
    case 'unknown': {
      const { problem, similar, podProblem } = resolution;
      const ofPods = podProblem && similar.length === 0 ? ` ${podProblem.cause}` : '';
      const caveat = problem ? ` Not every cluster could be searched. ${problem.cause}` : ofPods;
      const next =
        similar.length > 0 ? 'Did you mean:' : 'Type `/kubelet-check` alone to search the nodes.';
      return { cause: `There is no node named ${name}.${caveat}`, next };
    }
  }
}

export function pickerOptions(targets: readonly FoundNode[]): PlainTextOption[] {
  return choicesOf(targets.slice(0, MAX_OPTIONS), 75).map(({ label, key }) => ({
    text: { type: 'plain_text', text: label, emoji: false },
    value: key,
  }));
}

export function candidatesOf(resolution: Resolution): readonly FoundNode[] {
  if (resolution.kind === 'found') return [resolution.target];
  return resolution.kind === 'ambiguous' ? resolution.targets : resolution.similar;
}

/** Long names are cut in the middle, since they differ at one end or the other. */
function choicesOf(
  nodes: readonly FoundNode[],
  maxLength: number,
): { label: string; key: string }[] {
  const withCluster = new Set(nodes.map(({ cluster }) => cluster)).size > 1;
  const half = Math.floor((maxLength - 1) / 2);
  return nodes.map(({ cluster, node }) => {
    const name = withCluster ? `${cluster.name}/${node.name}` : node.name;
    const label = name.length <= maxLength ? name : `${name.slice(0, half)}…${name.slice(-half)}`;
    return { label, key: keyOf(cluster.name, node.name) };
  });
}
