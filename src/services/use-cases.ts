import type { Access } from './access/access.ts';
import type { CheckService } from './check/check-service.ts';
import type { FleetService } from './fleet/fleet-service.ts';
import type { SnoozeService } from './fleet/snooze-service.ts';
import { StoredDiagnoses } from './fleet/stored-diagnoses.ts';
import type { HistoryService } from './history/history-service.ts';
import { ApproverCalls } from './restart/approver-calls.ts';
import type { PauseService } from './restart/pause-service.ts';
import type { RestartService } from './restart/restart-service.ts';
import { StandingService } from './standing/standing-service.ts';
import { WebhookService } from './webhooks/webhook-service.ts';

/** All that the chat and other programs can have the bot do. */
export interface UseCases {
  readonly access: Pick<Access, 'clusterNames' | 'during' | 'refuseOutsider' | 'atButton'>;
  readonly checks: CheckService;
  readonly restarts: RestartService;
  readonly standing: StandingService;
  readonly pauses: PauseService;
  readonly approverCalls: ApproverCalls;
  readonly history: HistoryService;
  readonly webhooks: WebhookService;
  readonly diagnoses: StoredDiagnoses;
  readonly fleet: FleetService;
  readonly snoozes: SnoozeService;
}
