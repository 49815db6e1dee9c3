// Answers a question about one node, with the depth behind it and its history.
import type { Services } from '../../platform/feature.ts';
import type { Button } from '../../platform/slack/button.ts';
import { command } from '../../platform/slack/command.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import { type NodesFeature, pickerOptions } from '../nodes/index.ts';
import type { RestartsFeature } from '../restarts/index.ts';
import { CHECK, checkClick } from './check-commands.ts';
import { CheckService } from './check-service.ts';
import { detailsClick, savedProfileClick } from './details-commands.ts';
import { HISTORY } from './history-command.ts';
import { REPORT } from './report-command.ts';
import type { CheckUses, DrawReport } from './uses.ts';
import { helpView } from './views/help.ts';

const HELP = command({
  name: 'help',
  aliases: ['--help', '-h', '?'],
  parse: (_, { commands }) => commands,
  run: (_: unknown, conversation, commands) => conversation.whisper(helpView(commands)),
});

export const CHECK_COMMANDS = [CHECK, REPORT, HISTORY, HELP];

export const CHECK_BUTTONS: readonly Button<CheckUses>[] = [
  {
    ids: [ACTIONS.check, ACTIONS.pick],
    press: (uses, conversation, { value }) =>
      conversation.withProgress('check', checkClick(uses, conversation, value)),
    options: async ({ checks }, person, typed) => pickerOptions(await checks.search(person, typed)),
  },
  {
    ids: [ACTIONS.details],
    isDebounced: true,
    press: (uses, conversation, { value }) => detailsClick(uses, conversation, value),
  },
  { ids: [ACTIONS.savedProfile], isDebounced: true, press: savedProfileClick },
];

export function startCheck(
  services: Services,
  nodes: NodesFeature,
  { offers, restartProfiles }: RestartsFeature,
  drawReport: DrawReport,
): CheckUses {
  const checks = new CheckService({ ...services, ...nodes, offers, restartProfiles });
  return { checks, history: nodes.history, drawReport };
}

// What other features may use.
export { helpView } from './views/help.ts';
