import { groupBy } from '../../model/group-by.ts';
import type { RolloutOffer } from '../../model/restart-offer.ts';
import { truncate } from '../../model/units.ts';
import type { AskedRollout } from '../../services/restart/restart-service.ts';
import { ACTIONS } from './action-ids.ts';
import {
  type Line,
  type Message,
  actions,
  bold,
  button,
  code,
  joined,
  message,
  paragraph,
  person,
  prose,
} from './blocks.ts';
import { countWithin, offerPart, waitLine } from './offer.ts';
import type { RestartPart } from './summary.ts';

const MAX_REASONS = 4;
/** For each list of names. It leaves a whole message within Slack's limit. */
const MAX_NAMES_LENGTH = 600;
const MAX_STEPS_LENGTH = 3000;

export function rolloutAskedView({ cluster, nodes, offer }: AskedRollout, by: string): Message {
  const title = `✋ A rolling restart in ${cluster}`;
  const asks = [
    person(by),
    ' asks to restart the kubelets of ',
    ...names(nodes, MAX_NAMES_LENGTH),
    '.',
  ];
  const { blocks, buttons } = offer.ok
    ? rolloutOfferPart(offer.value)
    : offerPart({ kind: 'refused', problem: offer.problem });
  return message(title, [paragraph([bold(title)], asks), ...blocks, actions(buttons)]);
}

export function rolloutOfferPart({ rollout, wait, leftOut, warnings }: RolloutOffer): RestartPart {
  const order = rollout?.steps.map(({ node }) => node) ?? [];
  const notes = paragraph(
    rollout && ['It will restart, in this order: ', ...names(order, MAX_STEPS_LENGTH), '.'],
    ...byReason(
      'No restart for ',
      leftOut.map(({ node, problem }) => ({ node, text: problem.cause })),
    ),
    ...byReason('⚠️ ', warnings),
    rollout && waitLine(wait),
  );
  if (!rollout) return { blocks: [notes], buttons: [] };
  const label =
    order.length > 1 ? `Restart ${order.length} kubelets, one by one` : `Restart ${order[0]}`;
  return {
    blocks: [notes],
    buttons: [
      button(label, ACTIONS.approve, rollout.id, { style: 'primary' }),
      button('Not now', ACTIONS.decline, rollout.id),
    ],
  };
}

/** A line for each reason, with the nodes that share it. */
function byReason(label: string, notes: RolloutOffer['warnings']): Line[] {
  const groups = [...groupBy(notes, ({ text }) => text)];
  const lineOf = (members: typeof notes, text: string): Line => [
    label,
    ...names([...new Set(members.map(({ node }) => node))], MAX_NAMES_LENGTH / MAX_REASONS),
    ': ',
    ...prose(truncate(text, 200)),
  ];
  const rest = groups.slice(MAX_REASONS).flatMap(([, members]) => members);
  return [
    ...groups.slice(0, MAX_REASONS).map(([text, members]) => lineOf(members, text)),
    ...(rest.length > 0 ? [lineOf(rest, 'Other reasons. Check a node to see its own.')] : []),
  ];
}

function names(nodes: readonly string[], maxLength: number): Line {
  const all = nodes.map((node) => truncate(node, 60));
  const shown = all.slice(0, countWithin(all, maxLength));
  const more = shown.length < all.length ? [` and ${all.length - shown.length} more`] : [];
  return [
    ...joined(
      shown.map((node) => [code(node)]),
      ', ',
    ),
    ...more,
  ];
}
