import { App, type BlockAction, type Receiver } from '@slack/bolt';
import { attempt, ProblemError, problemOf } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import type { Log } from '../system/log.ts';
import { Conversation, type Origin } from './conversation.ts';
import { readMessage } from './heard-message.ts';
import type { Messages } from './messages.ts';
import type { Messenger } from './messenger.ts';
import { routeClick, routeCommand, routeMessage, type RouterParts } from './router.ts';
import { REQUEST_BLOCK, SHARED_BLOCK } from './views/action-ids.ts';
import { problemNotice } from './views/notices.ts';
import type { SlackWire } from './web-client.ts';

export interface ListenParts<Uses> {
  readonly messenger: Messenger;
  readonly messages: Messages;
  readonly log: Log;
  readonly receiver: Receiver;
  readonly wire: SlackWire;
  readonly router: RouterParts<Uses>;
}

/** Connects Bolt to the router. Returns a way to wait for the answers that are under way. */
export function listen<Uses>(parts: ListenParts<Uses>): { readonly drain: () => Promise<unknown> } {
  const { receiver, wire, messenger, messages, router, log } = parts;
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
    const conversation = new Conversation(origin, messenger, messages, log);
    const done = router.access
      .during(origin.userId, () => work(conversation))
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
      (conversation) => routeCommand(router, conversation, text),
    );
  });

  app.event(/^(app_mention|message)$/, ({ body }) => {
    const heard = readMessage(body);
    if (heard) answer(heard.origin, (conversation) => routeMessage(router, conversation, heard));
    return Promise.resolve();
  });

  app.action<BlockAction>(/.*/, async ({ ack, body, action }) => {
    await ack();
    const value =
      action.type === 'external_select'
        ? action.selected_option?.value
        : 'value' in action && action.value;
    const block = action.block_id;
    const pressed = {
      actionId: action.action_id,
      atMs: Number(action.action_ts) * SECOND_MS,
      value: value || '',
      isShared: block.startsWith(SHARED_BLOCK),
      requestId: block.startsWith(REQUEST_BLOCK) ? block.slice(REQUEST_BLOCK.length) : null,
    };
    answer(originOf(body, pressed.isShared), (conversation) =>
      routeClick(router, conversation, pressed),
    );
  });

  app.options(/.*/, async ({ ack, body }) => {
    const asker = {
      kind: 'person',
      userId: body.user.id,
      teamId: body.user.team_id,
      channelId: body.channel?.id ?? '',
    } as const;
    const admitted = await attempt(router.access.refuseOutsider(asker));
    const menu = router.buttons.find(({ ids }) => ids.some((id) => id === body.action_id));
    const options = admitted.ok ? await menu?.options?.(router.uses, asker, body.value) : [];
    await ack({ options: options ?? [] });
  });

  app.error((err) => Promise.resolve(log.error({ err: err.original ?? err }, 'Bolt failed')));
  return { drain: () => Promise.all(underWay) };
}

/** A click in a thread is answered there. One in an alert or a digest is answered in the channel. */
function originOf(body: BlockAction, isShared: boolean): Origin {
  const { user, channel, container, message, response_url } = body;
  const threadTs = (message?.thread_ts ?? container.thread_ts) as string | undefined;
  const ts = message?.ts;
  return {
    userId: user.id,
    name: user.username,
    teamId: user.team_id,
    channelId: channel?.id ?? String(container.channel_id),
    responseUrl: response_url,
    source: ts ? { ts, threadTs: threadTs ?? ts } : null,
    threadTs: isShared || threadTs === ts ? undefined : threadTs,
  };
}

function explain(conversation: Conversation, error: unknown): Promise<void> {
  const problem = problemOf(error);
  if (error instanceof ProblemError) conversation.log.info({ problem }, 'refused');
  else conversation.log.error({ err: error }, 'failed');
  return conversation.whisper(problemNotice(problem));
}
