import type { RestartReport } from '../rules/restart-offer.ts';
import { aboutNodes } from '../../../platform/slack/thread-subject.ts';
import { type View, footnote } from '../../../platform/slack/views/blocks.ts';
import { requestView } from './request.ts';
import { rolloutView } from './rollout.ts';

export function reportView(report: RestartReport): View {
  if ('current' in report) return rolloutView(report);
  const about = aboutNodes(report.cluster, [report.item.node]);
  return { ...requestView(report.cluster, report.item, report.wait, report.allowsStanding), about };
}

export function withNoMoreProgress(view: View): View {
  const note = footnote(
    'The bot is not in this channel, so it can show no more progress. The outcome will come here, or by DM.',
  );
  return { ...view, blocks: note ? [...view.blocks, note] : view.blocks };
}
