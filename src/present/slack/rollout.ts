import { describeOutcome } from '../../model/restart-outcome.ts';
import {
  type RestartRequest,
  type Rollout,
  type RolloutStep,
  progressOf,
} from '../../model/restart-request.ts';
import { plural, truncate } from '../../model/units.ts';
import { ACTIONS } from './action-ids.ts';
import {
  type Line,
  type Message,
  actions,
  bold,
  button,
  code,
  footnote,
  message,
  paragraph,
  person,
  prose,
} from './blocks.ts';
import { causeLine, willComeBack } from './motive.ts';
import { approvedBy, secondPersonLine, waitLine } from './offer.ts';

const MAX_STEPS_SHOWN = 10;
const MAX_CAUSES_SHOWN = 2;

/** One message for a whole rolling restart. `current` is the request of the node whose turn it is. */
export function rolloutView(
  cluster: string,
  rollout: Rollout,
  current: RestartRequest | null,
): Message {
  const { id, state, steps, stoppedBy } = rollout;
  const heading = headingOf(rollout);
  const turn = steps.findLastIndex(({ outcome, requestId }) => outcome ?? requestId);
  const first = Math.max(0, Math.min(turn - MAX_STEPS_SHOWN + 3, steps.length - MAX_STEPS_SHOWN));
  const shown = steps.slice(first, first + MAX_STEPS_SHOWN);
  const hidden = steps.length - shown.length;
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
        ...causeLines(rollout),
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

function headingOf({ state, steps }: Rollout): string {
  const restarted = steps.filter(({ outcome }) => outcome?.kind === 'restarted').length;
  const tally = `${restarted} of ${plural(steps.length, 'kubelet')} restarted`;
  if (state.kind !== 'done') {
    return state.kind === 'pending'
      ? `✋ A rolling restart of ${plural(steps.length, 'kubelet')} needs approval`
      : `⏳ Rolling restart: ${tally}`;
  }
  if (state.stopped) return `🛑 Rolling restart stopped: ${tally}`;
  if (restarted < steps.length) return `⚠️ Rolling restart done: ${tally}`;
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
  { node, outcome, requestId }: RolloutStep,
  current: RestartRequest | null,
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
    const text = truncate(describeOutcome(outcome).replaceAll('`', ''), 200);
    return line(harmed ? '⚠️' : (marks[outcome.kind] ?? '↪️'), [text]);
  }
  if (!current || current.id !== requestId)
    return line('▫️', [isOver ? 'not restarted' : 'to come']);
  const progress = progressOf(current.state);
  if (progress.kind === 'waiting') return line('🕒', waitLine(progress.wait));
  return line('⏳', [progress.kind === 'verifying' ? 'back; watching its pods' : 'restarting']);
}
