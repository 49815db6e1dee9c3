import { badSetting, type Problem, ProblemError, problemOf } from '../../core/node/problem.ts';
import type { Config } from '../config/types.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type Actor, isDirect, isGroupId, type Person } from './actor.ts';
import { clusterNamed, hasApprovers } from './clusters.ts';
import type { People } from './people.ts';

/** What the chat has been asked, by the id of the group or the person in question. */
interface Answers {
  readonly members: Map<string, Promise<readonly string[]>>;
  readonly isFullMember: Map<string, Promise<boolean>>;
}

const noAnswers = (): Answers => ({ members: new Map(), isFullMember: new Map() });

/** So many approvers are named to someone who is not one. */
const MAX_NAMED = 5;
const ASK_AN_APPROVER = 'Ask someone who is in `RESTART_APPROVERS`.';
const ANYONE_CAN_PAUSE = 'Anyone can run `/kubelet-check pause`.';

/** Who may see which cluster, and who may approve there. Every use case asks this. */
export class Access {
  readonly clusterNames: readonly string[];
  readonly #channels: Config['channels'];
  readonly #clusters: readonly Cluster[];
  readonly #people: People;
  /** For the latest request of each person, while it is under way. */
  readonly #answersByUser = new Map<string, Answers>();
  /** The lists that recounts of approvals are waiting for. */
  readonly #awaitedByGroup = new Map<string, Promise<readonly string[]>>();

  /** Throws if a channel is bound to a cluster that the bot does not serve. */
  constructor(channels: Config['channels'], clusters: readonly Cluster[], people: People) {
    const names = clusters.map(({ name }) => name);
    const stray = [...channels.values()].flat().find((name) => !names.includes(name));
    if (stray !== undefined) {
      throw badSetting(
        `CONFIG_FILE binds a channel to the cluster \`${stray}\`, which the bot does not serve.`,
        `It serves: ${names.join(', ')}.`,
      );
    }
    this.clusterNames = names;
    this.#channels = channels;
    this.#clusters = clusters;
    this.#people = people;
  }

