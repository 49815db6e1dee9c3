import { type Command, HELP_TOPICS } from '../../../platform/slack/command.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  bullets,
  code,
  footnote,
  type View,
  message,
  paragraph,
  prose,
} from '../../../platform/slack/views/blocks.ts';

export function helpView(commands: readonly Command[]): View {
  const examples = HELP_TOPICS.flatMap((topic) =>
    commands.flatMap(({ help }) => (help?.topic === topic ? help.lines : [])),
  );
  const title = "kubelet-check finds what is eating a node's memory.";
  return message(`${title} Try /kubelet-check node-1.`, [
    paragraph([bold(title), ' After ', code('/kubelet-check'), ', type:']),
    bullets(examples.map(prose)),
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
