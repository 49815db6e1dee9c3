import type { AnyBlock, Button } from '@slack/types';
import { programOf, RUNTIME_NAME, theProgram } from '../../../core/node/node-process.ts';
import { keyOf } from '../../../core/node/target.ts';
import { plural, someOf, truncate } from '../../../core/node/units.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import { ACTIONS, REQUEST_BLOCK, SHARED_BLOCK } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  footnote,
  type Line,
  message,
  paragraph,
  person,
  prose,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { type Hazards, termsOf } from '../rules/hazards.ts';
import type { Progress, RestartReport } from '../rules/report.ts';
import type { RestartTarget } from '../rules/restart-command.ts';
import { describeOutcome, freedLittle, restartFigures } from '../rules/restart-outcome.ts';
import type { Restarted, ShownDiagnosis } from '../rules/restart.ts';
import { someInCode } from '../rules/text.ts';
import {
  approvedBy,
  causeLine,
  countWithin,
  headLine,
  linked,
  secondPersonLine,
  waitLine,
  warningText,
  willComeBack,
} from './lines.ts';

// The message about the restart of one node, from its offer to its outcome.

/** Slack's limit on a message's size is shared with whatever the offer is part of. */
const MAX_DOOMED_LENGTH = 1200;
const MAX_DIALOG_LENGTH = 250;

interface Face {
  readonly emoji: string;
  readonly title: string;
  /** Ends the first line, after the approvers. */
  readonly caveat?: string;
  readonly lines: readonly (Line | null)[];
  readonly buttons?: readonly (Button | null)[];
}

const RUNTIME_CAVEAT = ' Open exec streams and image pulls break.';

export function restartView(report: RestartReport): View {
  const { cluster, node, progress, diagnosis, standingId } = report;
  const { emoji, title, caveat = '', lines, buttons = [] } = faceOf(report);
  const heading = `${emoji} ${node}: ${title}`;
  const isRestarted = progress.kind === 'done' && progress.outcome.kind === 'restarted';
  const isOffer = progress.kind === 'pending';
  const again =
    progress.kind === 'done' ? button('Check again', ACTIONS.check, keyOf(cluster, node)) : null;
  const view = message(
    heading + caveat,
    [
      isOffer ? paragraph(...(diagnosis?.lead ?? []).map(prose)) : null,
      paragraph(
        [...headLine(heading, report), caveat].filter(Boolean),
        standingId ? [`Automatic, under standing approval ${standingId}.`] : null,
        ...lines,
        // This message may have taken the place of the check's summary.
        ...(diagnosis ? diagnosisLines(diagnosis, isRestarted) : []),
        isOffer ? null : emergencyLine(report),
      ),
      isOffer ? termsBlock(report) : null,
      rowOf(report, [...buttons, again]),
      footnote(`Cluster ${cluster}`),
    ],
    report.consents.map(({ by }) => by),
  );
  return { ...view, about: aboutNodes(cluster, [node]) };
}

/** After a restart, its cause has a line further up. */
function diagnosisLines({ text, bug, evidence }: ShownDiagnosis, isRestarted: boolean): Line[] {
  const found = bug && !text.includes(bug.reference) ? `${text} ${bug.sentence}` : text;
  return [
    isRestarted ? [] : linked(found, bug),
    evidence.length > 0 ? [bold('Why: '), ...prose(evidence.join(' '))] : [],
  ];
}

