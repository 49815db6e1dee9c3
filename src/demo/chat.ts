import { EventEmitter } from 'node:events';
import { z } from 'zod';
import { messageOf } from '../model/problem.ts';
import { formatBytes } from '../model/units.ts';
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
import type { Message } from './slack/message.ts';
import type { SlackStandIn } from './slack/stand-in.ts';

const COMMAND = '/kubelet-check';
const PERSONAS = [APPROVER, NON_APPROVER];

const Action: z.ZodType<PageAction> = z.union([
  z.object({
    kind: z.literal('command'),
    user: z.enum(PERSONAS),
    channel: z.enum([...CHANNELS.keys()]),
    line: z.string().max(4000),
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
  readonly #typed: PageMessage[] = [];

  constructor(slack: SlackStandIn, scene: Scene) {
    super();
    this.#slack = slack;
    this.#scene = scene;
    slack.onChange(() => this.emit('change'));
  }

  state(): PageState {
    const shared = [CHANNEL, SECOND_CHANNEL, CHANNEL_WITHOUT_BOT].map((id) => ({
      id,
      name: `#${CHANNELS.get(id)?.name}`,
    }));
    const users = [...USERS].map(([id, { name }]) => ({ id, name }));
    return {
      ...this.#scene,
      users,
      personas: users
        .filter(({ id }) => PERSONAS.includes(id))
        .map((user) => ({ ...user, channels: [...shared, { id: dmOf(user.id), name: 'DM' }] })),
      messages: [...this.#typed, ...this.#slack.messages.map(toPageMessage)].toSorted(
        (a, b) => Number(a.ts) - Number(b.ts),
      ),
    };
  }

  async act(json: unknown): Promise<ActionResult> {
    const action = Action.safeParse(json).data;
    if (!action) return { error: 'The demo did not understand that request. Reload the page.' };
    try {
      return await (action.kind === 'command' ? this.#type(action) : this.#use(action));
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  async #type({ user, channel, line }: PageAction & { kind: 'command' }): Promise<ActionResult> {
    const [, command, text = ''] = /^\s*(\S+)\s*(.*)$/s.exec(line) ?? [];
    if (command !== COMMAND) return { error: `Start with ${COMMAND}, as in ${COMMAND} help.` };
    this.#typed.push({
      channel,
      ts: (Date.now() / 1000).toFixed(6),
      threadTs: null,
      visibleTo: null,
      typedBy: user,
      revision: 0,
      text: line.trim(),
      blocks: [],
      files: [],
    });
    this.emit('change');
    await this.#slack.command(text, { user, channel });
    return {};
  }

  async #use(action: Exclude<PageAction, { kind: 'command' }>): Promise<ActionResult> {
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
