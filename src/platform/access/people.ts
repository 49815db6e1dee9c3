import type { Person } from './actor.ts';

/** The chat workspace's directory. Each call asks anew, and throws if there is no answer. */
export interface People {
  membersOf(groupId: string): Promise<readonly string[]>;
  /** Null for someone who could not approve anything. */
  nameOf(userId: string): Promise<string | null>;
  /** False for a guest, a bot, a deactivated account, or someone from another organisation. */
  isFullMember(userId: string): Promise<boolean>;
  /** Whether they are from another organisation, and here through a shared channel. */
  isOutsider(person: Person): Promise<boolean>;
}
