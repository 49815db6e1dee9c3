import type { Upload } from '../../platform/slack/views/blocks.ts';
import type { HistoryService, ReportInput } from '../nodes/index.ts';
import type { CheckService } from './check-service.ts';

/** Draws a report without holding the event loop. */
export type DrawReport = (input: ReportInput) => Promise<Upload[]>;

/** What the commands and buttons about one node run on. */
export interface CheckUses {
  readonly checks: CheckService;
  readonly history: HistoryService;
  readonly drawReport: DrawReport;
}
