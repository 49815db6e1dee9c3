import { partition, takeRight } from 'es-toolkit/array';
import { sumBy } from 'es-toolkit/math';
import { programsOn, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import { formatCount, formatDuration, plural, truncate } from '../../../core/node/units.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  code,
  footnote,
  joined,
  type Line,
  message,
  paragraph,
  person,
  prose,
  time,
  type Upload,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { csvOf } from '../../nodes/index.ts';
import { isOver, type Rollout, type Tally } from '../rules/approval.ts';
import { describeWarning, warningsByKind } from '../rules/hazards.ts';
import type { RolloutPace } from '../rules/pace.ts';
import { isPending, type Progress, type RolloutReport } from '../rules/report.ts';
import { describeTally } from '../rules/restart-outcome.ts';
import type { RolloutPlan } from '../rules/rollout.ts';
import {
  causeLine,
  exclusionLines,
  headLine,
  MAX_FEW_NAMES_LENGTH,
  MAX_NAMES_LENGTH,
  nodeList,
  secondPersonLine,
  waitLine,
  warningText,
  willComeBack,
} from './lines.ts';
import { labelWithNode } from './restart.ts';

// One message for a whole rolling restart, from its offer to its end.

const MAX_STEPS_SHOWN = 10;
const MAX_NODES_WITHOUT_FILE = 10;
const MAX_ORDER_LENGTH = 3000;

export function rolloutView(report: RolloutReport): View {
  return isPending(report) ? offerView(report) : progressView(report);
}

/** It shows all that approving it accepts, to the second approver as to the first. */
function offerView(report: RolloutReport): View {
  const { id, cluster, component, requestedBy, consents, order, leftOut, backlog, tally, pace } =
    report;
  const title = `✋ A rolling restart in ${cluster}`;
  const asked = [...order, ...leftOut.flatMap(({ nodes }) => nodes)];
  const askedCount = tally.nodes + sumBy(leftOut, ({ count }) => count);
  const ordered = nodeList(order, backlog ? MAX_NAMES_LENGTH : MAX_ORDER_LENGTH, tally.nodes);
  return message(
    title,
    [
      paragraph(
        [bold(title)],
        [
          requestedBy ? person(requestedBy) : 'Someone',
          ` asks to restart ${component === 'runtime' ? `${RUNTIME_NAME} on` : 'the kubelets of'} `,
          ...nodeList(asked, MAX_NAMES_LENGTH, askedCount),
          '.',
        ],
      ),
      paragraph(
        order.length > 0 ? ['It will restart, in this order: ', ...ordered, '.'] : null,
        tally.nodes > 1 ? paceLine(pace) : null,
        ...exclusionLines('No restart for ', leftOut),
        ...hazardLines(report),
        secondPersonLine(consents),
        order.length > 0 ? waitLine(report.wait) : null,
      ),
      order.length === 0
        ? null
        : actions([
            button(approveLabel(report), ACTIONS.approve, id, { style: 'primary' }),
            button('Not now', ACTIONS.decline, id),
          ]),
    ],
    consents.map(({ by }) => by),
  );
}

function approveLabel({ consents, component, order, tally, pace }: RolloutReport): string {
  if (consents.length > 0) return 'Approve too';
  if (tally.nodes === 1) return labelWithNode({ node: order[0] ?? '', component });
  return `Restart ${programsOn(tally.nodes, { component })}, ${pace.width > 1 ? `${pace.width} at a time` : 'one by one'}`;
}

function paceLine(pace: RolloutPace): Line {
  const how = pace.width > 1 ? `One node goes first, and then ${pace.width} at a time. ` : '';
  return [`${how}That takes about ${formatDuration(pace.workMs)}`, ...windowsNote(pace), '.'];
}

function windowsNote({ endsAtMs }: RolloutPace): Line {
  return endsAtMs === null ? [] : [' of maintenance windows, until about ', time(endsAtMs)];
}

function hazardLines({ waiting, backlog }: Rollout): Line[] {
  const warnings = warningsByKind(waiting).map((each): Line => [
    '⚠️ ',
    ...nodeList(each.nodes, MAX_FEW_NAMES_LENGTH),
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
export function rolloutUpload({ first, later, leftOut }: RolloutPlan): Upload | null {
  const turns = [
    ...first.map(({ node, warnings }) => ({
      node,
      warnings: warnings.map(describeWarning).join(' '),
    })),
    ...(later?.nodes ?? []).map(({ node }) => ({ node, warnings: 'not checked' })),
  ];
  if (turns.length + leftOut.length <= MAX_NODES_WITHOUT_FILE) return null;
  const csv = csvOf([
    ['turn', 'node', 'left_out_because', 'warnings'],
    ...turns.map(({ node, warnings }, index) => [index + 1, node, null, warnings]),
    ...leftOut.map(({ node, problem }) => [null, node, problem.cause, null]),
  ]);
  const title = 'Every node of the rolling restart, in order';
  return { name: 'rollout.csv', title, altText: null, bytes: Buffer.from(csv) };
}

function progressView(report: RolloutReport): View {
  const { id, cluster, state, tally, leftOut, diagnoses, consents } = report;
  const heading = headingOf(report);
  const steps = stepLines(report);
  const hidden = tally.nodes - steps.length;
  return message(
    heading,
    [
      paragraph(
        headLine(heading, report),
        endLine(report),
        hidden > 0 ? progressLine(report) : null,
        hidden > 0 ? passedOverLine(tally) : null,
        ...diagnoses.map(causeLine),
      ),
      paragraph(...steps, ...exclusionLines('No restart for ', leftOut)),
      actions([
        state.kind === 'active' ? button('Stop', ACTIONS.stop, id, { style: 'danger' }) : null,
      ]),
      footnote(
        `Cluster ${cluster}` +
          (hidden > 0 ? ` · ${plural(hidden, 'more node')}: see /kubelet-check history` : ''),
      ),
    ],
    consents.map(({ by }) => by),
  );
}

function headingOf(rollout: Rollout): string {
  const { state, tally, diagnoses } = rollout;
  const done = describeTally(rollout);
  if (state.kind === 'declined') return '🚫 Rolling restart declined';
  if (state.kind === 'stopping') return `🛑 Rolling restart stopping: ${done}`;
  if (state.kind !== 'ended') return `⏳ Rolling restart: ${done}`;
  if (state.reason !== null) return `🛑 Rolling restart stopped: ${done}`;
  if (tally.restarted < tally.nodes) return `⚠️ Rolling restart done: ${done}`;
  return diagnoses.some(willComeBack)
    ? `🟡 Rolling restart done: ${done}; the leak will come back`
    : `✅ Rolling restart done: ${done}`;
}

function endLine({ state }: Rollout): Line | null {
  if (!('reason' in state) || state.reason === null) return null;
  if (state.by === null) return prose(state.reason);
  const what =
    state.kind === 'declined'
      ? ' declined it. Nothing was restarted.'
      : ' stopped it. No further node will be restarted.';
  return [person(state.by), what];
}

/** For a rollout that has more nodes than the message lists. */
function progressLine({ state, tally: { over, restarted }, underWay, pace }: RolloutReport): Line {
  const parts: Line[] = [
    over > restarted ? [`${formatCount(over - restarted)} passed over`] : [],
    underWay.length > 0 ? [`${underWay.length} under way`] : [],
    state.kind === 'active'
      ? [`about ${formatDuration(pace.workMs)} to go`, ...windowsNote(pace)]
      : [],
  ];
  return joined(
    parts.filter((part) => part.length > 0),
    ' · ',
  );
}

/** Their own lines scroll out of the message, and somebody has to see to them. */
function passedOverLine({ passedOver, over, restarted }: Tally): Line | null {
  if (passedOver.length === 0) return null;
  return [
    'Not restarted: ',
    ...nodeList(passedOver, MAX_NAMES_LENGTH, over - restarted),
    ...prose('. `/kubelet-check history NODE` says why.'),
  ];
}

const MARKS: Readonly<Record<string, string>> = {
  restarted: '✅',
  failed: '🚨',
  'never-ran': '❌',
};

/** The nodes where a restart did harm, and those whose turn was last, is now, and is next. */
function stepLines(report: RolloutReport): Line[] {
  const { tally, underWay, waiting } = report;
  const line = (emoji: string, node: string, status: Line): Line => [
    `${emoji} `,
    code(truncate(node, 70)),
    ' ',
    ...status,
  ];
  const [harmed, others] = partition(tally.latest, ({ didHarm }) => didHarm);
  const begun = [
    ...others.map(({ node, kind, text }) => line(MARKS[kind] ?? '↪️', node, [text])),
    ...underWay.map(({ node, progress }) =>
      progress.kind === 'waiting'
        ? line('🕒', node, waitLine(progress.wait))
        : line('⏳', node, [statusOf(progress)]),
    ),
  ];
  const next = waiting.map(({ node }) =>
    line('▫️', node, [isOver(report) ? 'not restarted' : 'to come']),
  );
  const room = MAX_STEPS_SHOWN - harmed.length - Math.min(2, next.length);
  return [
    ...harmed.map(({ node, text }) => line('⚠️', node, [text])),
    ...takeRight(begun, Math.max(0, room)),
    ...next,
  ].slice(0, MAX_STEPS_SHOWN);
}

function statusOf(progress: Progress): string {
  if (progress.kind === 'verifying') return 'back; watching its pods';
  const isStuck = progress.kind === 'restarting' && progress.stuck !== null;
  return isStuck ? 'its pod has not fired; waiting until it no longer can' : 'restarting';
}
