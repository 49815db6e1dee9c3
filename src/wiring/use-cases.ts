import type { Access } from '../platform/access/access.ts';
import type { CheckService } from '../features/check/check-service.ts';
import type { FleetService } from '../features/digests/fleet-service.ts';
import type { SnoozeService } from '../features/incidents/snooze-service.ts';
import { StoredDiagnoses } from '../features/sweep/stored-diagnoses.ts';
import type { HistoryService } from '../features/nodes/history-service.ts';
import { ApproverCalls } from '../features/restarts/approver-calls.ts';
import type { PauseService } from '../features/restarts/pause-service.ts';
import type { RestartService } from '../features/restarts/restart-service.ts';
import { StandingService } from '../features/restarts/standing/standing-service.ts';
import { WebhookService } from '../features/incidents/webhooks/webhook-service.ts';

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
