import { App, type BlockAction, type Receiver } from '@slack/bolt';
import { searchNodes } from '../cluster/resolve-node.ts';
import { ProblemError, problemOf } from '../problem.ts';
import { ACTIONS, SHARED_BLOCK } from './action-ids.ts';
import { Exchange, type ExchangeParts, type Origin } from './exchange.ts';
import { type Handlers, routeClick, routeCommand } from './router.ts';
import { notice } from './views/blocks.ts';
import { pickerOptions } from './views/choices.ts';
import type { SlackWire } from './web-client.ts';

export interface ListenParts extends ExchangeParts {
  readonly receiver: Receiver;
  readonly wire: SlackWire;
  readonly handlers: Handlers;
}

/** Connects Bolt to the router. Returns a way to wait for the answers that are under way. */
export function listen(parts: ListenParts): { readonly drain: () => Promise<unknown> } {
  const { receiver, wire, handlers, clustersOf, log } = parts;
  const app = new App({
    receiver,
    logger: wire.logger,
    // Bolt only receives. Its own client gets no token, and the right address all the same.
    authorize: () => Promise.resolve({}),
    clientOptions: { slackApiUrl: wire.client.slackApiUrl },
    convoStore: false,
    ignoreSelf: false,
  });
  const underWay = new Set<Promise<void>>();

  function answer(origin: Origin, work: (exchange: Exchange) => Promise<void>): void {
    const exchange = new Exchange(origin, parts);
    const done = work(exchange)
      .catch((error: unknown) => explain(exchange, error))
      .catch((err: unknown) => exchange.log.error({ err }, 'no answer reached Slack'))
      .finally(() => underWay.delete(done));
    underWay.add(done);
  }

  // Any name, so that a team can install the app under a command of its own choice.
  app.command(/.*/, async ({ ack, command }) => {
    await ack();
    const { user_id: userId, channel_id: channelId, response_url: responseUrl, text } = command;
    answer({ userId, channelId, responseUrl, source: null }, (exchange) =>
      routeCommand(handlers, exchange, text),
    );
  });

  app.action<BlockAction>(/.*/, async ({ ack, body, action }) => {
    await ack();
    const value =
      action.type === 'external_select'
        ? action.selected_option?.value
        : 'value' in action && action.value;
    const pressed = { value: value || '', isShared: action.block_id.startsWith(SHARED_BLOCK) };
    answer(originOf(body), (exchange) => routeClick(handlers, exchange, action.action_id, pressed));
  });

  app.options(ACTIONS.pick, async ({ ack, body }) => {
    const targets = await searchNodes(clustersOf(body.channel?.id ?? ''), body.value);
    await ack({ options: pickerOptions(targets) });
  });

  app.error((err) => Promise.resolve(log.error({ err: err.original ?? err }, 'Bolt failed')));
  return { drain: () => Promise.all(underWay) };
}

function originOf({ user, channel, container, message, response_url }: BlockAction): Origin {
  const ts = message?.ts;
  return {
    userId: user.id,
    channelId: channel?.id ?? String(container.channel_id),
    responseUrl: response_url,
    source: ts ? { ts, threadTs: (message.thread_ts as string | undefined) ?? ts } : null,
  };
}

function explain(exchange: Exchange, error: unknown): Promise<void> {
  const problem = problemOf(error);
  if (error instanceof ProblemError) exchange.log.info({ problem }, 'refused');
  else exchange.log.error({ err: error }, 'failed');
  return exchange.whisper(notice(`⚠️ ${problem.cause}`, problem.next));
}
