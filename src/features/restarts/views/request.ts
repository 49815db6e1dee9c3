import type { AnyBlock, Button } from '@slack/types';
import { programOf, theProgram } from '../../../core/node/node-process.ts';
import { describeOutcome, freedLittle, restartFigures } from '../rules/restart-outcome.ts';
import {
  type Outcome,
  progressOf,
  type Restarted,
  type RestartRequest,
  type Wait,
} from '../rules/restart-request.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatDuration, someOf, truncate } from '../../../core/node/units.ts';
import { ACTIONS, REQUEST_BLOCK } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  footnote,
  type Line,
  type View,
  message,
  paragraph,
  person,
  prose,
  time,
} from '../../../platform/slack/views/blocks.ts';
import { causeLine, restartedMark, willComeBack } from './motive.ts';
import { shortName } from '../../../platform/slack/views/notifying.ts';
import { approvedBy, cancelButton, emergencyLine, offerPart, waitLine } from './offer.ts';

interface Face {
  readonly emoji: string;
  readonly title: string;
  /** Ends the first line, after the approvers. */
  readonly caveat?: string;
  readonly lines: readonly (Line | null)[];
  readonly blocks?: readonly (AnyBlock | null)[];
  readonly buttons?: readonly Button[];
}

const RUNTIME_CAVEAT = ' Open exec streams and image pulls break.';

/** A request in any state. `wait` is what a pending one would have to wait for. */
export function requestView(
  cluster: string,
  request: RestartRequest,
  wait: Wait | null = null,
  allowsStanding?: boolean,
): View {
  const {
    emoji,
    title,
    caveat = '',
    lines,
    blocks = [],
    buttons = [],
  } = faceOf(cluster, request, wait);
  const heading = `${emoji} ${request.node}: ${title}`;
  const isApproved = request.state.kind !== 'pending' && request.approvals.length > 0;
  const isOver = request.state.kind === 'done';
  const isRestarted = request.state.kind === 'done' && request.state.outcome.kind === 'restarted';
  const row = actions([
    standingButton(cluster, request, allowsStanding),
    ...buttons,
    isOver ? button('Check again', ACTIONS.check, keyOf(cluster, request.node)) : null,
  ]);
  return message(
    heading + caveat,
    [
      paragraph(
        [bold(heading), ...(isApproved ? [', ', ...approvedBy(request)] : []), caveat].filter(
          Boolean,
        ),
        request.grant ? [`Under standing approval ${request.grant.id}.`] : null,
        ...lines,
        // This message may have taken the place of the check's summary.
        request.motive && !isRestarted ? prose(request.motive.finding) : null,
        isApproved ? emergencyLine(request) : null,
      ),
      ...blocks,
      row && { ...row, block_id: `${REQUEST_BLOCK}${request.id}` },
      footnote(`Cluster ${cluster}`),
    ],
    request.approvals.map(({ by }) => by),
  );
}

function standingButton(
  cluster: string,
  { state, motive }: RestartRequest,
  isAllowed = false,
): Button | null {
  const hasHelped =
    state.kind === 'done' && state.outcome.kind === 'restarted' && !freedLittle(state.outcome);
  const cause = isAllowed && hasHelped && motive?.leak?.cause;
  return cause
    ? button('Restart whenever needed…', ACTIONS.askStanding, keyOf(cluster, cause))
    : null;
}

function faceOf(cluster: string, request: RestartRequest, wait: Wait | null): Face {
  const progress = progressOf(request.state);
  switch (progress.kind) {
    case 'pending':
      return {
        emoji: '✋',
        title: `a ${programOf(request)} restart needs approval`,
        lines: [
          request.requestedBy
            ? [
                'Asked for by ',
                person(request.requestedBy),
                request.doomed.length === 0 ? '. Containers keep running.' : '.',
                ...(request.component === 'runtime' ? [RUNTIME_CAVEAT] : []),
              ]
            : null,
        ],
        ...offerPart({ kind: 'open', request, wait }),
      };
    case 'waiting':
      return {
        emoji: '🕒',
        title: 'restart waiting',
        lines: [waitLine(progress.wait)],
        buttons: [cancelButton(request)],
      };
    case 'restarting': {
      const podProblem = progress.podProblem && [
        ...prose(
          `The restart pod has not fired: ${progress.podProblem}. The bot waits until just after `,
        ),
        time(request.launch?.deadlineMs ?? 0),
        ', when it no longer can.',
      ];
      const retry =
        request.retry && prose(`Not started yet. ${request.retry.reason} The bot is trying again.`);
      return {
        emoji: '⏳',
        title: `restarting ${theProgram(request)}`,
        lines: [podProblem || retry || null],
        buttons: retry ? [cancelButton(request)] : [],
      };
    }
    case 'verifying':
      return {
        emoji: '⏳',
        title: `${theProgram(request)} is back`,
        lines: [['Watching the node and its pods before calling it done.']],
      };
    case 'done':
      return outcomeFace(cluster, request, progress.outcome);
  }
}

