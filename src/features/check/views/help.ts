import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  type Message,
  actions,
  bold,
  bullets,
  code,
  footnote,
  message,
  paragraph,
  prose,
} from '../../../platform/slack/views/blocks.ts';

const EXAMPLES = [
  '`node-1`: is this kubelet leaking?',
  '`pod shop/cart-0`, `10.0.3.7:9100` or a pasted alert: the same, for that node',
  '`all`, `all prod` or `-l pool=batch`: the fleet, worst first',
  '`versions`: which nodes run a kubelet or runtime with a known leak',
  '`restart node-1`: ask for approval. In an emergency, add `--now` and a reason',
  '`plan until 31 January`: which nodes will not last. `auto-restart` approves their restarts ahead',
  "`history` or `history node-1`: the leak's course, alerts, snoozes and restarts",
  "`digest weekdays 9am Europe/Berlin`, `digest now`, `digest off`: this channel's digest",
  '`snooze node-1 2d upgrade on Monday`: quiet the alerts of a node, a cause or a cluster',
  '`pause`: hold all restarts until an approver types `resume`',
];

export function helpView(): Message {
  const title = 'kubelet-check finds kubelets that leak memory.';
  return message(`${title} Try /kubelet-check node-1.`, [
    paragraph([bold(title), ' After ', code('/kubelet-check'), ', type:']),
    bullets(EXAMPLES.map(prose)),
    footnote(
      "A mention or a DM works too. In a node's or an alert's thread, leave the name out. Send a profile, a dump or a table that way to have it read.",
    ),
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
