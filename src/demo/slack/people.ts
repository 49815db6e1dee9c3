import { randomUUID } from 'node:crypto';
import { APP, APPROVER, CHANNEL, CHANNELS, TEAM, USERS } from './cast.ts';
import { checkOptions } from './limits.ts';
import { controlsOf, type Control, type Message } from './message.ts';
import type { Origin, ResponseUrls } from './response-urls.ts';
import { toWireMessage, type Fields, type Workspace } from './workspace.ts';

export interface Ack {
  readonly latencyMs: number;
  readonly payload: Fields;
}

export interface ClickOptions {
  readonly user?: string;
  /** Picks among buttons with one action id. A value that none has is sent all the same. */
  readonly value?: string;
  /** Looks for the button in earlier versions too, as a client that missed an edit shows them. */
  readonly stale?: boolean;
}

export interface Suggestion {
  readonly text: string;
  readonly value: string;
}

/** What a person can do in Slack. Each resolves on the bot's ack; the user defaults to the approver. */
export interface People {
  readonly command: (
    text: string,
    options?: { user?: string; channel?: string; command?: string },
  ) => Promise<Ack>;
  readonly click: (message: Message, actionId: string, options?: ClickOptions) => Promise<Ack>;
  readonly select: (
    message: Message,
    actionId: string,
    options: { user?: string; value: string },
  ) => Promise<Ack>;
  /** Types `value` into an external select. */
  readonly suggest: (
    message: Message,
    actionId: string,
    options?: { user?: string; value?: string },
  ) => Promise<Ack & { options: Suggestion[] }>;
}

interface Wiring {
  readonly url: string;
  readonly workspace: Workspace;
  readonly responseUrls: ResponseUrls;
  readonly deliver: (type: 'slash_commands' | 'interactive', payload: Fields) => Promise<Ack>;
}

export function createPeople({ url, workspace, responseUrls, deliver }: Wiring): People {
  const replyFields = (origin: Origin): Fields => ({
    response_url: `${url}/response/${responseUrls.issue(origin)}`,
    trigger_id: randomUUID(),
  });
  const act = (source: Message, user: string, control: Control, fields: Fields): Promise<Ack> => {
    const ids = { action_id: control.actionId, block_id: control.blockId };
    return deliver('interactive', {
      type: 'block_actions',
      ...interactionFields(source, user),
      ...replyFields({ user, channel: source.channel, source }),
      actions: [{ type: control.type, ...ids, action_ts: workspace.nextTs(), ...fields }],
    });
  };

  return {
    async command(text, { user = APPROVER, channel = CHANNEL, command = '/kubelet-check' } = {}) {
      const origin = { user, channel, source: null };
      const ack = await deliver('slash_commands', {
        command,
        text,
        user_id: user,
        user_name: USERS.get(user)?.name ?? user,
        channel_id: channel,
        channel_name: CHANNELS.get(channel)?.name ?? channel,
        team_id: TEAM,
        team_domain: 'demo',
        api_app_id: APP,
        is_enterprise_install: 'false',
        ...replyFields(origin),
      });
      if (ack.payload.text || ack.payload.blocks) responseUrls.answer(origin, ack.payload);
      return ack;
    },
    async click(message, actionId, options = {}) {
      const button = findControl(message, actionId, options);
      return act(message, userOf(message, options), button, {
        text: { type: 'plain_text', text: button.text },
        value: options.value ?? button.value ?? undefined,
      });
    },
    async select(message, actionId, options) {
      const { value } = options;
      return act(message, userOf(message, options), findControl(message, actionId, {}), {
        selected_option: { text: { type: 'plain_text', text: value }, value },
      });
    },
    async suggest(message, actionId, options = {}) {
      const ack = await deliver('interactive', {
        type: 'block_suggestion',
        ...interactionFields(message, userOf(message, options)),
        action_id: actionId,
        block_id: findControl(message, actionId, {}).blockId,
        value: options.value ?? '',
      });
      const violations = checkOptions(ack.payload.options);
      workspace.violations.push(...violations);
      if (violations.length > 0) throw new Error(`invalid options: ${violations.join('; ')}`);
      const offered = ack.payload.options as { text: { text: string }; value: string }[];
      return { ...ack, options: offered.map(({ text, value }) => ({ text: text.text, value })) };
    },
  };
}

function userOf({ visibleTo }: Message, { user }: ClickOptions): string {
  if (user && visibleTo && user !== visibleTo) throw new Error(`${user} cannot see that message`);
  return user ?? visibleTo ?? APPROVER;
}

function findControl(message: Message, actionId: string, { value, stale }: ClickOptions): Control {
  const controls = [message, ...(stale ? message.edits.toReversed() : [])].flatMap(controlsOf);
  const named = controls.filter((control) => control.actionId === actionId);
  const found = named.find((control) => control.value === value) ?? named[0];
  if (found) return found;
  const present = controls.map((control) => control.actionId).join(', ') || 'none';
  throw new Error(`The message has no ${actionId}; its controls are: ${present}`);
}

function interactionFields(message: Message, user: string): Fields {
  const { name = user, team = TEAM } = USERS.get(user) ?? {};
  const isEphemeral = message.visibleTo !== null;
  return {
    api_app_id: APP,
    // Even for an outsider this is the bot's workspace: only `user.team_id` gives them away.
    team: { id: TEAM, domain: 'demo' },
    user: { id: user, username: name, name, team_id: team },
    enterprise: null,
    is_enterprise_install: false,
    channel: { id: message.channel, name: CHANNELS.get(message.channel)?.name },
    container: {
      type: 'message',
      message_ts: message.ts,
      thread_ts: message.threadTs ?? undefined,
      channel_id: message.channel,
      is_ephemeral: isEphemeral,
    },
    message: isEphemeral ? undefined : toWireMessage(message),
  };
}
