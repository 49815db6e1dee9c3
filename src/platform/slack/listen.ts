import { App, type BlockAction, type Receiver } from '@slack/bolt';
import { ProblemError, attempt, problemOf } from '../../core/node/problem.ts';
import { SECOND_MS } from '../../core/node/units.ts';
import { ACTIONS, REQUEST_BLOCK, SHARED_BLOCK } from './views/action-ids.ts';
import { pickerOptions } from '../../features/nodes/views/choices.ts';
import { problemNotice } from './views/notices.ts';
import type { ChatMemory } from './chat-memory.ts';
import type { Log } from '../system/log-port.ts';
import { Conversation, type Origin } from './conversation.ts';
import { readMessage } from './heard-message.ts';
import type { Messenger } from './messenger.ts';
import { routeMessage } from './route-message.ts';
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
    const done = handlers.access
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
      (conversation) => routeCommand(handlers, conversation, text),
    );
  });

  app.event(/^(app_mention|message)$/, ({ body }) => {
    const heard = readMessage(body);
    if (heard) answer(heard.origin, (conversation) => routeMessage(handlers, conversation, heard));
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
      value: value || '',
      isShared: block.startsWith(SHARED_BLOCK),
      requestId: block.startsWith(REQUEST_BLOCK) ? block.slice(REQUEST_BLOCK.length) : null,
    };
    answer(originOf(body, pressed.isShared), async (conversation) => {
      if (await isDoubleClick(handlers.chat, conversation.origin, action)) return;
      await routeClick(handlers, conversation, action.action_id, pressed);
    });
  });

  app.options(ACTIONS.pick, async ({ ack, body }) => {
    const asker = {
      kind: 'person',
      userId: body.user.id,
      teamId: body.user.team_id,
      channelId: body.channel?.id ?? '',
    } as const;
    const admitted = await attempt(handlers.access.refuseOutsider(asker));
    const targets = admitted.ok ? await handlers.checks.search(asker, body.value) : [];
    await ack({ options: pickerOptions(targets) });
  });

  app.error((err) => Promise.resolve(log.error({ err: err.original ?? err }, 'Bolt failed')));
  return { drain: () => Promise.all(underWay) };
}

/** The buttons that upload files. The ledger makes the others safe to press twice. */
const UPLOADS = new Set<string>([ACTIONS.details, ACTIONS.savedProfile]);

async function isDoubleClick(
  chat: ChatMemory,
  { channelId: channel, source }: Origin,
  { action_id: id, action_ts: seconds }: BlockAction['actions'][number],
): Promise<boolean> {
  if (!source || !UPLOADS.has(id)) return false;
  return !(await chat.isNewClick({ channel, ts: source.ts }, id, Number(seconds) * SECOND_MS));
}

/** A click in a thread is answered there, but a restart begun from an alert is the channel's news. */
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
