import type { HistoryService, ReportFile, ReportInput } from '../nodes/index.ts';
import type { CheckService } from './check-service.ts';

/** Draws a report without holding the event loop. */
export type DrawReport = (input: ReportInput) => Promise<ReportFile[]>;

/** What the commands and buttons about one node run on. */
export interface CheckUses {
  readonly checks: CheckService;
  readonly history: HistoryService;
  readonly drawReport: DrawReport;
}
