import { Access } from '../../../platform/access/access.ts';
import { ApproverCalls } from '../approver-calls.ts';
import { PauseService } from '../pause-service.ts';
import { RestartService } from '../restart-service.ts';
import { StandingService } from '../standing/standing-service.ts';

/** What the commands and buttons of restarts run on. */
export interface RestartUses {
  readonly access: Pick<Access, 'clusterNames'>;
  readonly restarts: RestartService;
  readonly standing: StandingService;
  readonly pauses: PauseService;
  readonly approverCalls: ApproverCalls;
}
