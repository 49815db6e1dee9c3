// Reports on many nodes at once: when someone asks, and on a schedule.
import type { Running, Services } from '../../platform/feature.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { RestartsFeature } from '../restarts/index.ts';
import type { SweepFeature } from '../sweep/index.ts';
import { DigestSender } from './digest-sender.ts';
import { FleetService } from './fleet-service.ts';
import { DIGEST_RECORDS } from './records/tables.ts';
import { Subscriptions } from './subscriptions.ts';

export interface DigestsFeature extends Running {
  readonly fleet: FleetService;
}

export function startDigests(
  services: Services,
  { views }: SweepFeature,
  { offers }: RestartsFeature,
): DigestsFeature {
  const { config, store, access, log } = services;
  const tables = openTables(store, DIGEST_RECORDS, log);
  const subscriptions = new Subscriptions(tables.subscriptions, config, access);
  const parts = { ...services, subscriptions, views, offers };
  const digests = new DigestSender({ ...parts, tables });
  return { fleet: new FleetService({ ...parts, digests }), jobs: [digests.job] };
}

// What other features may use.
export { DIGEST_RECORDS } from './records/tables.ts';
export { parseSchedule } from './rules/schedule.ts';
