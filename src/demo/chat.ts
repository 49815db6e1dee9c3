import { EventEmitter } from 'node:events';
import * as z from 'zod';
import { messageOf } from '../core/node/problem.ts';
import { formatBytes } from '../core/node/units.ts';
import type { DemoAlertmanager } from './alertmanager.ts';
import type { ActionResult, PageAction, PageMessage, PageState, Scene } from './page/protocol.ts';
import {
  APPROVER,
  CHANNEL,
  CHANNEL_WITHOUT_BOT,
  CHANNELS,
  dmOf,
  NON_APPROVER,
  SECOND_CHANNEL,
  USERS,
} from './slack/cast.ts';
import { MENTION } from './slack/events.ts';
import type { Message } from './slack/message.ts';
import type { SlackStandIn } from './slack/stand-in.ts';
import type { Spoken } from './slack/workspace.ts';

const COMMAND = '/kubelet-check';
const BOT_NAME = '@kubelet-check';
const PERSONAS = [APPROVER, NON_APPROVER];

const Action: z.ZodType<PageAction> = z.union([
  z.object({ kind: z.literal('alert') }),
  z.object({
    kind: z.literal('command'),
    user: z.enum(PERSONAS),
    channel: z.enum([...CHANNELS.keys()]),
    line: z.string().max(40_000),
    files: z.array(z.object({ name: z.string(), base64: z.string() })).optional(),
    threadTs: z.string().nullish(),
  }),
  z.object({
    kind: z.enum(['click', 'select', 'suggest']),
    user: z.enum(PERSONAS),
    ts: z.string(),
    actionId: z.string(),
    value: z.string(),
  }),
]);

/** The stand-in as the page sees it. Emits `change` when there is a new state to show. */
export class Chat extends EventEmitter<{ change: [] }> {
  readonly #slack: SlackStandIn;
  readonly #scene: Scene;
  /** Slack keeps no trace of a slash command, but the page shows it. */
  readonly #commands: Spoken[] = [];

  readonly #alertmanager: DemoAlertmanager | null;

  constructor(slack: SlackStandIn, scene: Scene, alertmanager: DemoAlertmanager | null) {
    super();
    this.#alertmanager = alertmanager;
    this.#slack = slack;
    this.#scene = scene;
    slack.onChange(() => this.emit('change'));
  }

  state(): PageState {
    const shared = [CHANNEL, SECOND_CHANNEL, CHANNEL_WITHOUT_BOT].map((id) => ({
      id,
      name: `#${CHANNELS.get(id)?.name}`,
    }));
    const typed = [...this.#commands, ...this.#slack.parts.workspace.spoken].map(toTypedMessage);
    const users = [...USERS].map(([id, { name }]) => ({ id, name }));
    return {
      ...this.#scene,
      isAlertFiring: this.#alertmanager?.isFiring ?? null,
      users,
      personas: users
        .filter(({ id }) => PERSONAS.includes(id))
        .map((user) => ({ ...user, channels: [...shared, { id: dmOf(user.id), name: 'DM' }] })),
      messages: [...typed, ...this.#slack.messages.map(toPageMessage)].toSorted(
        (a, b) => Number(a.ts) - Number(b.ts),
      ),
    };
  }

  async act(json: unknown): Promise<ActionResult> {
    const action = Action.safeParse(json).data;
    if (!action) return { error: 'The demo did not understand that request. Reload the page.' };
    try {
      if (action.kind === 'alert') return await this.#toggleAlert();
      return await (action.kind === 'command' ? this.#type(action) : this.#use(action));
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  async #toggleAlert(): Promise<ActionResult> {
    await this.#alertmanager?.toggle();
    this.emit('change');
    return {};
  }

  async #type(action: PageAction & { kind: 'command' }): Promise<ActionResult> {
    const { user, channel, line, threadTs } = action;
    const [, command = '', text = ''] = /^\s*(\S+)\s*(.*)$/s.exec(line) ?? [];
    if (!command.startsWith('/') && (line.includes(BOT_NAME) || channel === dmOf(user))) {
      if (!CHANNELS.get(channel)?.hasBot) return { error: 'The bot is not in this channel.' };
      const files = action.files?.map(({ name, base64 }) => ({
        name,
        bytes: Buffer.from(base64, 'base64'),
      }));
      await this.#slack.say(line.trim().replaceAll(BOT_NAME, MENTION), {
        user,
        channel,
        threadTs,
        files,
      });
      return {};
    }
    if (threadTs) return { error: `Slack takes no slash command in a thread. Use ${BOT_NAME}.` };
    if (command !== COMMAND) {
      return { error: `Start with ${COMMAND} or ${BOT_NAME}, as in ${COMMAND} help.` };
    }
    const ts = this.#slack.parts.workspace.nextTs();
    this.#commands.push({ user, channel, ts, threadTs: null, text: line.trim() });
    this.emit('change');
    await this.#slack.command(text, { user, channel });
    return {};
  }

  async #use(action: Extract<PageAction, { ts: string }>): Promise<ActionResult> {
    const { kind, user, ts, actionId, value } = action;
    const message = this.#slack.messages.find((candidate) => candidate.ts === ts);
    if (!message) return { error: 'That message has been deleted.' };
    if (kind === 'suggest') {
      return { options: (await this.#slack.suggest(message, actionId, { user, value })).options };
    }
    await this.#slack[kind](message, actionId, { user, value, stale: true });
    return {};
  }
}

function toTypedMessage({ user, text, fileNames = [], ...place }: Spoken): PageMessage {
  const shown = [text.replaceAll(MENTION, BOT_NAME), ...fileNames].join(' 📎 ');
  return {
    ...place,
    visibleTo: null,
    typedBy: user,
    revision: 0,
    text: shown,
    blocks: [],
    files: [],
  };
}

function toPageMessage(message: Message): PageMessage {
  const { channel, ts, threadTs, visibleTo, text, blocks } = message;
  const files = message.files.map(({ id, name, title, altText, bytes }) => ({
    id,
    name,
    title,
    altText,
    size: formatBytes(bytes.length),
  }));
  const revision = message.edits.length;
  return { channel, ts, threadTs, visibleTo, typedBy: null, revision, text, blocks, files };
}
