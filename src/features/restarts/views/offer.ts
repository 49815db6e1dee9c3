import type { AnyBlock, Button } from '@slack/types';
import { type NodeProcess, programOf, RUNTIME_NAME } from '../../../core/node/node-process.ts';
import { plural, someOf, truncate } from '../../../core/node/units.ts';
import { describeBlockers } from '../../../platform/alertmanager/blockers.ts';
import { ACTIONS, SHARED_BLOCK } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  code,
  joined,
  type Line,
  paragraph,
  person,
  prose,
  time,
} from '../../../platform/slack/views/blocks.ts';
import type { RestartPart } from '../../nodes/index.ts';
import type { CauseOffer, Offer } from '../rules/restart-offer.ts';
import { wontHelp } from '../rules/restart-outcome.ts';
import {
  type Approvable,
  type Approval,
  type RestartRequest,
  termsOf,
  type Wait,
} from '../rules/restart-request.ts';
import { describeWarning, type Warning } from '../rules/warning.ts';

/** Slack's limit on a message's size is shared with whatever the offer is part of. */
const MAX_DOOMED_LENGTH = 1200;
const MAX_DIALOG_LENGTH = 250;
const MAX_WARNING_LENGTH = 320;

function textPart(label: string, text: string): RestartPart {
  return { blocks: [paragraph([bold(label), ...prose(text)])], buttons: [] };
}

/** A restart's button with all that an approver should know, or the reason why there is none. */
export function offerPart(offer: Offer | null): RestartPart {
  if (!offer) return { blocks: [], buttons: [] };
  if (offer.kind === 'useless') return textPart('No restart: ', wontHelp(offer.cure));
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

/** For a cause in an alert or a digest: one button, in a block that marks the message as shared. */
export function causeOfferBlocks(offer: CauseOffer | null): AnyBlock[] {
  if (offer?.kind === 'covered') {
    const covered = paragraph([
      `🔁 Covered by the standing approval of ${namesOf(offer.approvals)} until `,
      time(offer.untilMs),
      '. Each node is restarted when it is due.',
    ]);
    return covered ? [covered] : [];
  }
  const { blocks, buttons } = offer?.kind === 'review' ? reviewPart(offer) : offerPart(offer);
  const [first = null] = buttons.map((each) =>
    offer?.kind === 'open' && each.action_id === ACTIONS.approve
      ? { ...each, text: { ...each.text, text: labelWithNode(offer.request) } }
      : each,
  );
  const row = actions([first]);
  const shared = row && { ...row, block_id: `${SHARED_BLOCK}${first?.value}` };
  return [...blocks, shared].filter((block) => block !== null);
}

/** Among several causes, "Restart kubelet" would not say which. */
export function labelWithNode({
  node,
  component,
}: Pick<NodeProcess, 'node' | 'component'>): string {
  return truncate(`Restart ${component === 'runtime' ? `${RUNTIME_NAME} on ` : ''}${node}`, 75);
}

function reviewPart({ key, nodes }: CauseOffer & { kind: 'review' }): RestartPart {
  const label = `Plan ${plural(nodes, 'restart')}…`;
  return { blocks: [], buttons: [button(label, ACTIONS.reviewRollout, key)] };
}

function approveButton(request: RestartRequest): Button {
  const { id, doomed } = request;
  const value = [id, termsOf(request)].filter(Boolean).join('.');
  if (doomed.length === 0)
    return button(`Restart ${programOf(request)}`, ACTIONS.approve, value, { style: 'primary' });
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

export function cancelButton({ id }: RestartRequest): Button {
  return button('Cancel restart', ACTIONS.decline, id);
}

function doomedLines({ doomed }: RestartRequest): Line[] {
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

/** How many of the first texts fit, with a separator each. */
export function countWithin(texts: readonly string[], maxLength: number): number {
  let length = 0;
  return texts.filter((text) => (length += text.length + 2) <= maxLength).length;
}

function warningLines({ warnings }: RestartRequest): Line[] {
  return warnings.map((each) => ['⚠️ ', ...warningText(each)]);
}

export function warningText(warning: Warning): Line {
  return prose(truncate(describeWarning(warning), MAX_WARNING_LENGTH));
}

export function emergencyLine({ emergency }: RestartRequest): Line | null {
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

/** As text, for a message that must notify nobody. */
export function namesOf(approvals: readonly Approval[]): string {
  return approvals.map(({ by, name }) => name ?? by).join(' and ');
}

export function waitLine(wait: Wait | null): Line {
  switch (wait?.kind) {
    case 'paused':
      return ['It is on hold: ', person(wait.by), ' has paused restarts.'];
    case 'window':
      return ['It will wait for the next maintenance window: ', time(wait.opensAtMs), '.'];
    case 'alerts':
      return prose(`It is on hold while ${describeBlockers(wait.blockers)}.`);
    case 'slot':
      return ['It will wait its turn, behind ', code(wait.behind), '.'];
    default:
      return [];
  }
}
