import type { WebClient } from '@slack/web-api';
import type { Cluster } from '../cluster/cluster.ts';
import { type Problem, problemOf } from '../problem.ts';
import { RESTARTS_OFF } from '../restart/gates.ts';
import { slackCall } from './slack-call.ts';

/** The workspace that the bot is installed in. */
export interface Home {
  readonly teamId: string;
  readonly enterpriseId: string | null;
}

/** Asks Slack each time, so that someone removed from a group loses the right at once. */
export class Approvers {
  readonly #client: WebClient;
  readonly #home: Home;

  constructor(client: WebClient, home: Home) {
    this.#client = client;
    this.#home = home;
  }

  /** Null if the person may approve. Whatever cannot be established counts against them. */
  async refusal(userId: string, { name, config }: Cluster): Promise<Problem | null> {
    if (config.RESTART_APPROVERS.length === 0) return RESTARTS_OFF;
    const refuse = (cause: string, next: string): Problem => ({
      code: 'not-approver',
      cause,
      next,
    });
    try {
      if (!(await this.#isListed(userId, config.RESTART_APPROVERS))) {
        return refuse(
          `You are not an approver for ${name}, so nothing was changed.`,
          'Ask someone who is in `RESTART_APPROVERS`. Anyone can run `/kubelet-check pause`.',
        );
      }
      if (await this.#isFullMember(userId)) return null;
      return refuse(
        'Guests and people from other organisations cannot approve, so nothing was changed.',
        'Ask an approver who is a full member of this workspace.',
      );
    } catch (error) {
      const { cause, next } = problemOf(error);
      return refuse(
        `Slack did not confirm that you are an approver, so nothing was changed. ${cause}`,
        next,
      );
    }
  }

  async #isListed(userId: string, approvers: readonly string[]): Promise<boolean> {
    if (approvers.includes(userId)) return true;
    const lookUp = async (usergroup: string): Promise<boolean> => {
      const list = { usergroup, team_id: this.#home.teamId };
      const { users = [] } = await slackCall(() => this.#client.usergroups.users.list(list));
      return users.includes(userId);
    };
    // One deleted group must not lock out the members of the others.
    const answers = await Promise.allSettled(
      approvers.filter((id) => id.startsWith('S')).map(lookUp),
    );
    if (answers.some((answer) => answer.status === 'fulfilled' && answer.value)) return true;
    const failure = answers.find((answer) => answer.status === 'rejected');
    if (failure) throw failure.reason;
    return false;
  }

  async #isFullMember(userId: string): Promise<boolean> {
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
