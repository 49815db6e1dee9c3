import type { Access } from '../../../platform/access/access.ts';
import type { DecisionService } from '../decision-service.ts';
import type { RestartService } from '../restart-service.ts';
import type { StandingService } from '../standing/standing-service.ts';
import type { ApprovalMessages } from './approval-messages.ts';

/** What the commands and buttons of restarts run on. */
export interface RestartUses {
  readonly access: Pick<Access, 'clusterNames'>;
  readonly restarts: RestartService;
  readonly standing: StandingService;
  readonly decisions: DecisionService;
  readonly approvalMessages: ApprovalMessages;
}
