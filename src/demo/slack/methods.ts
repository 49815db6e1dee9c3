import { BOT_USER, CHANNELS, dmOf, TEAM, USERS } from './cast.ts';
import { checkBlocks } from './limits.ts';
import type { SharedFile } from './message.ts';
import { SlackError, toWireMessage, type Fields, type Workspace } from './workspace.ts';

export interface MethodContext {
  readonly workspace: Workspace;
  readonly url: string;
  /** Each stand-in is a Slack app of its own. */
  readonly botId: string;
  readonly groups: ReadonlyMap<string, readonly string[]>;
}

interface Method {
  readonly scope?: string;
  readonly run: (args: Fields, context: MethodContext) => Fields;
}

/** The Web API methods that take the bot token. */
export const METHODS: ReadonlyMap<string, Method> = new Map([
  ['auth.test', { run: authTest }],
  ['blocks.validate', { run: validateBlocks }],
  ['chat.postMessage', { scope: 'chat:write', run: postMessage }],
  ['chat.postEphemeral', { scope: 'chat:write', run: postEphemeral }],
  ['chat.update', { scope: 'chat:write', run: updateMessage }],
  ['users.info', { scope: 'users:read', run: userInfo }],
  ['usergroups.users.list', { scope: 'usergroups:read', run: listGroup }],
  ['files.getUploadURLExternal', { scope: 'files:write', run: announceUpload }],
  ['files.completeUploadExternal', { scope: 'files:write', run: completeUpload }],
  ['files.info', { scope: 'files:read', run: attachmentInfo }],
  ['files.delete', { scope: 'files:write', run: deleteFile }],
]);

const optional = (value: unknown): string | null => (typeof value === 'string' ? value : null);

function authTest(_: Fields, { url, botId }: MethodContext): Fields {
  const user = USERS.get(BOT_USER)?.name;
  return { url, team: 'Demo', team_id: TEAM, user, user_id: BOT_USER, bot_id: botId };
}

function validateBlocks({ blocks }: Fields): Fields {
  const violations = checkBlocks(blocks);
  if (violations.length > 0) throw new SlackError('invalid_blocks', violations);
  return {};
}

function writable(id: unknown): string {
  const channel = CHANNELS.get(String(id));
  if (channel?.hasBot) return String(id);
  throw new SlackError(
    channel && String(id).startsWith('C') ? 'not_in_channel' : 'channel_not_found',
  );
}

function postMessage(args: Fields, { workspace }: MethodContext): Fields {
  // Only this method takes a user's id for a channel.
  const target = String(args.channel);
  const channel = writable(USERS.has(target) ? dmOf(target) : target);
  const place = { channel, threadTs: optional(args.thread_ts) };
  const message = workspace.post(place, workspace.accept(args));
  return { channel, ts: message.ts, message: toWireMessage(message) };
}

function postEphemeral(args: Fields, { workspace }: MethodContext): Fields {
  const channel = writable(args.channel);
  const visibleTo = String(args.user);
  if (!USERS.has(visibleTo)) throw new SlackError('user_not_in_channel');
  const place = { channel, visibleTo, threadTs: optional(args.thread_ts) };
  return { message_ts: workspace.post(place, workspace.accept(args)).ts };
}

function updateMessage(args: Fields, { workspace }: MethodContext): Fields {
  const message = workspace.find(writable(args.channel), args.ts);
  if (!message || message.visibleTo) throw new SlackError('message_not_found');
  if (message.via !== 'api') throw new SlackError('cant_update_message');
  workspace.edit(message, workspace.accept(args));
  return { channel: message.channel, ts: message.ts, message: toWireMessage(message) };
}

function userInfo({ user: id }: Fields): Fields {
  const user = USERS.get(String(id));
  if (!user) throw new SlackError('user_not_found');
  return {
    user: {
      id,
      name: user.name,
      team_id: user.team,
      tz: 'UTC',
      deleted: false,
      is_bot: id === BOT_USER,
      is_restricted: user.isGuest === true,
      is_ultra_restricted: false,
    },
  };
}

function listGroup({ usergroup }: Fields, { groups }: MethodContext): Fields {
  const users = groups.get(String(usergroup));
  if (!users) throw new SlackError('no_such_subteam');
  return { users };
}

function announceUpload(args: Fields, { workspace, url }: MethodContext): Fields {
  const name = optional(args.filename);
  const altText = optional(args.alt_txt ?? args.alt_text);
  if (!name || !(Number(args.length) > 0)) throw new SlackError('invalid_arguments');
  if (altText && altText.length > 1000) throw new SlackError('alt_txt_too_large');
  const id = `F${workspace.nextTs().replace('.', '')}`;
  workspace.files.set(id, {
    id,
    name,
    title: name,
    altText,
    bytes: Buffer.of(),
    state: 'announced',
  });
  return { file_id: id, upload_url: `${url}/upload/${id}` };
}

function completeUpload(args: Fields, { workspace }: MethodContext): Fields {
  const channel = args.channel_id ? writable(args.channel_id) : null;
  const files = (args.files as { id: string; title?: string }[]).map(
    ({ id, title }): SharedFile => {
      const file = workspace.files.get(id);
      if (file?.state !== 'uploaded') throw new SlackError('file_not_found');
      return Object.assign(file, { title: title ?? file.name, state: 'complete' });
    },
  );
  if (channel) {
    const content = { text: optional(args.initial_comment) ?? '', blocks: [] };
    workspace.post({ channel, threadTs: optional(args.thread_ts), files }, content);
  }
  return { files: files.map(({ id, title }) => ({ id, title })) };
}

function attachmentInfo({ file: id }: Fields, { workspace, url }: MethodContext): Fields {
  const file = workspace.attachments.get(String(id));
  if (!file) throw new SlackError('file_not_found');
  const { name, bytes, fields } = file;
  const address = `${url}/download/${String(id)}`;
  return {
    file: {
      id,
      name,
      size: bytes.length,
      is_external: false,
      url_private_download: address,
      ...fields,
    },
  };
}

function deleteFile({ file }: Fields, { workspace }: MethodContext): Fields {
  if (!workspace.files.delete(String(file))) throw new SlackError('file_not_found');
  return {};
}
