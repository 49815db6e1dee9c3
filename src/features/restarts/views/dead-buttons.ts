import type { ActionsBlock, AnyBlock, Button } from '@slack/types';
import type { RestartRequest, Rollout } from '../rules/restart-request.ts';
import { ACTIONS, REQUEST_BLOCK, SHARED_BLOCK } from '../../../platform/slack/views/action-ids.ts';
import {
  type Line,
  type View,
  actions,
  paragraph,
  person,
  prose,
} from '../../../platform/slack/views/blocks.ts';
import { approvedBy } from './offer.ts';

const DECIDING: readonly string[] = [ACTIONS.approve, ACTIONS.override, ACTIONS.decline];

/** A button that approves or calls off a restart. */
export interface RestartButton {
  readonly id: string;
  readonly isShared: boolean;
  readonly approves: boolean;
}

function isRow(block: AnyBlock): block is ActionsBlock {
  return block.type === 'actions';
}

function idOf(element: ActionsBlock['elements'][number]): string | null {
  const { action_id = '', value = '' } = element as Button;
  return DECIDING.includes(action_id) ? (value.split('.')[0] ?? null) : null;
}

/** One for each row. A request's own message is left out: it is rewritten whole as that moves on. */
export function restartButtonsOf({ blocks }: View): RestartButton[] {
  return blocks.filter(isRow).flatMap(({ block_id = '', elements }) => {
    const first = elements.find(idOf);
    const id = first && idOf(first);
    if (!id || block_id.startsWith(REQUEST_BLOCK)) return [];
    const isShared = block_id.startsWith(SHARED_BLOCK);
    return [{ id, isShared, approves: first.action_id !== ACTIONS.decline }];
  });
}

/** Puts what became of a restart where its buttons were. Other buttons stay. */
export function withoutButtons(
  view: View,
  id: string,
  item: RestartRequest | Rollout | null,
): View {
  const blocks = view.blocks.flatMap((block) => {
    if (!isRow(block) || !block.elements.some((each) => idOf(each) === id)) return [block];
    return [paragraph(fateOf(item)), actions(block.elements.filter((each) => idOf(each) !== id))];
  });
  return { ...view, blocks: blocks.filter((block) => block !== null) };
}

/** It is written once, so it says only what stays true. */
function fateOf(item: RestartRequest | Rollout | null): Line {
  const outcome = item && 'outcome' in item.state ? item.state.outcome : null;
  if (outcome && 'by' in outcome) return ['🚫 ', person(outcome.by), ' called this restart off.'];
  if (item && item.state.kind !== 'pending' && item.approvals.length > 0) {
    return [
      'This restart was ',
      ...approvedBy(item),
      ...prose('. `/kubelet-check history` shows how it went.'),
    ];
  }
  return ['The restart button has expired. Check the node again for a fresh one.'];
}
