import type { RestartReport } from '../../model/restart-offer.ts';
import type { Message } from './blocks.ts';
import { requestView } from './request.ts';
import { rolloutView } from './rollout.ts';

export function reportView(report: RestartReport): Message {
  return 'current' in report
    ? rolloutView(report.cluster, report.item, report.current)
    : requestView(report.cluster, report.item, report.wait);
}
