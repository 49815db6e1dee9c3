import { programsOn } from '../../../core/node/node-process.ts';
import type { Pace, RestartReport } from '../rules/restart-offer.ts';
import { describeOutcome, describeTally } from '../rules/restart-outcome.ts';
import {
  progressOf,
  type RestartRequest,
  type Rollout,
  type RolloutStep,
  subjectOf,
  tallyOf,
} from '../rules/restart-request.ts';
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
  type View,
  message,
  paragraph,
  person,
  prose,
} from '../../../platform/slack/views/blocks.ts';
import { causeLine, willComeBack } from './motive.ts';
import { approvedBy, secondPersonLine, waitLine } from './offer.ts';
import { hazardLines, names, windowsNote } from './rollout-offer.ts';

const MAX_STEPS_SHOWN = 10;
const MAX_CAUSES_SHOWN = 2;
const MAX_PASSED_OVER_LENGTH = 600;

/** One message for a whole rolling restart. */
export function rolloutView(report: Extract<RestartReport, { item: Rollout }>): View {
  const { cluster, item: rollout, current, pace } = report;
  const { id, state, steps, stoppedBy } = rollout;
  const heading = headingOf(rollout);
  const turn = steps.findLastIndex(({ outcome, requestId }) => outcome ?? requestId);
  const first = Math.max(0, Math.min(turn - MAX_STEPS_SHOWN + 3, steps.length - MAX_STEPS_SHOWN));
  const shown = steps.slice(first, first + MAX_STEPS_SHOWN);
  const hidden = tallyOf(rollout).nodes - shown.length;
  const isPending = state.kind === 'pending';
  return message(
    heading,
    [
      paragraph(
        [
          bold(heading),
          ...(isPending || rollout.approvals.length === 0 ? [] : [', ', ...approvedBy(rollout)]),
        ],
        isPending ? secondPersonLine(rollout) : null,
        endLine(rollout),
        hidden > 0 ? progressLine(rollout, current.length, pace) : null,
        hidden > 0 ? passedOverLine(rollout) : null,
        ...causeLines(rollout),
        // The second approver may see no other message.
        ...(isPending ? hazardLines(rollout) : []),
      ),
      paragraph(...shown.map((step) => stepLine(step, current, state.kind === 'done'))),
      actions([
        isPending ? button('Approve too', ACTIONS.approve, id, { style: 'primary' }) : null,
        state.kind === 'done' || stoppedBy
          ? null
          : button('Stop', ACTIONS.stop, id, { style: 'danger' }),
      ]),
      footnote(
        `Cluster ${cluster}` +
          (hidden > 0 ? ` · ${plural(hidden, 'more node')}: see /kubelet-check history` : ''),
      ),
    ],
    rollout.approvals.map(({ by }) => by),
  );
}

/** For a rollout that has more nodes than the message lists. */
function progressLine(rollout: Rollout, underWay: number, pace: Pace): Line {
  const { restarted, over } = tallyOf(rollout);
  const isRunning = rollout.state.kind === 'running' && !rollout.stoppedBy;
  const parts: Line[] = [
    over > restarted ? [`${formatCount(over - restarted)} passed over`] : [],
    underWay > 0 ? [`${underWay} under way`] : [],
    isRunning ? [`about ${formatDuration(pace.workMs)} to go`, ...windowsNote(pace)] : [],
  ];
  return joined(
    parts.filter((part) => part.length > 0),
    ' · ',
  );
}

/** Their own lines scroll out of the message, and somebody has to see to them. */
function passedOverLine({ steps, backlog }: Rollout): Line | null {
  const nodes = [
    ...(backlog?.passedOver ?? []),
    ...steps
      .filter(({ outcome }) => outcome && outcome.kind !== 'restarted')
      .map(({ node }) => node),
  ];
  if (nodes.length === 0) return null;
  return [
    'Not restarted: ',
    ...names(nodes, MAX_PASSED_OVER_LENGTH),
    ...prose('. `/kubelet-check history NODE` says why.'),
  ];
}

function headingOf(rollout: Rollout): string {
  const { state, steps } = rollout;
  const { nodes, restarted } = tallyOf(rollout);
  const tally = describeTally(rollout);
  if (state.kind !== 'done') {
    return state.kind === 'pending'
      ? `✋ A rolling restart of ${programsOn(nodes, subjectOf(rollout))} needs approval`
      : `⏳ Rolling restart: ${tally}`;
  }
  if (state.stopped) return `🛑 Rolling restart stopped: ${tally}`;
  if (restarted < nodes) return `⚠️ Rolling restart done: ${tally}`;
  return steps.some(({ motive }) => willComeBack(motive))
    ? `🟡 Rolling restart done: ${tally}; the leak will come back`
    : `✅ Rolling restart done: ${tally}`;
}

function causeLines({ steps }: Rollout): (Line | null)[] {
  const causes = new Map(steps.map(({ motive }) => [motive?.leak?.title, motive]));
  causes.delete(undefined);
  return [...causes.values()].slice(0, MAX_CAUSES_SHOWN).map(causeLine);
}

function endLine({ state, stoppedBy }: Rollout): Line | null {
  if (stoppedBy) return [person(stoppedBy), ' stopped it. No further node will be restarted.'];
  return state.kind === 'done' && state.stopped ? prose(state.stopped) : null;
}

function stepLine(
  { node, component, outcome, requestId }: RolloutStep,
  current: readonly RestartRequest[],
  isOver: boolean,
): Line {
  const line = (emoji: string, status: Line): Line => [
    `${emoji} `,
    code(truncate(node, 70)),
    ' ',
    ...status,
  ];
  if (outcome) {
    const marks: Readonly<Record<string, string>> = {
      restarted: '✅',
      failed: '🚨',
      'never-ran': '❌',
    };
    const harmed = outcome.kind === 'restarted' && outcome.unreadyPods.length > 0;
    const text = truncate(describeOutcome(outcome, { component }).replaceAll('`', ''), 200);
    return line(harmed ? '⚠️' : (marks[outcome.kind] ?? '↪️'), [text]);
  }
  const request = current.find(({ id }) => id === requestId);
  if (!request) return line('▫️', [isOver ? 'not restarted' : 'to come']);
  const progress = progressOf(request.state);
  if (progress.kind === 'waiting') return line('🕒', waitLine(progress.wait));
  return line('⏳', [progress.kind === 'verifying' ? 'back; watching its pods' : 'restarting']);
}