  /** It may be none. A cluster's alert channel always sees it, so that its buttons work. */
  visibleTo(actor: Actor): Cluster[] {
    const { channelId } = actor;
    return this.#clusters.filter(
      ({ name, config }) =>
        this.#channels.size === 0 ||
        config.ALERT_CHANNEL === channelId ||
        this.#channels.get(channelId)?.includes(name) ||
        (actor.kind === 'person' && actor.approverOf?.includes(name)),
    );
  }

  /** Whether the bot may write there, unasked, about a cluster. No binding lists people or their DMs. */
  mayHear(channelId: string, cluster: string): boolean {
    if (isDirect(channelId) || /^[UW]/.test(channelId)) return true;
    return this.visibleTo({ kind: 'timer', channelId }).some(({ name }) => name === cluster);
  }

  /**
   * Runs one command or click, during which the chat is asked each question about the person once:
   * Slack lists only about 20 groups a minute. No request gets an answer from before it began.
   */
  async during<T>(userId: string, request: () => Promise<T>): Promise<T> {
    const answers = noAnswers();
    this.#answersByUser.set(userId, answers);
    try {
      return await request();
    } finally {
      if (this.#answersByUser.get(userId) === answers) this.#answersByUser.delete(userId);
    }
  }

  /**
   * The bot writes to approvers in DMs, which no binding lists. So a button there reaches the
   * clusters that the person approves for. What they type there is bound like any channel.
   * Anyone may press a button that `stops` something, so that one never waits for the chat.
   */
  async atButton(person: Person, { stops }: { readonly stops: boolean }): Promise<Person> {
    if (this.#channels.size === 0 || !isDirect(person.channelId)) return person;
    if (stops) return { ...person, approverOf: this.clusterNames };
    const approverOf: string[] = [];
    for (const cluster of this.#clusters) {
      if (!(await this.approverRefusal(person.userId, cluster))) approverOf.push(cluster.name);
    }
    return { ...person, approverOf };
  }

  /** The cluster of that name, or without one all that the actor may see. Throws if that is none. */
  clustersOf(actor: Actor, name?: string | null): readonly Cluster[] {
    const clusters = this.visibleTo(actor);
    if (clusters.length > 0) return name ? [clusterNamed(clusters, name)] : clusters;
    throw new ProblemError({
      code: 'channel-unbound',
      cause: 'This channel is bound to no cluster.',
      next: 'Ask in a channel that is, or have this one added under `channels` in `CONFIG_FILE`.',
    });
  }

  /** Where a cluster names no approvers, anyone who may see it may change what is said about it. */
  async requireApproverWhereNamed(person: Person, clusters: readonly Cluster[]): Promise<void> {
    for (const cluster of new Set(clusters.filter(hasApprovers))) {
      const refusal = await this.refusalToTell(person.userId, cluster);
      if (refusal) throw new ProblemError(refusal);
    }
  }

  /**
   * Null if the person may approve. Each request asks anew, so that someone removed from a group
   * loses the right at once. Whatever cannot be established counts against them.
   */
  async approverRefusal(userId: string, { name, config }: Cluster): Promise<Problem | null> {
    if (config.RESTART_APPROVERS.length === 0) return RESTARTS_OFF;
    const refuse = (cause: string, next: string): Problem => ({
      code: 'not-approver',
      cause,
      next,
    });
    const answers = this.#answersByUser.get(userId) ?? noAnswers();
    const isIn = async (group: string): Promise<boolean> =>
      (await this.#membersOf(group, answers)).includes(userId);
    try {
      if (!(await isListed(userId, config.RESTART_APPROVERS, isIn))) {
        return refuse(
          `You are not an approver for ${name}, so nothing was changed.`,
          `${ASK_AN_APPROVER} ${ANYONE_CAN_PAUSE}`,
        );
      }
      if (await once(answers.isFullMember, userId, () => this.#people.isFullMember(userId)))
        return null;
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

  /** As `approverRefusal`, with the approvers' names. They are plain text, and so notify nobody. */
  async refusalToTell(userId: string, cluster: Cluster): Promise<Problem | null> {
    const refusal = await this.approverRefusal(userId, cluster);
    if (!refusal?.next.startsWith(ASK_AN_APPROVER)) return refusal;
    const answers = this.#answersByUser.get(userId) ?? noAnswers();
    const lists = cluster.config.RESTART_APPROVERS.map(async (id) =>
      isGroupId(id) ? this.#membersOf(id, answers) : [id],
    );
    const ids = [...new Set((await Promise.all(lists)).flat())];
    const asked = ids.slice(0, MAX_NAMED).map((id) => this.#people.nameOf(id).catch(() => null));
    const names = (await Promise.all(asked)).filter((name) => name !== null);
    if (names.length === 0) return refusal;
    const more = ids.length > MAX_NAMED ? `, or one of ${ids.length - MAX_NAMED} more` : '';
    return { ...refusal, next: `Ask an approver: ${names.join(', ')}${more}. ${ANYONE_CAN_PAUSE}` };
  }

  #membersOf(group: string, { members }: Answers): Promise<readonly string[]> {
    return once(members, group, () => this.#people.membersOf(group));
  }

  /**
   * Whether an approval given earlier still counts. Throws if that cannot be told. Someone who is
   * listed by id was confirmed at the click, so their restart does not wait for the chat to be up.
   */
  async stillApproves(userId: string, { config }: Cluster): Promise<boolean> {
    const awaited = this.#awaitedByGroup;
    const isIn = async (group: string): Promise<boolean> => {
      const ask = (): Promise<readonly string[]> =>
        this.#people.membersOf(group).finally(() => awaited.delete(group));
      return (await once(awaited, group, ask)).includes(userId);
    };
    if (!(await isListed(userId, config.RESTART_APPROVERS, isIn))) return false;
    return this.#people.isFullMember(userId).catch(() => true);
  }

  /** Everyone in a shared channel can press a button or mention the bot. It serves this organisation. */
  async refuseOutsider(person: Person): Promise<void> {
    if (!(await this.#people.isOutsider(person))) return;
    throw new ProblemError({
      code: 'outsider',
      cause:
        'Guests and people from other organisations cannot approve. You are from another organisation, so no button or command of this bot works for you.',
      next: 'Ask a full member of this workspace.',
    });
  }
}

async function isListed(
  userId: string,
  approvers: readonly string[],
  isIn: (group: string) => Promise<boolean>,
): Promise<boolean> {
  if (approvers.includes(userId)) return true;
  // One deleted group must not lock out the members of the others.
  const answers = await Promise.allSettled(approvers.filter(isGroupId).map(isIn));
  if (answers.some((each) => each.status === 'fulfilled' && each.value)) return true;
  const failure = answers.find((answer) => answer.status === 'rejected');
  if (failure) throw failure.reason;
  return false;
}

function once<T>(asked: Map<string, Promise<T>>, id: string, ask: () => Promise<T>): Promise<T> {
  const answer = asked.get(id) ?? ask();
  asked.set(id, answer);
  return answer;
}

export const RESTARTS_OFF: Problem = {
  code: 'restarts-off',
  cause: 'Restarts from Slack are off, since no approvers are named.',
  next: 'An operator can turn them on with `RESTART_APPROVERS`, or `restarts` in the chart.',
};
