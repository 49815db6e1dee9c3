import type { RequestListener } from 'node:http';
import type { Catalogue } from '../core/diagnosis/catalogue.ts';
import type { Access } from './access/access.ts';
import type { People } from './access/people.ts';
import type { Config } from './config/types.ts';
import type { Metrics } from './http/metrics.ts';
import type { Job, Jobs } from './jobs/jobs.ts';
import type { KubeCluster } from './kube/connect.ts';
import type { Messages } from './slack/messages.ts';
import type { AuditLog } from './store/audit-log.ts';
import type { Store } from './store/store.ts';
import type { Clock } from './system/clock.ts';
import type { Log } from './system/log.ts';

/** What every feature is given. */
export interface Services {
  readonly config: Config;
  readonly clusters: readonly KubeCluster[];
  readonly catalogue: Catalogue;
  readonly store: Store;
  readonly audit: AuditLog;
  readonly jobs: Pick<Jobs, 'nudge' | 'runNow'>;
  readonly access: Access;
  readonly people: People;
  readonly messages: Messages;
  readonly metrics: Metrics;
  readonly clock: Clock;
  readonly log: Log;
}

/** What a feature adds to a running bot. Its commands and buttons are tables of their own. */
export interface Running {
  readonly jobs?: readonly Job[];
  /** By path. */
  readonly routes?: Readonly<Record<string, RequestListener>>;
}
