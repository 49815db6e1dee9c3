import type { AnyBlock, Button } from '@slack/types';
import { fingerprintOf } from '../../restart/decisions.ts';
import type { Offer, RolloutOffer } from '../../restart/desk.ts';
import { someOf } from '../../restart/outcome.ts';
import type { Approvable, Request, Wait } from '../../restart/request.ts';
import { plural, truncate } from '../../units.ts';
import { ACTIONS } from '../action-ids.ts';
import {
  type Line,
  bold,
  button,
  code,
  joined,
  paragraph,
  person,
  prose,
  time,
} from '../views/blocks.ts';
import type { RestartPart } from '../views/summary.ts';

/** Slack's limit on a message's size is shared with whatever the offer is part of. */
const MAX_DOOMED_SHOWN = 6;
const MAX_WARNING_LENGTH = 320;

export function textPart(label: string, text: string): RestartPart {
  return { blocks: [paragraph([bold(label), ...prose(text)])], buttons: [] };
}

/** A restart's button with all that an approver should know, or the reason why there is none. */
export function offerPart(offer: Offer): RestartPart {
  if (offer.kind === 'refused') {
    return textPart('No restart from here: ', `${offer.problem.cause} ${offer.problem.next}`);
  }
  const { request, wait } = offer;
  if (request.state.kind !== 'pending') {
    const status = [
      bold('A restart is approved already'),
      ', ',
      ...approvedBy(request),
      '. ',
      ...waitLine(wait),
    ];
    const canCancel = request.state.kind === 'queued';
    return { blocks: [paragraph(status)], buttons: canCancel ? [cancelButton(request)] : [] };
  }
  const warnings = request.warnings.map((text) =>
    prose(`⚠️ ${truncate(text, MAX_WARNING_LENGTH)}`),
  );
  return {
    blocks: [
      paragraph(
        ...doomedLines(request),
        ...warnings,
        emergencyLine(request),
        secondPersonLine(request),
        waitLine(wait),
      ),
    ],
    buttons: [approveButton(request), button('Not now', ACTIONS.decline, request.id)],
  };
}

export function rolloutOfferPart({ rollout, wait, leftOut, warnings }: RolloutOffer): RestartPart {
  const about = (node: string, text: string): Line => [
    code(truncate(node, 60)),
    ': ',
    ...prose(truncate(text, 200)),
  ];
  const firstOf = (label: string, lines: readonly Line[]): Line | null =>
    lines[0]
      ? [
          label,
          ...lines[0],
          ...(lines.length > 1
            ? [` (${lines.length - 1} more: check a node to see its own.)`]
            : []),
        ]
      : null;
  const notes: AnyBlock | null = paragraph(
    firstOf(
      'No restart for ',
      leftOut.map(({ node, problem }) => about(node, problem.cause)),
    ),
    firstOf(
      '⚠️ ',
      warnings.map(({ node, text }) => about(node, text)),
    ),
    rollout && waitLine(wait),
  );
  if (!rollout) return { blocks: [notes], buttons: [] };
  const [first, second] = rollout.steps;
  const label = second
    ? `Restart ${rollout.steps.length} kubelets, one by one`
    : `Restart ${first?.node}`;
  return {
    blocks: [notes],
    buttons: [button(label, ACTIONS.approve, rollout.id, { style: 'primary' })],
  };
}

function approveButton({ id, doomed }: Request): Button {
  if (doomed.length === 0)
    return button('Restart kubelet', ACTIONS.approve, id, { style: 'primary' });
  const pods = plural(doomed.length, 'pod');
  const names = someOf(
    doomed.map(({ name }) => truncate(name, 60)),
    4,
  );
  return button(`Restart and kill ${pods}…`, ACTIONS.override, `${id}.${fingerprintOf(doomed)}`, {
    style: 'danger',
    confirm: {
      title: `Kill ${pods}?`,
      text: `The restart will kill ${names}.`,
      yes: 'Restart anyway',
    },
  });
}

export function cancelButton({ id }: Request): Button {
  return button('Cancel restart', ACTIONS.decline, id);
}

function doomedLines({ doomed }: Request): Line[] {
  if (doomed.length === 0) return [];
  const rest = doomed.length - MAX_DOOMED_SHOWN;
  return [
    [
      bold(
        `⛔ A restart would kill ${plural(doomed.length, 'pod')} that the new kubelet would reject:`,
      ),
    ],
    ...doomed
      .slice(0, MAX_DOOMED_SHOWN)
      .map(({ name, reason }) => [code(truncate(name, 100)), `: ${truncate(reason, 100)}`]),
    rest > 0 ? [`and ${rest} more`] : [],
  ];
}

export function emergencyLine({ emergency }: Request): Line | null {
  return emergency && ['Emergency, says ', person(emergency.by), `: ${emergency.reason}`];
}

export function secondPersonLine(item: Approvable): Line | null {
  return item.approvals.length === 0
    ? null
    : ['So far ', ...approvedBy(item), '. It needs a second approver.'];
}

export function approvedBy({ approvals }: Approvable): Line {
  const last = approvals.at(-1);
  const people = joined(
    approvals.map(({ by }) => [person(by)]),
    ' and ',
  );
  return last ? ['approved by ', ...people, ' (', time(last.atMs), ')'] : [];
}

export function waitLine(wait: Wait | null): Line {
  switch (wait?.kind) {
    case 'paused':
      return ['It is on hold: ', person(wait.by), ' has paused restarts.'];
    case 'window':
      return ['It will wait for the next maintenance window: ', time(wait.opensAtMs), '.'];
    case 'slot':
      return ['It will wait its turn, behind ', code(wait.behind), '.'];
    default:
      return [];
  }
}
