import type { Problem } from '../../core/node/problem.ts';
import type { RestartReport } from './rules/restart-offer.ts';
import type { RestartRequest, Rollout } from './rules/restart-request.ts';

/** Where people follow one cluster's restarts. A call that throws is made again later. */
export interface RestartAudience {
  /** It calls `onResponse` for each use that it makes of a response URL. */
  show(report: RestartReport, onResponse: (url: string) => Promise<void>): Promise<void>;
  /** Says that a failed restart needs a person. Throws unless that has reached somebody. */
  alarm(request: RestartRequest, rollout: Rollout | null): Promise<void>;
  /** Likewise, that the store has lost data. */
  alarmOfLoss(halted: Problem, pausedBy: string | null): Promise<void>;
}