/** For a summary or an alert, which has the diagnosis already, and stays as it is around these. */
export function restartBlocks(
  report: RestartReport,
  { isShared }: { isShared: boolean },
): (AnyBlock | null)[] {
  const { emoji, title, lines, buttons = [] } = faceOf(report);
  const { id, node, progress, consents, wait } = report;
  if (progress.kind === 'done') {
    const outcome = paragraph(
      headLine(`${emoji} ${node}: ${title}`, report),
      ...lines.slice(progress.outcome.kind === 'restarted' ? 1 : 0),
    );
    return [outcome, isShared ? null : rowOf(report, buttons)];
  }
  const approved = [
    bold('A restart is approved already'),
    ', ',
    ...approvedBy(consents),
    '. ',
    ...waitLine(wait),
  ];
  const text = progress.kind === 'pending' ? termsBlock(report) : paragraph(approved);
  if (!isShared) return [text, actions(buttons)];
  const [first = null] = buttons;
  // Among several causes, "Restart kubelet" would not say which.
  const isPlain = first?.action_id === ACTIONS.approve;
  const named = isPlain
    ? { ...first, text: { ...first.text, text: labelWithNode(report) } }
    : first;
  return [text, sharedRow(id, named)];
}

/** A click there must not rewrite the message, which is about more than this button. */
export function sharedRow(id: string, only: Button | null): AnyBlock | null {
  const row = actions([only]);
  return row && { ...row, block_id: `${SHARED_BLOCK}${id}` };
}

function rowOf({ id }: RestartReport, buttons: readonly (Button | null)[]): AnyBlock | null {
  const row = actions(buttons);
  return row && { ...row, block_id: `${REQUEST_BLOCK}${id}` };
}

export function labelWithNode({ node, component }: RestartTarget): string {
  return truncate(`Restart ${component === 'runtime' ? `${RUNTIME_NAME} on ` : ''}${node}`, 75);
}

function faceOf(report: RestartReport): Face {
  const { id, progress, requestedBy, doomed, component } = report;
  const cancel = button('Cancel restart', ACTIONS.decline, id);
  switch (progress.kind) {
    case 'pending': {
      const effect = doomed.length === 0 ? '. Containers keep running.' : '.';
      const caveat = component === 'runtime' ? RUNTIME_CAVEAT : '';
      return {
        emoji: '✋',
        title: `a ${programOf(report)} restart needs approval`,
        lines: [requestedBy ? ['Asked for by ', person(requestedBy), effect + caveat] : null],
        buttons: [approveButton(report), button('Not now', ACTIONS.decline, id)],
      };
    }
    case 'waiting':
      return {
        emoji: '🕒',
        title: 'restart waiting',
        lines: [waitLine(progress.wait)],
        buttons: [cancel],
      };
    case 'restarting':
      return {
        emoji: '⏳',
        title: `restarting ${theProgram(report)}`,
        lines: [delayLine(progress)],
        buttons: progress.retry === null ? [] : [cancel],
      };
    case 'verifying':
      return {
        emoji: '⏳',
        title: `${theProgram(report)} is back`,
        lines: [['Watching the node and its pods before calling it done.']],
      };
    case 'done':
      return outcomeFace(report, progress);
  }
}

function delayLine({ stuck, retry }: Progress & { kind: 'restarting' }): Line | null {
  if (!stuck)
    return retry === null ? null : prose(`Not started yet. ${retry} The bot is trying again.`);
  return [
    ...prose(`The restart pod has not fired: ${stuck.reason}. The bot waits until just after `),
    time(stuck.deadlineMs),
    ', when it no longer can.',
  ];
}

