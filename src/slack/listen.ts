import { App, type BlockAction, type Receiver } from '@slack/bolt';
import { ProblemError, problemOf } from '../model/problem.ts';
import { ACTIONS, REQUEST_BLOCK, SHARED_BLOCK } from '../present/slack/action-ids.ts';
import { pickerOptions } from '../present/slack/choices.ts';
import { problemNotice } from '../present/slack/notices.ts';
import type { Log } from '../services/ports/log.ts';
import { Conversation, type Origin } from './conversation.ts';
import type { Messenger } from './messenger.ts';
import { type Handlers, routeClick, routeCommand } from './router.ts';
import type { SlackWire } from './web-client.ts';

export interface ListenParts {
  readonly messenger: Messenger;
  readonly log: Log;
  readonly receiver: Receiver;
  readonly wire: SlackWire;
  readonly handlers: Handlers;
}

/** Connects Bolt to the router. Returns a way to wait for the answers that are under way. */
export function listen(parts: ListenParts): { readonly drain: () => Promise<unknown> } {
  const { receiver, wire, messenger, handlers, log } = parts;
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

  function answer(origin: Origin, work: (conversation: Conversation) => Promise<void>): void {
    const conversation = new Conversation(origin, messenger, log);
    const done = work(conversation)
      .catch((error: unknown) => explain(conversation, error))
      .catch((err: unknown) => conversation.log.error({ err }, 'no answer reached Slack'))
      .finally(() => underWay.delete(done));
    underWay.add(done);
  }

  // Any name, so that a team can install the app under a command of its own choice.
  app.command(/.*/, async ({ ack, command }) => {
    await ack();
    const { user_id: userId, channel_id: channelId, response_url: responseUrl, text } = command;
    answer(
      { userId, name: command.user_name, channelId, responseUrl, source: null },
      (conversation) => routeCommand(handlers, conversation, text),
    );
  });

  app.action<BlockAction>(/.*/, async ({ ack, body, action }) => {
    await ack();
    const value =
      action.type === 'external_select'
        ? action.selected_option?.value
        : 'value' in action && action.value;
    const block = action.block_id;
    const pressed = {
      value: value || '',
      isShared: block.startsWith(SHARED_BLOCK),
      requestId: block.startsWith(REQUEST_BLOCK) ? block.slice(REQUEST_BLOCK.length) : null,
    };
    answer(originOf(body), (conversation) =>
      routeClick(handlers, conversation, action.action_id, pressed),
    );
  });

  app.options(ACTIONS.pick, async ({ ack, body }) => {
    const asker = {
      kind: 'person',
      userId: body.user.id,
      channelId: body.channel?.id ?? '',
    } as const;
    const targets = await handlers.checks.search(asker, body.value);
    await ack({ options: pickerOptions(targets) });
  });

  app.error((err) => Promise.resolve(log.error({ err: err.original ?? err }, 'Bolt failed')));
  return { drain: () => Promise.all(underWay) };
}

function originOf({ user, channel, container, message, response_url }: BlockAction): Origin {
  const ts = message?.ts;
  return {
    userId: user.id,
    name: user.username,
    teamId: user.team_id,
    channelId: channel?.id ?? String(container.channel_id),
    responseUrl: response_url,
    source: ts ? { ts, threadTs: (message.thread_ts as string | undefined) ?? ts } : null,
  };
}

function explain(conversation: Conversation, error: unknown): Promise<void> {
  const problem = problemOf(error);
  if (error instanceof ProblemError) conversation.log.info({ problem }, 'refused');
  else conversation.log.error({ err: error }, 'failed');
  return conversation.whisper(problemNotice(problem));
}
