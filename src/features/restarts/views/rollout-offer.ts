import { groupBy } from '../../../core/node/group-by.ts';
import { programsOn, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import { formatCount, formatDuration, plural, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  code,
  joined,
  type Line,
  type View,
  message,
  paragraph,
  person,
  prose,
  time,
} from '../../../platform/slack/views/blocks.ts';
import type { Upload } from '../../../platform/slack/views/uploads.ts';
import { csvOf, type RestartPart } from '../../nodes/index.ts';
import type { AskedRollout } from '../restart-service.ts';
import type { LeftOut, Pace, RolloutOffer } from '../rules/restart-offer.ts';
import { type Rollout, subjectOf } from '../rules/restart-request.ts';
import { describeWarning, warningsByKind } from '../rules/warning.ts';
import { countWithin, labelWithNode, offerPart, waitLine, warningText } from './offer.ts';

const MAX_REASONS = 4;
const MAX_NODES_WITHOUT_FILE = 10;
/** For each list of names. It leaves a whole message within Slack's limit. */
const MAX_NAMES_LENGTH = 600;
const MAX_STEPS_LENGTH = 3000;

export function rolloutAskedView(asked: AskedRollout, by: string): View {
  const { cluster, component, nodes, offer } = asked;
  const title = `✋ A rolling restart in ${cluster}`;
  const asks = [
    person(by),
    ` asks to restart ${component === 'runtime' ? `${RUNTIME_NAME} on` : 'the kubelets of'} `,
    ...names(nodes, MAX_NAMES_LENGTH),
    '.',
  ];
  const { blocks, buttons } = offer.ok
    ? rolloutOfferPart(offer.value)
    : offerPart({ kind: 'refused', problem: offer.problem });
  return message(title, [paragraph([bold(title)], asks), ...blocks, actions(buttons)]);
}

export function rolloutOfferPart(offer: RolloutOffer): RestartPart {
  const { rollout, order, pace, wait, leftOut } = offer;
  const maxLength = rollout?.backlog ? MAX_NAMES_LENGTH : MAX_STEPS_LENGTH;
  const notes = paragraph(
    rollout && ['It will restart, in this order: ', ...names(order, maxLength), '.'],
    order.length > 1 ? paceLine(pace) : null,
    ...leftOutLines(leftOut),
    ...(rollout ? hazardLines(rollout) : []),
    rollout && waitLine(wait),
  );
  if (!rollout) return { blocks: [notes], buttons: [] };
  const subject = subjectOf(rollout);
  const label =
    order.length > 1
      ? `Restart ${programsOn(order.length, subject)}, ${pace.width > 1 ? `${pace.width} at a time` : 'one by one'}`
      : labelWithNode({ ...subject, node: order[0] ?? '' });
  return {
    blocks: [notes],
    buttons: [
      button(label, ACTIONS.approve, rollout.id, { style: 'primary' }),
      button('Not now', ACTIONS.decline, rollout.id),
    ],
  };
}

function paceLine(pace: Pace): Line {
  const how = pace.width > 1 ? `One node goes first, and then ${pace.width} at a time. ` : '';
  return [`${how}That takes about ${formatDuration(pace.workMs)}`, ...windowsNote(pace), '.'];
}

export function windowsNote({ endsAtMs }: Pace): Line {
  return endsAtMs === null ? [] : [' of maintenance windows, until about ', time(endsAtMs)];
}

/** All that approving it accepts. */
export function hazardLines({ steps, backlog }: Rollout): Line[] {
  const warnings = warningsByKind(steps).map((each): Line => [
    '⚠️ ',
    ...names(each.nodes, MAX_NAMES_LENGTH / MAX_REASONS),
    ': ',
    ...warningText(each),
  ]);
  if (!backlog) return warnings;
  const other = backlog.warnings.length > 0 ? ' that the nodes above do not all share' : '';
  return [
    ...warnings,
    [
      `${plural(backlog.size, 'node')} will get the pre-flight only when their turn comes. Any that would lose a pod, or has a warning${other}, is passed over and named.`,
    ],
  ];
}

/** Null where the message itself names every node. */
export function rolloutUpload({ rollout, order, leftOut }: RolloutOffer): Upload | null {
  if (order.length + leftOut.length <= MAX_NODES_WITHOUT_FILE) return null;
  const warningsAt = (index: number): string =>
    rollout?.steps[index]?.warnings.map(describeWarning).join(' ') ?? 'not checked';
  const csv = csvOf([
    ['turn', 'node', 'left_out_because', 'warnings'],
    ...order.map((node, index) => [index + 1, node, null, warningsAt(index)]),
    ...leftOut.map(({ node, problem }) => [null, node, problem.cause, null]),
  ]);
  const title = 'Every node of the rolling restart, in order';
  return { name: 'rollout.csv', title, altText: null, bytes: Buffer.from(csv) };
}

/** A line for each reason, with the nodes that share it. */
function leftOutLines(leftOut: readonly LeftOut[]): Line[] {
  const groups = [...groupBy(leftOut, ({ problem }) => problem.cause)];
  const lineOf = (members: readonly LeftOut[], text: string): Line => [
    'No restart for ',
    ...names(
      members.map(({ node }) => node),
      MAX_NAMES_LENGTH / MAX_REASONS,
    ),
    ': ',
    ...prose(truncate(text, 200)),
  ];
  const rest = groups.slice(MAX_REASONS).flatMap(([, members]) => members);
  return [
    ...groups.slice(0, MAX_REASONS).map(([text, members]) => lineOf(members, text)),
    ...(rest.length > 0 ? [lineOf(rest, 'Other reasons. Check a node to see its own.')] : []),
  ];
}

export function names(nodes: readonly string[], maxLength: number): Line {
  const all = nodes.map((node) => truncate(node, 60));
  const shown = all.slice(0, countWithin(all, maxLength));
  const more =
    shown.length < all.length ? [` and ${formatCount(all.length - shown.length)} more`] : [];
  return [
    ...joined(
      shown.map((node) => [code(node)]),
      ', ',
    ),
    ...more,
  ];
}
