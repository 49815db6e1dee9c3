import type { Snooze, SnoozeTarget } from '../rules/snoozes.ts';
import { UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import { formatDuration, truncate } from '../../../core/node/units.ts';
import type { InCluster, SnoozeResult } from '../snooze-service.ts';
import {
  code,
  type Line,
  listOf,
  type View,
  notice,
  person,
  reply,
  time,
} from '../../../platform/slack/views/blocks.ts';

const MAX_LISTED = 15;

export function snoozedView(typed: string, result: SnoozeResult, forMs: number, by: string): View {
  const until = [' until ', time(result.untilMs), '.'];
  return reply(
    `Alerts for ${typed} are snoozed for ${formatDuration(forMs)}`,
    [person(by), ' snoozed alerts for ', ...targetsOf(result), ...until],
    result.reason === undefined ? null : [`Reason: ${result.reason}`],
    ['A critical leak still alerts, and digests still list it.'],
  );
}

export function unsnoozedView(result: SnoozeResult, by: string): View {
  return result.hadSnooze
    ? reply('The snooze is over', [person(by), ' ended the snooze of ', ...targetsOf(result), '.'])
    : reply('Not snoozed', ['There is no snooze of ', ...targetsOf(result), '.']);
}

export function snoozeListView(snoozes: readonly InCluster<Snooze>[], usage: string): View {
  if (snoozes.length === 0) return notice('Nothing is snoozed.', usage);
  const lines = snoozes
    .slice(0, MAX_LISTED)
    .map((each) => [
      ...describe(each),
      ' until ',
      time(each.untilMs),
      ', by ',
      person(each.userId),
      ...(each.reason === undefined ? [] : [`: ${truncate(each.reason, 100)}`]),
    ]);
  const more = snoozes.length > MAX_LISTED ? [`and ${snoozes.length - MAX_LISTED} more`] : null;
  return reply('What is snoozed', ['Snoozed:'], ...lines, more);
}

function targetsOf({ targets }: SnoozeResult): Line {
  return listOf(targets, 3, describe);
}

function describe({ cluster, kind, name }: InCluster<SnoozeTarget>): Line {
  if (kind === 'cluster') return ['all of ', code(cluster)];
  if (kind === 'cause' && name === UNCLASSIFIED)
    return ['every ', code(name), ` leak in ${cluster}`];
  return [kind === 'cause' ? 'the leak ' : '', code(name), ` in ${cluster}`].filter(Boolean);
}
