import * as z from 'zod';
import type { Cluster } from '../../../platform/kube/cluster.ts';
import type { Destination } from '../../../platform/slack/message.ts';
import type { View } from '../../../platform/slack/views/blocks.ts';
import { notifying } from '../../../platform/slack/views/notifying.ts';
import type { RestartsParts } from '../parts.ts';
import { shutdownRefusal } from '../rules/gates.ts';
import { type Ledger, type Notice, NoticeSchema } from '../rules/ledger.ts';
import { digestOf } from '../rules/text.ts';
import { haltView, lossView, standingNoticeView } from '../views/notices.ts';
import { peopleAmong } from './approval-messages.ts';

/** Returns the way to send a notice. It is tried until somebody has it, or it no longer matters. */
export function registerNotices(
  parts: RestartsParts,
): (cluster: string, notice: Notice) => Promise<unknown> {
  const { messages, clusters, approvalsOf, people } = parts;
  const notices = messages.register({
    name: 'restart-notice',
    subject: z.object({ cluster: z.string(), notice: NoticeSchema }),
    isAlarm: true,
    async render({ cluster: name, notice }) {
      const cluster = clusters.find((each) => each.name === name);
      const news = cluster && newsOf(cluster, await approvalsOf(cluster).ledger(), notice);
      if (!news) return null;
      const { ALERT_CHANNEL, RESTART_APPROVERS } = cluster.config;
      const ids = [ALERT_CHANNEL, ...news.closest, ...RESTART_APPROVERS].flatMap((id) => id ?? []);
      const others = (await peopleAmong(people, ids)).map((channel) => ({ channel }));
      return { view: news.view, to: [...news.first, ...others] };
    },
  });
  return (cluster, notice) => {
    const key = digestOf(JSON.stringify(notice), 16);
    return notices.send(`${cluster}/${key}`, [cluster], { cluster, notice });
  };
}

/** It goes to the `first`, or else the alert channel, or else the `closest`, or else any approver. */
interface News {
  readonly view: View;
  readonly first: readonly Destination[];
  readonly closest: readonly (string | undefined)[];
}

function newsOf(cluster: Cluster, ledger: Ledger, notice: Notice): News | null {
  if (notice.kind === 'loss' || notice.kind === 'failed') return alarmOf(cluster, ledger, notice);
  const approval = ledger.approval(notice.approvalId);
  if (approval?.scope !== 'cause') return null;
  const { state, place, consents } = approval;
  if (notice.kind !== 'stopped' && state.kind !== 'active') return null;
  return {
    view: standingNoticeView({ ...approval, cluster: cluster.name }, notice),
    first: place ? [{ channel: place.channel, thread: place.ts }] : [],
    closest: consents.map(({ by }) => by),
  };
}

function alarmOf(
  { name, config }: Cluster,
  ledger: Ledger,
  notice: Notice & { kind: 'loss' | 'failed' },
): News | null {
  const { halt, pause } = ledger.state;
  // Whoever lifts a halt has heard of it.
  const halted = halt && shutdownRefusal(ledger);
  if (!halted) return null;
  const alarm = (view: View, closest: News['closest']): News => ({
    view: notifying(config.ALERT_MENTION, view),
    first: [],
    closest,
  });
  if (notice.kind === 'loss') return alarm(lossView(halted, pause?.by ?? null), []);
  const beside = ledger.approval(notice.approvalId)?.place?.channel;
  return alarm(haltView(name, notice), [beside, ...notice.consents.map(({ by }) => by)]);
}
