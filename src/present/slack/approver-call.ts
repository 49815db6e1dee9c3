import { someOf } from '../../model/units.ts';
import type { ApproverCall, Awaited } from '../../services/restart/approver-calls.ts';
import { type Message, listOf, message, paragraph } from './blocks.ts';
import { nodeName } from './cause.ts';
import { notifying, urgent } from './notifying.ts';

/** A reply of its own, since an edit notifies nobody. */
export function approverCallView(call: ApproverCall, { nodes }: Awaited): Message {
  const needs = `needs ${call.isForSecond ? 'a second' : 'an'} approver`;
  const view = message(`A restart of ${someOf(nodes)} ${needs}`, [
    paragraph(['✋ The restart of ', ...listOf(nodes, 3, nodeName), ` ${needs}.`]),
  ]);
  return notifying(call.approvers, urgent(call.urgency, view));
}
