import type { Problem } from '../../../core/node/problem.ts';
import type { NodeReport } from '../../../core/node/report.ts';
import type { Report } from './report.ts';

/** All that the worker hands back of the files that someone sent. */
export interface DrawnVerdict {
  readonly report: NodeReport;
  readonly files: Report['files'];
  /** Why some of the files could not be used. */
  readonly unread: readonly Problem[];
}
