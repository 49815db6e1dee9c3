import type { Clock } from '../../clock.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { findCluster } from '../../cluster/resolve-node.ts';
import type { FleetMemory } from '../../fleet/fleet-memory.ts';
import { MAX_SNOOZE_MS, type SnoozeTarget, type Snoozes } from '../../fleet/snoozes.ts';
import { attempt } from '../../problem.ts';
import { formatDuration, parseDurationMs, truncate } from '../../units.ts';
import type { Conversation } from '../conversation.ts';
import { badCommand } from '../parse-command.ts';
import { type Line, code, notice, person, time } from '../views/blocks.ts';
import { someOf } from './cause-view.ts';
import { clustersNamed, reply, requireNamedApprovers } from './scope.ts';

export interface SnoozeParts {
  readonly snoozes: Snoozes;
  readonly memory: FleetMemory;
  readonly leakIds: readonly string[];
  readonly clock: Clock;
}

type Target = SnoozeTarget & { readonly cluster: Cluster };

const USAGE =
  'Write `/kubelet-check snooze TARGET 4h`, or `off` in place of the duration. The target is a node, a cluster or the id of a leak.';
const MAX_LISTED = 15;

/** `snooze TARGET DURATION`, `snooze TARGET off`, `snooze` */
export async function snoozeCommand(
  parts: SnoozeParts,
  conversation: Conversation,
  rest: string,
): Promise<void> {
  const [name, ...words] = rest.split(/\s+/).filter(Boolean);
  if (name === undefined) return list(parts, conversation);
  const durationMs = readDuration(words.join(' ').replace(/^for /i, ''));
  const targets = await resolve(parts, conversation, name);
  await requireNamedApprovers(
    conversation,
    targets.map(({ cluster }) => cluster),
  );
  const nowMs = parts.clock.nowMs();
  const until = { untilMs: nowMs + durationMs, userId: conversation.userId };
  const had = await Promise.all(
    targets.map(({ cluster, ...target }) =>
      parts.snoozes.set(cluster.name, { ...target, ...until }, nowMs),
    ),
  );
  const who = person(conversation.userId);
  const what = someOf(targets, 3, describe);
  if (durationMs > 0) {
    await conversation.say(
      reply(
        `Alerts for ${name} are snoozed for ${formatDuration(durationMs)}`,
        [who, ' snoozed alerts for ', ...what, ' until ', time(until.untilMs), '.'],
        ['A critical leak still alerts, and digests still list it.'],
      ),
    );
  } else if (had.includes(true)) {
    await conversation.say(
      reply('The snooze is over', [who, ' ended the snooze of ', ...what, '.']),
    );
  } else {
    await conversation.whisper(reply('Not snoozed', ['There is no snooze of ', ...what, '.']));
  }
}

function readDuration(text: string): number {
  const durationMs = /^off$/i.test(text) ? 0 : parseDurationMs(text);
  if (durationMs === null) {
    const cause = text ? `\`${truncate(text, 40)}\` is not a duration.` : 'For how long?';
    throw badCommand(cause, USAGE);
  }
  if (durationMs > MAX_SNOOZE_MS) {
    throw badCommand(`A snooze lasts ${formatDuration(MAX_SNOOZE_MS)} at most.`, 'Choose less.');
  }
  return durationMs;
}

/** A bare name is a cluster, else a leak, else a node. */
async function resolve(
  { leakIds, memory }: SnoozeParts,
  conversation: Conversation,
  typed: string,
): Promise<Target[]> {
  const [, clusterName, last = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(typed) ?? [];
  const clusters = clustersNamed(conversation, clusterName);
  const whole = clusterName === undefined && findCluster(clusters, last);
  if (whole) return [{ cluster: whole, kind: 'cluster', name: whole.name }];
  const name = last.toLowerCase();
  if (leakIds.includes(name)) return clusters.map((cluster) => ({ cluster, kind: 'cause', name }));

  const has = async (cluster: Cluster): Promise<boolean> => {
    if (await memory.knows(cluster.name, name)) return true;
    const nodes = await attempt(cluster.nodes.list());
    return nodes.ok && nodes.value.some((node) => node.name === name);
  };
  const found = await conversation.withProgress('Looking for it', Promise.all(clusters.map(has)));
  const homes = clusters.filter((_, index) => found[index]);
  if (homes.length === 1) return homes.map((cluster) => ({ cluster, kind: 'node', name }));
  const shown = `\`${truncate(typed, 100)}\``;
  throw homes.length === 0
    ? badCommand(`No node, cluster or leak is named ${shown} here.`, USAGE)
    : badCommand(
        `Several clusters have a node named ${shown}.`,
        `Write ${homes.map((cluster) => `\`${cluster.name}/${name}\``).join(' or ')}.`,
      );
}

async function list({ snoozes, clock }: SnoozeParts, conversation: Conversation): Promise<void> {
  const linesOf = async (cluster: Cluster): Promise<Line[]> =>
    (await snoozes.active(cluster.name, clock.nowMs())).map((snooze) => [
      ...describe({ ...snooze, cluster }),
      ' until ',
      time(snooze.untilMs),
      ', by ',
      person(snooze.userId),
    ]);
  const lines = (await Promise.all(clustersNamed(conversation).map(linesOf))).flat();
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : null;
  await conversation.whisper(
    lines.length === 0
      ? notice('Nothing is snoozed.', USAGE)
      : reply('What is snoozed', ['Snoozed:'], ...lines.slice(0, MAX_LISTED), more),
  );
}

function describe({ cluster, kind, name }: Target): Line {
  if (kind === 'cluster') return ['all of ', code(cluster.name)];
  return [kind === 'cause' ? 'the leak ' : '', code(name), ` in ${cluster.name}`].filter(Boolean);
}
