import { someOf } from '../../../core/node/units.ts';
import {
  listOf,
  type View,
  message,
  notice,
  paragraph,
} from '../../../platform/slack/views/blocks.ts';
import { notifying, urgent } from '../../../platform/slack/views/notifying.ts';
import { nodeName } from '../../nodes/index.ts';
import type { ApproverCall, Awaited } from '../approver-calls.ts';

/** A reply of its own, since an edit notifies nobody. */
export function approverCallView(
  call: ApproverCall,
  { cluster, nodes, isStanding }: Awaited,
): View {
  const needs = `needs ${call.isForSecond ? 'a second' : 'an'} approver`;
  if (isStanding)
    return notifying(call.approvers, notice(`✋ A standing approval in ${cluster} ${needs}.`));
  const view = message(`A restart of ${someOf(nodes)} ${needs}`, [
    paragraph(['✋ The restart of ', ...listOf(nodes, 3, nodeName), ` ${needs}.`]),
  ]);
  return notifying(call.approvers, urgent(call.urgency, view));
}
