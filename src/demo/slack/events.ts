import { randomUUID } from 'node:crypto';
import { APP, APPROVER, BOT_USER, CHANNEL, CHANNELS, TEAM, USERS } from './cast.ts';
import type { Attachment } from './message.ts';
import type { Ack } from './people.ts';
import type { Fields, Workspace } from './workspace.ts';

export interface SayOptions {
  readonly user?: string;
  readonly channel?: string;
  /** The message under which to reply. */
  readonly threadTs?: string | null;
  readonly files?: readonly Attachment[];
  /** More fields for the event, such as `subtype`. */
  readonly fields?: Fields;
}

export interface Said {
  readonly ts: string;
  /** Delivers the event once more, as Slack does when an ack is late. */
  readonly repeat: () => Promise<void>;
}

/** Messages from people, which reach the bot as events. The user defaults to the approver. */
export interface Speech {
  /** The bot hears it in a DM, or if it has `MENTION`, provided that it has the scope. */
  readonly say: (text: string, options?: SayOptions) => Promise<Said>;
  /** Says `MENTION` and then the text. */
  readonly mention: (text: string, options?: SayOptions) => Promise<Said>;
}

export const MENTION = `<@${BOT_USER}>`;

interface Wiring {
  readonly workspace: Workspace;
  readonly scopes: readonly string[];
  readonly deliver: (type: 'events_api', payload: Fields) => Promise<Ack>;
}

export function createSpeech({ workspace, scopes, deliver }: Wiring): Speech {
  /** The kind of event that the bot gets of this message, if any. */
  function kindOf(channel: string, text: string): Fields | null {
    if (!CHANNELS.get(channel)?.hasBot) return null;
    if (channel.startsWith('D')) {
      return scopes.includes('im:history') ? { type: 'message', channel_type: 'im' } : null;
    }
    const isHeard = text.includes(MENTION) && scopes.includes('app_mentions:read');
    return isHeard ? { type: 'app_mention' } : null;
  }

  async function say(text: string, options: SayOptions = {}): Promise<Said> {
    const { user = APPROVER, channel = CHANNEL, files = [], fields } = options;
    const words = { user, channel, text, fileNames: files.map(({ name }) => name) };
    const { ts, threadTs } = workspace.hear(words, options.threadTs ?? null);
    const attached = files.map((file) => ({ id: workspace.attach(file), ...file.fields }));
    const kind = kindOf(channel, text);
    const team = USERS.get(user)?.team ?? TEAM;
    const payload = {
      type: 'event_callback',
      event_id: `Ev${randomUUID()}`,
      api_app_id: APP,
      // Even for an outsider this is the bot's workspace: only `user_team` gives them away.
      team_id: TEAM,
      is_ext_shared_channel: team !== TEAM,
      authorizations: [{ team_id: TEAM, user_id: BOT_USER, is_bot: true }],
      event: {
        ...kind,
        user,
        user_team: team === TEAM ? undefined : team,
        channel,
        text,
        ts,
        thread_ts: threadTs ?? undefined,
        ...(attached.length > 0 && { files: attached }),
        ...(attached.length > 0 && kind?.type === 'message' && { subtype: 'file_share' }),
        ...fields,
      },
    };
    const repeat = async (): Promise<void> => {
      if (kind) await deliver('events_api', payload);
    };
    await repeat();
    return { ts, repeat };
  }

  return { say, mention: (text, options) => say(`${MENTION} ${text}`, options) };
}
