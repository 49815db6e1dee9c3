/** On whose behalf a use case runs. `services/access` decides what each may see and do. */
export type Actor = Person | Timer;

/** Someone in a chat channel. The channel decides which clusters they see. */
export interface Person {
  readonly kind: 'person';
  readonly userId: string;
  /** Their handle, for text that is read outside the chat, where an id means nothing. */
  readonly name?: string;
  /** The workspace that their click says they belong to. */
  readonly teamId?: string;
  /** At a button in a DM: the clusters that it reaches. Only `Access` sets it. */
  readonly approverOf?: readonly string[];
  readonly channelId: string;
}

/** The bot itself, posting to a channel on a schedule. It sees what that channel may. */
export interface Timer {
  readonly kind: 'timer';
  readonly channelId: string;
}

/** An approver is named by a user's id, or by a user group's, which starts with S. */
export function isGroupId(id: string): boolean {
  return id.startsWith('S');
}

/** The id of a direct conversation starts with D. */
export function isDirect(channelId: string): boolean {
  return channelId.startsWith('D');
}
