import type { WebClient } from '@slack/web-api';
import type { People } from '../services/ports/people.ts';
import { slackCall } from './slack-call.ts';

/** The workspace that the bot is installed in. */
export interface Home {
  readonly teamId: string;
  readonly enterpriseId: string | null;
}

export class SlackPeople implements People {
  readonly #client: WebClient;
  readonly #home: Home;

  constructor(client: WebClient, home: Home) {
    this.#client = client;
    this.#home = home;
  }

  async membersOf(usergroup: string): Promise<readonly string[]> {
    const list = { usergroup, team_id: this.#home.teamId };
    return (await slackCall(() => this.#client.usergroups.users.list(list))).users ?? [];
  }

  async isFullMember(userId: string): Promise<boolean> {
    const { user } = await slackCall(() => this.#client.users.info({ user: userId }));
    if (!user) return false;
    const { teamId, enterpriseId } = this.#home;
    const isColleague =
      user.team_id === teamId || user.enterprise_user?.enterprise_id === (enterpriseId ?? '-');
    const marks = [
      user.is_restricted,
      user.is_ultra_restricted,
      user.is_stranger,
      user.is_bot,
      user.deleted,
    ];
    return isColleague && !marks.includes(true);
  }
}
