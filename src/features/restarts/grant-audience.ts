import type { GrantNotice, GrantReport } from './rules/grant.ts';

/** Where people follow one cluster's standing approvals. A call that throws is made again later. */
export interface GrantAudience {
  /** Rewrites the grant's message, which notifies nobody. */
  showGrant(report: GrantReport): Promise<void>;
  /** Posts in its thread, or wherever else reaches somebody. */
  tellOfGrant(report: GrantReport, notice: GrantNotice): Promise<void>;
}
