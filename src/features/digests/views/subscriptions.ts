import { plural, truncate } from '../../../core/node/units.ts';
import {
  bold,
  code,
  type Line,
  notice,
  person,
  prose,
  reply,
  time,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import type { Scheduled } from '../records/tables.ts';

const EXAMPLE = '`/kubelet-check digest daily 09:00 Europe/Berlin`';
const FROM_SETTINGS = "This channel's digest from the bot's settings can be turned off only there.";

export const CANNOT_POST_DIGEST = notice(
  'The bot cannot post here by itself yet. Invite it, or the digest will not arrive.',
);

export function subscriptionsView(orders: readonly Scheduled[]): View {
  return orders.length === 0
    ? notice(`This channel has no digest. To start one: ${EXAMPLE}.`)
    : reply(
        "This channel's digests",
        ...orders.slice(0, 10).flatMap((order) => [describe(order), failureLine(order)]),
      );
}

export function subscribedView(order: Scheduled, replaced: boolean, by: string): View {
  const { phrase, timezone } = order.schedule;
  return reply(
    `Digest ${phrase} (${timezone}). Next: ${localTime(order)}`,
    [person(by), replaced ? " changed this channel's digest." : ' started a digest.'],
    describe(order),
  );
}

export function unsubscribedView(ended: boolean, hasConfigured: boolean, by: string): View {
  if (!ended) return notice(hasConfigured ? FROM_SETTINGS : 'This channel has no digest.');
  const done = [person(by), " turned this channel's digest off."];
  return reply('The digest is off', done, hasConfigured ? [FROM_SETTINGS] : null);
}

function describe(order: Scheduled): Line {
  const { schedule, cluster, selector, changesOnly, source, dueAtMs } = order;
  return [
    ...prose(`Sent ${schedule.phrase} (${schedule.timezone})`),
    ...(cluster === null ? [] : [', for ', code(cluster)]),
    ...(selector === null ? [] : [', for nodes with ', code(truncate(selector, 200))]),
    `${changesOnly ? ', only when something changed' : ''}${source === 'settings' ? ", by the bot's settings" : ''}. Next: `,
    bold(localTime(order)),
    ' (for you, ',
    time(dueAtMs),
    ').',
  ];
}

function failureLine({ failure, dueAtMs }: Scheduled): Line | null {
  if (!failure) return null;
  const outcome =
    failure.dueAtMs === dueAtMs ? 'has not arrived, and will be tried again' : 'was given up';
  return [
    '⚠️ The digest of ',
    time(failure.dueAtMs),
    ` ${outcome} (${plural(failure.tries, 'failed attempt')}). `,
    ...prose(truncate(`${failure.cause} ${failure.next}`, 300)),
  ];
}

function localTime({ dueAtMs, schedule }: Scheduled): string {
  return new Intl.DateTimeFormat('en-GB', {
    timeZone: schedule.timezone,
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'short',
  }).format(dueAtMs);
}
