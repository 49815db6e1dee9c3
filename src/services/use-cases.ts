import type { Access } from './access/access.ts';
import type { CheckService } from './check/check-service.ts';
import type { FleetService } from './fleet/fleet-service.ts';
import type { SnoozeService } from './fleet/snooze-service.ts';
import type { HistoryService } from './restart/history-service.ts';
import type { PauseService } from './restart/pause-service.ts';
import type { RestartService } from './restart/restart-service.ts';
import { StandingService } from './standing/standing-service.ts';

/** All that the chat front end can do. */
export interface UseCases {
  readonly access: Pick<Access, 'refuseOutsider' | 'atButton'>;
  readonly checks: CheckService;
  readonly restarts: RestartService;
  readonly standing: StandingService;
  readonly pauses: PauseService;
  readonly history: HistoryService;
  readonly fleet: FleetService;
  readonly snoozes: SnoozeService;
}
