import { ACTIONS } from '../action-ids.ts';
import { type Message, actions, bold, code, message, paragraph } from './blocks.ts';

const EXAMPLES = [
  ['node-1', 'is this kubelet leaking?'],
  ['all', 'the fleet, worst first; add a cluster or -l pool=batch'],
  ['restart node-1', 'ask for approval; in an emergency add --now and a reason'],
  ['history node-1', 'who restarted what'],
  ['digest weekdays 9am Europe/Berlin', "this channel's digest; also now and off"],
  ['snooze node-1 2d', 'quiet the alerts of a node, a cause or a cluster'],
  ['pause', 'hold all restarts until an approver types resume'],
] as const;

export function helpView(): Message {
  const title = 'kubelet-check finds kubelets that leak memory.';
  return message(`${title} Try /kubelet-check node-1.`, [
    paragraph([bold(title), ' After ', code('/kubelet-check'), ', type:']),
    paragraph(...EXAMPLES.map(([typed, does]) => [code(typed), `  ${does}`])),
    actions([
      {
        type: 'external_select',
        action_id: ACTIONS.pick,
        placeholder: { type: 'plain_text', text: 'Find a node to check' },
        min_query_length: 0,
      },
    ]),
  ]);
}