function outcomeFace(
  report: RestartReport,
  { outcome, dueAtMs }: Progress & { kind: 'done' },
): Face {
  const { cluster, node, diagnosis } = report;
  const text = prose(describeOutcome(outcome, report));
  switch (outcome.kind) {
    case 'restarted': {
      const cause = report.allowsStanding && !freedLittle(outcome) && diagnosis?.leak?.cause;
      return {
        emoji: outcome.unreadyPods.length > 0 ? '⚠️' : willComeBack(diagnosis) ? '🟡' : '✅',
        title: `${programOf(report)} restarted`,
        caveat: willComeBack(diagnosis) ? '; the leak will come back' : '',
        lines: [
          causeLine(diagnosis),
          [restartFigures(outcome)],
          ...afterthoughts(report, outcome).map(prose),
          typeof dueAtMs === 'number'
            ? ['It needs the next restart by ', time(dueAtMs), '.']
            : null,
        ],
        buttons: [
          cause
            ? button('Restart whenever needed…', ACTIONS.askStanding, keyOf(cluster, cause))
            : null,
          report.hasSavedProfile
            ? button('Profile from before', ACTIONS.savedProfile, keyOf(cluster, node))
            : null,
        ],
      };
    }
    case 'failed':
      return {
        emoji: '🚨',
        title: 'the restart failed',
        lines: [text, haltAdvice(cluster, report)],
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
      return { emoji: '❌', title: `${theProgram(report)} was not restarted`, lines: [text] };
  }
}

function afterthoughts({ diagnosis, component }: RestartReport, outcome: Restarted): string[] {
  const names = (pods: readonly string[]): string =>
    someInCode(
      pods.map((pod) => truncate(pod, 100)),
      5,
    );
  return [
    outcome.unreadyPods.length > 0 && `Ready before and not now: ${names(outcome.unreadyPods)}.`,
    outcome.departedPods.length > 0 &&
      `Completed, scaled down or replaced meanwhile: ${names(outcome.departedPods)}.`,
    freedLittle(outcome) &&
      (component === 'runtime'
        ? 'Memory did not fall. It may be in the shims, which outlive containerd: recreate their pods, or replace the node.'
        : 'Memory did not fall, so the kubelet was not holding on to any.'),
    diagnosis?.upgradeTo &&
      component !== 'runtime' &&
      `${diagnosis.version} still has the bug. ${diagnosis.upgradeTo} fixes it.`,
  ].filter((text) => typeof text === 'string');
}

export function haltAdvice(cluster: string, of: RestartTarget): Line {
  return prose(
    `All restarts in ${cluster} are halted. On the node, run \`journalctl -u ${programOf(of)}\`. Then an approver can run \`/kubelet-check resume ${cluster}\`.`,
  );
}

/** All that an approver should know before the click. */
function termsBlock(report: RestartReport): AnyBlock | null {
  return paragraph(
    ...doomedLines(report),
    ...report.warnings.map((each) => ['⚠️ ', ...warningText(each)]),
    emergencyLine(report),
    secondPersonLine(report.consents),
    waitLine(report.wait),
  );
}

function emergencyLine({ emergency }: RestartReport): Line | null {
  return emergency && ['Emergency, says ', person(emergency.by), `: ${emergency.reason}`];
}

function doomedLines({ doomed }: Hazards): Line[] {
  if (doomed.length === 0) return [];
  const all = doomed.map(
    ({ name, reason }) => `\`${truncate(name, 100)}\`: ${truncate(reason, 100)}`,
  );
  const shown = all.slice(0, Math.min(20, countWithin(all, MAX_DOOMED_LENGTH)));
  return [
    [
      bold(
        `⛔ A restart would kill ${plural(doomed.length, 'pod')} that the new kubelet would reject or evict:`,
      ),
    ],
    ...shown.map(prose),
    shown.length < all.length ? [`and ${all.length - shown.length} more`] : [],
  ];
}

function approveButton(report: RestartReport): Button {
  const { id, doomed } = report;
  const value = [id, termsOf(report)].filter(Boolean).join('.');
  if (doomed.length === 0)
    return button(`Restart ${programOf(report)}`, ACTIONS.approve, value, { style: 'primary' });
  const pods = plural(doomed.length, 'pod');
  const all = doomed.map(({ name }) => truncate(name, 80));
  const names = someOf(all, countWithin(all, MAX_DIALOG_LENGTH));
  return button(`Restart and kill ${pods}…`, ACTIONS.override, value, {
    style: 'danger',
    confirm: {
      title: `Kill ${pods}?`,
      text: `The restart will kill ${names}.`,
      yes: 'Restart anyway',
    },
  });
}
