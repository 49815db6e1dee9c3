import type { Button } from '../../../platform/slack/button.ts';
import { atMostOneName } from '../../../platform/slack/command-text.ts';
import { command } from '../../../platform/slack/command.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import { parseRestart } from './parse-restart.ts';
import {
  approveClick,
  callOffClick,
  pauseCommand,
  restartCommand,
  resumeCommand,
  showAsking,
} from './restart-commands.ts';
import {
  askStanding,
  autoRestartCommand,
  autoRestartOffCommand,
  planCommand,
} from './standing-commands.ts';
import { autoRestartOffIn, pauseIn } from './stop-words.ts';
import type { RestartUses } from './uses.ts';

export const RESTART_COMMANDS = [
  command({
    name: 'restart',
    mistakenAs: ['reboot'],
    notDone: 'Nothing was restarted',
    help: {
      topic: 'fix',
      lines: ['`restart node-1`: ask for approval. In an emergency, add `--now` and a reason'],
    },
    parse: parseRestart,
    run: (uses: RestartUses, conversation, args) =>
      conversation.withProgress('restart', restartCommand(uses, conversation, args)),
  }),
  command({
    name: 'plan',
    help: {
      topic: 'more',
      lines: [
        '`plan until 31 January`: which nodes will not last. `auto-restart` approves their restarts ahead',
      ],
    },
    parse: (rest) => rest,
    run: planCommand,
  }),
  command({
    name: 'auto-restart',
    notDone: 'No standing approval was given or ended',
    parse: (rest, { thread }) =>
      thread?.cause && /^(until|till|for)\b/i.test(rest)
        ? `${thread.cluster}/${thread.cause.snoozeName} ${rest}`
        : rest,
    run: autoRestartCommand,
  }),
  command({
    name: 'auto-restart off',
    isStop: true,
    takes: (text) => autoRestartOffIn(text) !== null,
    parse: (text) => autoRestartOffIn(text) ?? { before: '', after: '' },
    run: autoRestartOffCommand,
  }),
  command({
    name: 'pause',
    mistakenAs: ['stop', 'halt'],
    notDone: 'Nothing was paused',
    help: {
      topic: 'stop',
      lines: [
        '`pause`: hold all restarts until an approver types `resume`. `auto-restart off` ends automatic ones',
      ],
    },
    isStop: true,
    takes: (text) => pauseIn(text) !== null,
    parse: (text) => pauseIn(text) ?? '',
    run: pauseCommand,
  }),
  command({
    name: 'resume',
    mistakenAs: ['unpause'],
    notDone: 'Nothing was resumed',
    parse: (rest) => atMostOneName('resume', rest),
    run: resumeCommand,
  }),
];

export const RESTART_BUTTONS: readonly Button<RestartUses>[] = [
  { ids: [ACTIONS.approve, ACTIONS.override, ACTIONS.approveStanding], press: approveClick },
  { ids: [ACTIONS.decline, ACTIONS.stop, ACTIONS.endStanding], isStop: true, press: callOffClick },
  {
    ids: [ACTIONS.askRestart],
    press: (uses, conversation, { value }) =>
      showAsking(uses, conversation, uses.restarts.askByKey(conversation.person, value)),
  },
  {
    ids: [ACTIONS.reviewRollout],
    press: (uses, conversation, { value }) =>
      showAsking(uses, conversation, uses.restarts.askForCause(conversation.person, value)),
  },
  {
    ids: [ACTIONS.askStanding],
    press: (uses, conversation, { value }) => askStanding(uses, conversation, { key: value }),
  },
];
