// Asks people for consent to restart, carries it out once, and proves that the node is well.
import { componentOf } from '../../core/node/node-process.ts';
import { MINUTE_MS } from '../../core/node/units.ts';
import { askForBlockers } from '../../platform/alertmanager/blocking-alerts.ts';
import type { Running, Services } from '../../platform/feature.ts';
import type { Job } from '../../platform/jobs/jobs.ts';
import type { KubeCluster } from '../../platform/kube/connect.ts';
import { openTables } from '../../platform/store/record-table.ts';
import type { Assessment, NodesFeature } from '../nodes/index.ts';
import type { SweepFeature } from '../sweep/index.ts';
import { Approvals, type ApprovalsOf } from './approvals.ts';
import { DecisionService } from './decision-service.ts';
import { Drafts } from './drafts.ts';
import { RestartCluster } from './kube/restart-cluster.ts';
import { witnessLeases } from './kube/witness-leases.ts';
import { LedgerStore } from './ledger-store.ts';
import { Offers } from './offers.ts';
import type { RestartsParts } from './parts.ts';
import { Reconciler } from './reconciler.ts';
import { RESTART_RECORDS, type RestartTables } from './records/tables.ts';
import { reconcileJobName, restartJobs } from './restart-jobs.ts';
import { RestartProfiles } from './restart-profiles.ts';
import { RestartService } from './restart-service.ts';
import { ApprovalMessages } from './slack/approval-messages.ts';
import { registerLiveOffers } from './slack/live-offers.ts';
import { registerNotices } from './slack/notice-messages.ts';
import type { RestartUses } from './slack/uses.ts';
import { StandingKeeper } from './standing/standing-keeper.ts';
import { StandingService } from './standing/standing-service.ts';
import { windDown } from './wind-down.ts';
import { Witness } from './witness.ts';

/** How often a standing approval looks at the verdicts, at the least. */
const MAX_REVIEW_MS = 5 * MINUTE_MS;

export interface RestartsFeature extends RestartUses, Running {
  readonly offers: Offers;
  readonly restartProfiles: RestartProfiles;
  readonly windDown: (onWait: (node: string) => void) => Promise<unknown>;
}

export function startRestarts(
  services: Services & Pick<RestartsParts, 'installation'>,
  { nodes, checker }: NodesFeature,
  { views }: SweepFeature,
): RestartsFeature {
  const { clusters, store, access, clock, log } = services;
  const tables = openTables(store, RESTART_RECORDS, log);
  const restartProfiles = new RestartProfiles(tables);
  const approvalsOf: ApprovalsOf = ({ name }) => {
    const found = started.find((each) => each.name === name);
    if (!found) throw new Error(`${name} is not one of the bot's clusters`);
    return found.approvals;
  };
  const parts = { ...services, nodes, checker, views, approvalsOf };
  const sendNotice = registerNotices(parts);
  registerLiveOffers(parts);
  const shared = { tables, restartProfiles, sendNotice };
  const started = clusters.map((cluster) => startCluster(cluster, parts, shared));
  const decisions = new DecisionService(access, approvalsOf);
  return {
    access,
    decisions,
    restartProfiles,
    offers: new Offers(parts),
    restarts: new RestartService(parts, decisions),
    standing: new StandingService(parts),
    approvalMessages: new ApprovalMessages(parts),
    windDown: (onWait) =>
      Promise.all(started.map(({ approvals }) => windDown(approvals, clock, onWait))),
    jobs: started.flatMap(({ jobs }) => jobs),
  };
}

interface Shared {
  readonly tables: RestartTables;
  readonly restartProfiles: RestartProfiles;
  readonly sendNotice: ReturnType<typeof registerNotices>;
}

function startCluster(
  kube: KubeCluster,
  services: RestartsParts,
  { tables, restartProfiles, sendNotice }: Shared,
): { name: string; approvals: Approvals; jobs: Job[] } {
  const { nodes, checker, access, messages, installation, metrics, clock } = services;
  const { name, config } = kube;
  const log = services.log.child({ cluster: name });
  const cluster = new RestartCluster(kube);
  const ledgers = new LedgerStore(tables.ledgers, name, config, clock);
  const leases = witnessLeases(kube.api, config.RESTART_NAMESPACE);
  const witness = new Witness({ ledgers, leases, installation, clock });
  const stillApproves = (userId: string): Promise<boolean> => access.stillApproves(userId, kube);
  const { backlogs } = tables;
  const common = { ledgers, cluster, witness, backlogs, stillApproves, clock, log };
  const check = async (nodeName: string): Promise<Assessment | null> => {
    const node = await kube.nodes.get(nodeName);
    return node && checker.check({ cluster: kube, node });
  };

  const approvals = new Approvals({
    ...common,
    drafts: new Drafts(tables.drafts, name),
    onChange() {
      services.jobs.nudge(reconcileJobName(name));
      messages.refresh();
    },
  });
  const reconciler = new Reconciler({
    ...common,
    askForBlockers: () => askForBlockers(name, config),
    saveProfiles: (restart, raw) => restartProfiles.save(name, restart, raw, clock.nowMs()),
    async measureAfter(restart) {
      const { components = [] } = (await check(restart.node))?.report ?? {};
      const own = components.find(({ component }) => component.id === componentOf(restart));
      return own?.previousLeak?.dueAtMs ?? undefined;
    },
  });
  const keeper = new StandingKeeper({
    ...common,
    approvals,
    async nodesIn(selector) {
      const roster = await nodes.roster(name);
      if (selector === null) return [...roster.values()];
      return (await kube.nodes.list({ selector })).flatMap((node) => roster.get(node.name) ?? []);
    },
    check,
    reviewEveryMs: Math.min(services.config.SWEEP_INTERVAL || MINUTE_MS, MAX_REVIEW_MS),
  });
  const jobs = restartJobs(name, {
    ...services,
    ...common,
    reconciler,
    keeper,
    onOutcome: (outcome) => metrics.countRestart(name, outcome),
    sendNotice: (notice) => sendNotice(name, notice),
  });
  return { name, approvals, jobs };
}

// What other features may use.
export type { Offer, Offers } from './offers.ts';
export { RESTART_RECORDS } from './records/tables.ts';
export { nodeRefusal } from './rules/preflight/node-gates.ts';
export { runtimeRefusal } from './rules/preflight/runtime-gates.ts';
export type { StandingReport } from './rules/report.ts';
export { trialPod } from './rules/restart-pod.ts';
export { causeOfferBlocks, offerPart } from './views/offer.ts';
export { standingLine } from './views/standing.ts';
