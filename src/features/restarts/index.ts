// Asks people for consent to restart, carries it out once, and proves that the node is well.
import { askForBlockers } from '../../platform/alertmanager/blocking-alerts.ts';
import type { Running, Services } from '../../platform/feature.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { KubeCluster } from '../../platform/kube/connect.ts';
import { CHAT_RECORDS } from '../../platform/slack/chat-records.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { NodesFeature } from '../nodes/index.ts';
import type { SweepFeature } from '../sweep/index.ts';
import { ApproverCalls } from './approver-calls.ts';
import { Backlogs } from './backlogs.ts';
import { CauseOffers } from './cause-offers.ts';
import { Drafts } from './drafts.ts';
import { KubeRestartCluster } from './kube/restart-cluster.ts';
import { witnessLeases } from './kube/witness-leases.ts';
import { LedgerStore } from './ledger-store.ts';
import { PauseService } from './pause-service.ts';
import { Reconciler } from './reconciler.ts';
import { RESTART_RECORDS, type RestartTables } from './records/tables.ts';
import { BUTTONS_JOB, restartJobs } from './restart-jobs.ts';
import { RestartProfiles } from './restart-profiles.ts';
import { type RequestsOf, RestartRequests } from './restart-requests.ts';
import { RestartService } from './restart-service.ts';
import { RestartMessages } from './slack/restart-messages.ts';
import type { RestartUses } from './slack/uses.ts';
import { GrantBook, type GrantsOf } from './standing/grant-book.ts';
import { standingJobNames, standingJobs } from './standing/standing-jobs.ts';
import { StandingService } from './standing/standing-service.ts';
import { Witness } from './witness.ts';

export interface RestartsFeature extends RestartUses, Running {
  readonly requestsOf: RequestsOf;
  readonly offers: CauseOffers;
  readonly restartProfiles: RestartProfiles;
}

interface RestartsParts extends Services {
  /** Names this bot among others that serve the same cluster. */
  readonly installation: () => Promise<string>;
}

export function startRestarts(
  services: RestartsParts,
  { nodes, checker }: NodesFeature,
  { views }: SweepFeature,
): RestartsFeature {
  const { config, clusters, catalogue, store, access, people, messenger, clock, log } = services;
  const tables = openTables(store, { ...RESTART_RECORDS, ...CHAT_RECORDS }, log);
  const restartProfiles = new RestartProfiles(tables);
  const byName = new Map(
    clusters.map((cluster) => [
      cluster.name,
      startCluster(cluster, services, tables, restartProfiles),
    ]),
  );
  const of = ({ name }: Cluster): ClusterRestarts => {
    const found = byName.get(name);
    if (!found) throw new Error(`${name} is not one of the bot's clusters`);
    return found;
  };
  const requestsOf: RequestsOf = (cluster) => of(cluster).requests;
  const grantsOf: GrantsOf = (cluster) => of(cluster).grants;
  const audienceOf = (cluster: Cluster): RestartMessages =>
    new RestartMessages(cluster, messenger, people);
  return {
    access,
    requestsOf,
    restartProfiles,
    offers: new CauseOffers({ clusters, nodes, requestsOf, grantsOf, log }),
    restarts: new RestartService({ access, clusters, checker, nodes, requestsOf }),
    standing: new StandingService({ access, catalogue, views, nodes, requestsOf, grantsOf }),
    pauses: new PauseService({ access, requestsOf }),
    approverCalls: new ApproverCalls({ access, people, nodes, tables, clock }),
    jobs: clusters.flatMap((cluster) => [
      ...of(cluster).jobs,
      ...standingJobs(cluster, { config, access, checker, nodes, grantsOf, audienceOf, log }),
    ]),
  };
}

interface ClusterRestarts {
  readonly requests: RestartRequests;
  readonly grants: GrantBook;
  readonly jobs: Job[];
}

function startCluster(
  kube: KubeCluster,
  services: RestartsParts,
  tables: RestartTables,
  restartProfiles: RestartProfiles,
): ClusterRestarts {
  const { jobs: queue, audit, access, people, messenger, installation, metrics, clock } = services;
  const { name, config } = kube;
  const ledgers = new LedgerStore(tables.ledgers, name, config, clock);
  const leases = witnessLeases(kube.api, config.RESTART_NAMESPACE);
  const parts = {
    ledgers,
    witness: new Witness({ ledgers, leases, installation, clock }),
    backlogs: new Backlogs(tables.backlogs, ledgers),
    drafts: new Drafts(tables, name),
    cluster: new KubeRestartCluster(kube),
    clock,
    log: services.log.child({ cluster: name }),
  };
  const reconciler = new Reconciler({
    ...parts,
    saveProfiles: (request, raw) => restartProfiles.save(name, request, raw, clock.nowMs()),
    stillApproves: (userId) => access.stillApproves(userId, kube),
    askForBlockers: () => askForBlockers(name, config),
  });
  const onOutcome = (outcome: string): void => metrics.countRestart(name, outcome);
  const relay = {
    ...parts,
    audit,
    audience: new RestartMessages(kube, messenger, people),
    onOutcome,
  };
  const followers = standingJobNames(kube);
  const jobs = restartJobs(name, { reconciler, relay, jobs: queue, followers, clock });
  const nudged = [...jobs.map((job) => job.name), ...followers, BUTTONS_JOB];
  const shared = { ...parts, onChange: () => nudged.forEach((job) => queue.nudge(job)) };
  return { jobs, requests: new RestartRequests(shared), grants: new GrantBook(shared) };
}

// What other features may use.
export { CauseOffers } from './cause-offers.ts';
export { dryRun } from './kube/dry-run.ts';
export { RESTART_RECORDS } from './records/tables.ts';
export { RestartProfiles } from './restart-profiles.ts';
export type { RequestsOf } from './restart-requests.ts';
export { RestartService } from './restart-service.ts';
export type { GrantReport } from './rules/grant.ts';
export { nodeRefusal } from './rules/preflight/node-gates.ts';
export { runtimeRefusal } from './rules/preflight/runtime-gates.ts';
export type { CauseOffer, Offer } from './rules/restart-offer.ts';
export { restartPod } from './rules/restart-pod.ts';
export { grantLine } from './views/grant.ts';
export { causeOfferBlocks, offerPart } from './views/offer.ts';
