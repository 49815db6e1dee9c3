import { type Target, resolveKey } from '../cluster/resolve-node.ts';
import { ProblemError } from '../problem.ts';
import type { Audit } from '../restart/audit.ts';
import { ACTIONS } from './action-ids.ts';
import type { CheckCommands } from './check-commands.ts';
import type { DetailsCommands } from './details-commands.ts';
import type { Exchange } from './exchange.ts';
import type { Fleet } from './fleet/create-fleet.ts';
import type { FloodGuard } from './flood-guard.ts';
import { type Command, parseCommand } from './parse-command.ts';
import { pauseCommand, resumeCommand } from './restart/brake-commands.ts';
import { type Pressed, approveClick, callOffClick } from './restart/clicks.ts';
import type { RestartCommands } from './restart/commands.ts';
import { historyCommand } from './restart/history-command.ts';
import type { DeskOf } from './restart/offers.ts';
import { helpView } from './views/help.ts';

export interface Handlers {
  readonly checks: CheckCommands;
  readonly details: DetailsCommands;
  readonly restarts: RestartCommands;
  readonly fleet: Fleet;
  readonly audit: Audit;
  readonly deskOf: DeskOf;
  readonly flood: FloodGuard;
}

const READING = 'Reading the kubelet';

export async function routeCommand(
  handlers: Handlers,
  exchange: Exchange,
  text: string,
): Promise<void> {
  const command = parseCommand(text);
  exchange.log.info({ command: command.kind }, 'command');
  // The brake works however hard someone has been pressing other things.
  if (command.kind !== 'pause') handlers.flood.admit(exchange.userId);
  await dispatch(handlers, exchange, command);
}

function dispatch(
  { checks, restarts, fleet, audit, deskOf }: Handlers,
  exchange: Exchange,
  command: Command,
): Promise<void> {
  switch (command.kind) {
    case 'help':
      return exchange.whisper(helpView());
    case 'check':
      return exchange.withProgress(READING, checks.check(exchange, command.names));
    case 'restart':
      return exchange.withProgress(
        'Checking what a restart would do',
        restarts.restart(exchange, command.names, command.emergency),
      );
    case 'history':
      return historyCommand(audit, exchange, command.name);
    case 'pause':
      return pauseCommand(deskOf, exchange, command.words);
    case 'resume':
      return resumeCommand(deskOf, exchange, command.name);
    default:
      return fleet[command.kind](exchange, command.rest);
  }
}

export async function routeClick(
  { checks, details, restarts, deskOf, flood }: Handlers,
  exchange: Exchange,
  actionId: string,
  pressed: Pressed,
): Promise<void> {
  const action = actionId.replace(/\.\d+$/, '');
  exchange.log.info({ action }, 'click');
  if (action === ACTIONS.decline || action === ACTIONS.stop)
    return callOffClick(deskOf, exchange, pressed);
  flood.admit(exchange.userId);
  const target = (): Promise<Target> => resolveKey(exchange.clusters, pressed.value);
  switch (action) {
    case ACTIONS.approve:
    case ACTIONS.override:
      return approveClick(deskOf, exchange, pressed);
    case ACTIONS.check:
    case ACTIONS.pick:
      return exchange.withProgress(READING, checks.summarise(exchange, await target()));
    case ACTIONS.details:
      return details.details(exchange, await target());
    case ACTIONS.savedProfile:
      return details.savedProfile(exchange, await target());
    case ACTIONS.askRestart:
      return exchange.withProgress(READING, restarts.ask(exchange, await target()));
    default:
      throw new ProblemError({
        code: 'unknown-button',
        cause: 'This release of the bot does not know that button.',
        next: 'Type the command again for a fresh one.',
      });
  }
}
