import { ProblemError } from '../../core/node/problem.ts';
import { ACTIONS } from './views/action-ids.ts';
import { helpView } from '../../features/check/views/help.ts';
import type { ChatMemory } from './chat-memory.ts';
import type { Asked } from '../../features/restarts/restart-service.ts';
import type { UseCases } from '../../wiring/use-cases.ts';
import { allCommand } from '../../features/digests/all-command.ts';
import { checkClick, checkCommand } from '../../features/check/check-commands.ts';
import type { Conversation } from './conversation.ts';
import { detailsClick, type DrawReport, savedProfileClick } from '../../features/check/details-commands.ts';
import { digestCommand } from '../../features/digests/digest-command.ts';
import type { DropParts } from '../../features/analyze/drop-command.ts';
import type { FloodGuard } from './flood-guard.ts';
import { historyCommand } from '../../features/check/history-command.ts';
import { parseCommand } from './parse-command.ts';
import { pauseCommand, resumeCommand } from '../../features/restarts/slack/pause-commands.ts';
import { approveClick, callOffClick, type Pressed } from '../../features/restarts/slack/restart-clicks.ts';
import { restartCommand, showAsked } from '../../features/restarts/slack/restart-commands.ts';
import { snoozeCommand } from '../../features/incidents/snooze-command.ts';
import {
  approveStandingClick,
  askStandingClick,
  autoRestartCommand,
  autoRestartOffCommand,
  planCommand,
} from '../../features/restarts/slack/standing-commands.ts';
import { versionsCommand } from '../../features/sweep/versions-command.ts';

export interface Handlers extends UseCases, DropParts {
  readonly flood: FloodGuard;
  readonly chat: ChatMemory;
  readonly drawReport: DrawReport;
}

export async function routeCommand(
  handlers: Handlers,
  conversation: Conversation,
  text: string,
  { isImplied = false }: { readonly isImplied?: boolean } = {},
): Promise<void> {
  const command = parseCommand(text);
  conversation.log.info({ command: command.kind }, 'command');
  // A pause must work even for someone who has just sent too many other requests.
  const stops = command.kind === 'pause' || command.kind === 'auto-restart-off';
  if (!stops) handlers.flood.admit(conversation.person.userId);
  switch (command.kind) {
    case 'help':
      return conversation.whisper(helpView());
    case 'check':
      return conversation.withProgress(
        'check',
        checkCommand(handlers, conversation, command.names),
      );
    case 'restart':
      return conversation.withProgress(
        'restart',
        restartCommand(handlers, conversation, { ...command, isImplied }),
      );
    case 'versions':
      return versionsCommand(handlers, conversation, command.name);
    case 'plan':
      return planCommand(handlers, conversation, command.rest);
    case 'auto-restart':
      return autoRestartCommand(handlers, conversation, command.rest);
    case 'auto-restart-off':
      return autoRestartOffCommand(handlers, conversation, command);
    case 'history':
      return historyCommand(handlers, conversation, command.name);
    case 'pause':
      return pauseCommand(handlers, conversation, command.rest);
    case 'resume':
      return resumeCommand(handlers, conversation, command.name);
    case 'all':
      return allCommand(handlers, conversation, command.rest);
    case 'digest':
      return digestCommand(handlers, conversation, command.rest);
    case 'snooze':
      return snoozeCommand(handlers, conversation, command.rest);
  }
}

const STOP_BUTTONS = new Set<string>([ACTIONS.decline, ACTIONS.stop, ACTIONS.endStanding]);

export async function routeClick(
  handlers: Handlers,
  conversation: Conversation,
  actionId: string,
  pressed: Pressed,
): Promise<void> {
  const { access, restarts, flood } = handlers;
  const action = actionId.replace(/\.\d+$/, '');
  conversation.log.info({ action }, 'click');
  await access.refuseOutsider(conversation.person);
  const stops = STOP_BUTTONS.has(action);
  if (!stops) flood.admit(conversation.person.userId);
  conversation.person = await access.atButton(conversation.person, { stops });
  const { person } = conversation;
  const show = async (asking: Promise<Asked>): Promise<void> =>
    showAsked(handlers, conversation, await conversation.withProgress('restart', asking));
  switch (action) {
    case ACTIONS.decline:
    case ACTIONS.stop:
      return callOffClick(handlers, conversation, pressed);
    case ACTIONS.endStanding:
      return handlers.standing.endById(person, pressed.value);
    case ACTIONS.approve:
    case ACTIONS.override:
      return approveClick(handlers, conversation, pressed);
    case ACTIONS.check:
    case ACTIONS.pick:
      return conversation.withProgress('check', checkClick(handlers, conversation, pressed.value));
    case ACTIONS.details:
      return detailsClick(handlers, conversation, pressed.value);
    case ACTIONS.savedProfile:
      return savedProfileClick(handlers, conversation, pressed);
    case ACTIONS.askRestart:
      return show(restarts.askByKey(person, pressed.value));
    case ACTIONS.askStanding:
      return askStandingClick(handlers, conversation, pressed.value);
    case ACTIONS.approveStanding:
      return approveStandingClick(handlers, conversation, pressed.value);
    case ACTIONS.reviewRollout:
      return show(restarts.askForCause(person, pressed.value));
    default:
      throw new ProblemError({
        code: 'unknown-button',
        cause: 'This release of the bot does not know that button.',
        next: 'Type the command again for a fresh one.',
      });
  }
}