function outcomeFace(cluster: string, request: RestartRequest, outcome: Outcome): Face {
  const text = prose(describeOutcome(outcome, request));
  switch (outcome.kind) {
    case 'restarted':
      return {
        emoji: restartedMark(outcome, request.motive),
        title: `${programOf(request)} restarted`,
        caveat: willComeBack(request.motive) ? '; the leak will come back' : '',
        lines: [
          causeLine(request.motive),
          [restartFigures(outcome)],
          ...afterthoughts(request, outcome).map(prose),
        ],
        buttons: request.hasSavedProfile
          ? [button('Profile from before', ACTIONS.savedProfile, keyOf(cluster, request.node))]
          : [],
      };
    case 'failed':
      return {
        emoji: '🚨',
        title: 'the restart failed',
        lines: [text, prose(haltAdvice(cluster, request))],
      };
    case 'declined':
    case 'cancelled':
      return {
        emoji: '🚫',
        title: `restart ${outcome.kind}`,
        lines: [[person(outcome.by), ' called it off. ', ...text]],
      };
    case 'node-gone':
    case 'superseded':
      return { emoji: '↪️', title: 'no restart is needed any more', lines: [text] };
    default:
      return { emoji: '❌', title: `${theProgram(request)} was not restarted`, lines: [text] };
  }
}

function afterthoughts(
  { motive, component, processStartMs, state }: RestartRequest,
  outcome: Restarted,
): string[] {
  const names = (pods: readonly string[]): string =>
    someOf(
      pods.map((pod) => `\`${truncate(pod, 100)}\``),
      5,
    );
  const grewInMs = state.kind === 'done' ? state.atMs - processStartMs : 0;
  return [
    outcome.unreadyPods.length > 0 && `Ready before and not now: ${names(outcome.unreadyPods)}.`,
    outcome.departedPods.length > 0 &&
      `Completed, scaled down or replaced meanwhile: ${names(outcome.departedPods)}.`,
    freedLittle(outcome) &&
      (component === 'runtime'
        ? 'Memory did not fall. It may be in the shims, which outlive containerd: recreate their pods, or replace the node.'
        : 'Memory did not fall, so the kubelet was not holding on to any.'),
    motive?.upgradeTo &&
      component !== 'runtime' &&
      `${motive.kubeletVersion} still has the bug: expect this again in about ${formatDuration(grewInMs)}. ${motive.upgradeTo} fixes it.`,
  ].filter((text) => typeof text === 'string');
}

function haltAdvice(cluster: string, request: RestartRequest): string {
  return `All restarts in ${cluster} are halted. On the node, run \`journalctl -u ${programOf(request)}\`. Then an approver can run \`/kubelet-check resume ${cluster}\`.`;
}

/** A message of its own, since an edit notifies nobody. */
export function haltView(cluster: string, request: RestartRequest): View {
  const why = request.state.kind === 'done' ? describeOutcome(request.state.outcome, request) : '';
  const heading = `🚨 ${request.node} needs a person now`;
  return message(
    `Critical · ${shortName(request.node)} needs a person now. ${why}`,
    [
      paragraph(
        [bold(heading)],
        request.approvals.length > 0 ? ['Its restart was ', ...approvedBy(request), '.'] : null,
        prose(why),
        prose(haltAdvice(cluster, request)),
      ),
    ],
    request.approvals.map(({ by }) => by),
  );
}
