import type { Clock } from '../../clock.ts';
import { buildDigest } from '../../fleet/digest.ts';
import type { Viewer } from '../../fleet/viewer.ts';
import { ProblemError } from '../../problem.ts';
import type { Conversation } from '../conversation.ts';
import { badCommand } from '../parse-command.ts';
import { clustersNamed, splitSelector } from './scope.ts';
import type { SlackPublisher } from './slack-publisher.ts';

export interface AllParts {
  readonly viewer: Viewer;
  readonly publisher: SlackPublisher;
  readonly clock: Clock;
}

/** `all [CLUSTER] [-l SELECTOR]` */
export async function allCommand(
  { viewer, publisher, clock }: AllParts,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const { words, selector } = splitSelector(rest);
  if (words.length > 1 || /[=!]/.test(words[0] ?? '')) {
    throw badCommand(
      '`all` takes one cluster at most, and a selector only after `-l`.',
      'For example: `/kubelet-check all -l pool=batch`.',
    );
  }
  const looks = clustersNamed(conversation, words[0]).map((cluster) =>
    viewer.current(cluster, selector),
  );
  const views = await conversation.withProgress('Reading every kubelet', Promise.all(looks));
  const problem = views[0]?.problem;
  if (problem && views.every((each) => each.problem && each.standings.length === 0)) {
    throw new ProblemError(problem);
  }
  const input = { views, selector, restarts: [], before: null, nowMs: clock.nowMs() };
  await publisher.answer(conversation, buildDigest(input).digest);
}
