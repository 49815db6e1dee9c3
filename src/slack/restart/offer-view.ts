import type { AnyBlock, Button } from '@slack/types';
import { termsOf } from '../../restart/decisions.ts';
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
const MAX_DOOMED_LENGTH = 1200;
const MAX_DIALOG_LENGTH = 250;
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
  return {
    blocks: [
      paragraph(
        ...doomedLines(request),
        ...warningLines(request),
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
    buttons: [
      button(label, ACTIONS.approve, rollout.id, { style: 'primary' }),
      button('Not now', ACTIONS.decline, rollout.id),
    ],
  };
}

function approveButton(request: Request): Button {
  const { id, doomed } = request;
  const value = [id, termsOf(request)].filter(Boolean).join('.');
  if (doomed.length === 0)
    return button('Restart kubelet', ACTIONS.approve, value, { style: 'primary' });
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

export function cancelButton({ id }: Request): Button {
  return button('Cancel restart', ACTIONS.decline, id);
}

function doomedLines({ doomed }: Request): Line[] {
  if (doomed.length === 0) return [];
  const all = doomed.map(
    ({ name, reason }) => `\`${truncate(name, 100)}\`: ${truncate(reason, 100)}`,
  );
  const shown = all.slice(0, Math.min(20, countWithin(all, MAX_DOOMED_LENGTH)));
  return [
    [
      bold(
        `⛔ A restart would kill ${plural(doomed.length, 'pod')} that the new kubelet would reject:`,
      ),
    ],
    ...shown.map(prose),
    shown.length < all.length ? [`and ${all.length - shown.length} more`] : [],
  ];
}

/** How many of the first texts fit, with a separator each. */
function countWithin(texts: readonly string[], maxLength: number): number {
  let length = 0;
  return texts.filter((text) => (length += text.length + 2) <= maxLength).length;
}

export function warningLines({ warnings }: Request): Line[] {
  return warnings.map((text) => prose(`⚠️ ${truncate(text, MAX_WARNING_LENGTH)}`));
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
