import type { Diagnosis } from '../../../core/node/diagnosis.ts';
import type { Problem } from '../../../core/node/problem.ts';
import type { Report } from './report.ts';

/** All that the worker hands back of the files that someone sent. */
export interface DrawnVerdict {
  readonly diagnosis: Diagnosis;
  readonly report: Report;
  /** Why some of the files could not be used. */
  readonly unread: readonly Problem[];
}
