import type { UsersInfoResponse, WebClient } from '@slack/web-api';
import type { Person } from '../access/actor.ts';
import type { People } from '../access/people.ts';
import { slackCall } from './slack-call.ts';

type User = NonNullable<UsersInfoResponse['user']>;

/** The workspace that the bot is installed in. */
export interface Home {
  readonly teamId: string;
  readonly enterpriseId: string | null;
  /** Each app has one of its own in each workspace. */
  readonly botId: string;
}

export class SlackPeople implements People {
  readonly #client: WebClient;
  readonly #home: () => Promise<Home>;

  constructor(client: WebClient, home: () => Promise<Home>) {
    this.#client = client;
    this.#home = home;
  }

  async membersOf(usergroup: string): Promise<readonly string[]> {
    const list = { usergroup, team_id: (await this.#home()).teamId };
    return (await slackCall(() => this.#client.usergroups.users.list(list))).users ?? [];
  }

  async nameOf(userId: string): Promise<string | null> {
    const user = await this.#fullMember(userId);
    return user && (user.real_name || user.name || userId);
  }

  async isFullMember(userId: string): Promise<boolean> {
    return (await this.#fullMember(userId)) !== null;
  }

  async #fullMember(userId: string): Promise<User | null> {
    const { user } = await slackCall(() => this.#client.users.info({ user: userId }));
    if (!user) return null;
    const isGuest = user.is_restricted || user.is_ultra_restricted || user.is_stranger;
    const isBarred = isGuest || user.is_bot || user.deleted;
    return isColleague(user, await this.#home()) && !isBarred ? user : null;
  }

  /** Only a click from another workspace costs a call, since that may be one of the same company. */
  async isOutsider({ userId, teamId }: Person): Promise<boolean> {
    const home = await this.#home();
    if (teamId === home.teamId) return false;
    const { user } = await slackCall(() => this.#client.users.info({ user: userId }));
    return !user || !isColleague(user, home);
  }
}

function isColleague(user: User, home: Home): boolean {
  if (user.team_id === home.teamId) return true;
  return home.enterpriseId !== null && user.enterprise_user?.enterprise_id === home.enterpriseId;
}
