// All wiring. What only some commands need is imported when they run, so that `analyze` does not
// wait a second for the Kubernetes client.
import { existsSync } from 'node:fs';
import { askForBlockers, checkBlockers } from './platform/alertmanager/blocking-alerts.ts';
import { FILES } from './features/analyze/files/files.ts';
import { openJobs } from './platform/jobs/open-jobs.ts';
import type { KubeCluster } from './platform/kube/connect.ts';
import { decodeOffLoop } from './platform/kube/decode-off-loop.ts';
import { checkPrometheus } from './features/doctor/check-prometheus.ts';
import { withPrometheus } from './platform/prometheus/with-prometheus.ts';
import { StoredAuditLog } from './platform/store/audit-log.ts';
import { withLease } from './platform/store/lease.ts';
import { openStore } from './platform/store/open-store.ts';
import type { Store } from './platform/store/store.ts';
import { openTables, recordKinds } from './wiring/tables.ts';
import { SYSTEM_CLOCK } from './platform/system/clock.ts';
import { createLog, SILENT_LOG } from './platform/system/log.ts';
import { runApart } from './platform/system/run-apart.ts';
import { checkSettings } from './features/doctor/check-settings.ts';
import { loadConfig, requireSlackTokens, secretsOf } from './platform/config/config.ts';
import type { Env } from './platform/config/read-settings.ts';
import type { Catalogue } from './core/diagnosis/catalogue.ts';
import { parseSchedule } from './features/digests/rules/schedule.ts';
import { startHttpServer } from './platform/http/http-server.ts';
import type { Metrics } from './features/sweep/metrics.ts';
import { routesForPrograms } from './wiring/routes-for-programs.ts';
import type { Account } from './core/node/account.ts';
import { type CheckSection, failureOf, startSection } from './platform/system/check-result.ts';
import { type OnStop, startInOrder } from './platform/system/lifetime.ts';
import { attempt, badSetting } from './core/node/problem.ts';
import type { Profile } from './core/node/profile.ts';
import type { Reading } from './core/node/reading.ts';
import type { Config } from './platform/config/types.ts';
import type { Target } from './core/node/target.ts';
import { formatDuration, MINUTE_MS, SECOND_MS } from './core/node/units.ts';
import type { DrawnVerdict } from './features/nodes/views/drawn-verdict.ts';
import type { Report } from './features/nodes/views/report.ts';
import { motiveText, wordDiagnosis } from './core/words/diagnosis-json.ts';
import { plainTitleOf, summaryText } from './core/words/summary.ts';
import { Access } from './platform/access/access.ts';
import { ChatMemory } from './platform/slack/chat-memory.ts';
import { CheckService } from './features/check/check-service.ts';
import { Alerter } from './features/incidents/alerter.ts';
import { CauseOffers } from './features/restarts/cause-offers.ts';
import { ClusterViews } from './features/sweep/cluster-views.ts';
import { DigestSender } from './features/digests/digest-sender.ts';
import { FleetService } from './features/digests/fleet-service.ts';
import { SnoozeService } from './features/incidents/snooze-service.ts';
import { StoredDiagnoses } from './features/sweep/stored-diagnoses.ts';
import { Subscriptions } from './features/digests/subscriptions.ts';
import { SharedReading } from './features/sweep/shared-reading.ts';
import { Sweeper } from './features/sweep/sweeper.ts';
import { HistoryService } from './features/nodes/history-service.ts';
import { NotingRepository } from './features/nodes/noting-repository.ts';
import { Timeline } from './features/nodes/timeline.ts';
import type { ReportInput } from './features/nodes/assess.ts';
import { Checker } from './features/nodes/checker.ts';
import { DropQueue } from './features/analyze/drop-queue.ts';
import type { RecallPod } from './features/nodes/locate/find-pod.ts';
import { LeakProfiles } from './features/nodes/leak-profiles.ts';
import type { NodeRepository } from './features/nodes/node-repository.ts';
import { underStoredName } from './features/nodes/stored-name.ts';
import type { Clock } from './platform/system/clock-port.ts';
import type { Cluster } from './platform/kube/cluster.ts';
import type { GrantAudience } from './features/restarts/grant-audience.ts';
import type { Job, Jobs } from './platform/jobs/jobs.ts';
import type { Log } from './platform/system/log-port.ts';
import type { People } from './platform/access/people.ts';
import type { Publisher, RestartAudience } from './features/incidents/publisher.ts';
import type { AuditLog, Tables, WithLease } from './platform/store/table.ts';
import type { Wording } from './features/nodes/wording.ts';
import { ApproverCalls } from './features/restarts/approver-calls.ts';
import { Backlogs } from './features/restarts/backlogs.ts';
import { ButtonPosts } from './features/restarts/button-posts.ts';
import { Drafts } from './features/restarts/drafts.ts';
import { LedgerStore } from './features/restarts/ledger-store.ts';
import { PauseService } from './features/restarts/pause-service.ts';
import { Reconciler } from './features/restarts/reconciler.ts';
import { BUTTONS_JOB, restartJobs } from './features/restarts/restart-jobs.ts';
import { RestartProfiles } from './features/restarts/restart-profiles.ts';
import { type RequestsOf, RestartRequests } from './features/restarts/restart-requests.ts';
import { RestartService } from './features/restarts/restart-service.ts';
import { Witness } from './features/restarts/witness.ts';
import { GrantBook, type GrantsOf } from './features/restarts/standing/grant-book.ts';
import { standingJobNames, standingJobs } from './features/restarts/standing/standing-jobs.ts';
import { StandingService } from './features/restarts/standing/standing-service.ts';
import type { Terminal } from './features/nodes/terminal.ts';
import type { UseCases } from './wiring/use-cases.ts';
import { WebhookResponder } from './features/incidents/webhooks/webhook-responder.ts';
import { WebhookService } from './features/incidents/webhooks/webhook-service.ts';
import type { Task } from './worker.ts';

export { FILES };

const WORDING: Wording = { wordDiagnosis, plainTitleOf, summaryText, motiveText };

// Node 20 cannot run TypeScript. This finds the built file from src/ and dist/ alike.
const WORKER = new URL('../dist/worker.js', import.meta.url);
/** The SDK reconnects within seconds. A socket that stays down for this long will not mend itself. */
const MAX_DEAF_MS = MINUTE_MS;

/** After this long, the bot starts without Slack, and connects when it can. */
const WAIT_FOR_SLACK_MS = 5 * SECOND_MS;

export function logFor(config: Config): Log {
  return createLog({ level: config.LOG_LEVEL, secrets: secretsOf(config) });
}

export async function openClusters(
  { KUBECONFIG, clusters }: Pick<Config, 'KUBECONFIG' | 'clusters'>,
  clock: Clock = SYSTEM_CLOCK,
): Promise<KubeCluster[]> {
  const { openKubeCluster } = await import('./platform/kube/index.ts');
  const decode = (bytes: Uint8Array): Promise<Profile> => decodeOffLoop(WORKER, bytes);
  return clusters.map((config) => {
    const cluster = openKubeCluster(KUBECONFIG, config, { clock, decodeProfile: decode });
    const kubelet = withPrometheus(cluster.sources.kubelet, cluster.name, config, clock);
    return { ...cluster, sources: { kubelet } };
  });
}

/** What the use cases run on. */
export interface Surroundings {
  readonly config: Config;
  readonly clusters: readonly KubeCluster[];
  readonly store: Store;
  readonly jobs: Pick<Jobs, 'nudge'>;
  readonly people: People;
  /** Names this bot among others that serve the same cluster. */
  readonly installation: () => Promise<string>;
  readonly publisher: Publisher;
  readonly audienceOf: (cluster: Cluster) => RestartAudience & GrantAudience;
  readonly metrics: Pick<Metrics, 'countVerdict' | 'countRestart' | 'countWebhookAlerts'>;
  readonly clock: Clock;
  readonly log: Log;
}

export function openStorage(store: Store, log: Log): Storage {
  const tables = openTables(store, WORDING, log);
  const timeline = new Timeline(tables, WORDING, log);
  return {
    tables,
    timeline,
    recallPod: (cluster, pod) => timeline.recallPod(cluster, pod),
    audit: new StoredAuditLog(store, log),
    nodes: new NotingRepository(tables, timeline),
    leakProfiles: new LeakProfiles(tables),
    restartProfiles: new RestartProfiles(tables),
    withLease: (name, work, options) => withLease(store, name, work, options),
  };
}

interface Storage {
  readonly tables: Tables;
  readonly timeline: Timeline;
  readonly recallPod: RecallPod;
  readonly audit: AuditLog;
  readonly nodes: NodeRepository;
  readonly leakProfiles: LeakProfiles;
  readonly restartProfiles: RestartProfiles;
  readonly withLease: WithLease;
}

/** The use cases, and the jobs that run beside them. */
export async function wireServices(
  around: Surroundings,
): Promise<{ useCases: UseCases; jobs: Job[]; catalogue: Catalogue }> {
  const { config, clusters, store, people, metrics, log } = around;
  const storage = openStorage(store, log);
  const catalogue = await FILES.loadCatalogue(config.KNOWN_LEAKS_FILE);
  const access = new Access(config.channels, clusters, people);
  const restarts = await Promise.all(
    clusters.map((cluster) => wireRestarts(cluster, around, storage, access)),
  );
  const restartsOf = (cluster: Cluster): ClusterRestarts => {
    const found = restarts.find(({ name }) => name === cluster.name);
    if (!found) throw new Error(`${cluster.name} is not one of the bot's clusters`);
    return found;
  };
  const requestsOf: RequestsOf = (cluster) => restartsOf(cluster).requests;
  const grantsOf: GrantsOf = (cluster) => restartsOf(cluster).grants;

  const history = new HistoryService({ ...storage, access });
  const parts = { ...around, ...storage, history, catalogue, access, requestsOf, grantsOf };
  const checker = new Checker(parts);
  const offers = new CauseOffers(parts);
  const responder = new WebhookResponder({ ...parts, checker, offers });
  const webhooks = new WebhookService({ ...parts, responder, count: metrics.countWebhookAlerts });
  const sharedReading = new SharedReading(parts);
  const sweeper = new Sweeper({
    ...parts,
    sharedReading,
    alerter: new Alerter({ ...parts, offers }),
  });
  const views = new ClusterViews({ ...parts, sweeper });
  const subscriptions = new Subscriptions(storage.tables.subscriptions, config, access);
  const digests = new DigestSender({ ...parts, subscriptions, views, offers });
  return {
    catalogue,
    useCases: {
      access,
      checks: new CheckService({ ...parts, checker, onVerdict: metrics.countVerdict }),
      restarts: new RestartService({ ...parts, checker }),
      standing: new StandingService({ ...parts, views, wording: WORDING }),
      pauses: new PauseService(parts),
      history,
      approverCalls: new ApproverCalls(parts),
      webhooks,
      diagnoses: new StoredDiagnoses(parts),
      fleet: new FleetService({ ...parts, views, offers, digests, subscriptions }),
      snoozes: new SnoozeService(parts),
    },
    jobs: [
      ...restarts.flatMap(({ jobs }) => jobs),
      ...clusters.flatMap((cluster) => sweeper.jobsOf(cluster)),
      ...sharedReading.jobs,
      ...clusters.flatMap((cluster) => standingJobs(cluster, { ...parts, checker })),
      digests.job,
      ...(config.WEBHOOK_TOKEN === null ? [] : [webhooks.job]),
    ],
  };
}

interface ClusterRestarts {
  readonly name: string;
  readonly requests: RestartRequests;
  readonly grants: GrantBook;
  readonly jobs: Job[];
}

async function wireRestarts(
  kube: KubeCluster,
  { jobs: queue, audienceOf, installation, metrics, clock, log: parentLog }: Surroundings,
  { tables, audit, restartProfiles }: Storage,
  access: Access,
): Promise<ClusterRestarts> {
  const { KubeRestartCluster, witnessLeases } = await import('./platform/kube/index.ts');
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
    log: parentLog.child({ cluster: name }),
  };
  const reconciler = new Reconciler({
    ...parts,
    saveProfiles: (request, raw) => restartProfiles.save(name, request, raw, clock.nowMs()),
    stillApproves: (userId) => access.stillApproves(userId, kube),
    askForBlockers: () => askForBlockers(name, config),
  });
  const onOutcome = (outcome: string): void => metrics.countRestart(name, outcome);
  const relay = { ...parts, audit, audience: audienceOf(kube), onOutcome };
  const followers = standingJobNames(kube);
  const jobs = restartJobs(name, { reconciler, relay, jobs: queue, followers, clock });
  const nudged = [...jobs.map((job) => job.name), ...followers, BUTTONS_JOB];
  const shared = {
    ...parts,
    wording: WORDING,
    onChange: () => nudged.forEach((job) => queue.nudge(job)),
  };
  return { name, jobs, requests: new RestartRequests(shared), grants: new GrantBook(shared) };
}

export interface AppOptions {
  readonly log: Log;
  readonly clock?: Clock;
  readonly openQueue?: typeof openJobs;
  /** Readings from before the bot ran. The demo's fleet has some. */
  readonly past?: readonly {
    target: Target;
    uid: string;
    readings: readonly Reading[];
    accounts?: readonly Account[];
  }[];
}

export interface RunningApp {
  /** Of the health checks, the metrics and HTTP mode. */
  readonly port: number;
  /** The kubeconfig's name for each cluster. */
  readonly contexts: readonly string[];
  /** Resolves once the commands, clicks and messages that are under way have their answers. */
  readonly answered: () => Promise<unknown>;
  /** Takes no more work, finishes what is under way, and lets go of everything. */
  stop(): Promise<void>;
}

/** The bot. */
export function startApp(config: Config, options: AppOptions): Promise<RunningApp> {
  return startInOrder((onStop) => assemble(config, options, onStop));
}

async function assemble(
  config: Config,
  { log, clock = SYSTEM_CLOCK, openQueue = openJobs, past = [] }: AppOptions,
  onStop: OnStop,
): Promise<Omit<RunningApp, 'stop'>> {
  requireSlackTokens(config);
  const slack = await import('./platform/slack/index.ts');
  const { createMetrics } = await import('./features/sweep/metrics.ts');
  const opened = await openClusters(config, clock);
  onStop(() => opened.forEach(({ api }) => api.close()));
  const store = await openStore(config, log);
  onStop(() => store.close());
  const { tables, nodes } = openStorage(store, log);
  const clusters = await Promise.all(
    opened.map((each) => underStoredName({ tables, nodes }, each)),
  );
  for (const { target, uid, readings, accounts } of past)
    await nodes.seed(target, uid, readings, accounts);
  const queue = await openQueue(config, store, log, clock);

  const wire = slack.openSlackWire(config, log);
  const chat = new ChatMemory(tables, log);
  const messenger = new slack.ThreadKeeper(wire, new ButtonPosts(tables), chat, log);
  const home = slack.homeOf(wire);
  const people = new slack.SlackPeople(wire.client, home);
  const connection = slack.createConnection(config, wire, clock);
  const metrics = createMetrics({
    clusters,
    tables,
    clock,
    sweepIntervalMs: config.SWEEP_INTERVAL,
    slackConnected: () => connection.deafForMs() === null,
  });
  const { useCases, jobs, catalogue } = await wireServices({
    config,
    clusters,
    store,
    jobs: queue,
    people,
    // Two bots cannot share a Slack app, and its id outlasts the store and a cluster's name.
    installation: async () => (await home()).botId.toLowerCase(),
    publisher: new slack.SlackPublisher(messenger, log),
    audienceOf: (cluster) => new slack.RestartMessages(cluster, messenger, people),
    metrics,
    clock,
    log,
  });
  const drawReport = (input: ReportInput): Promise<Report> =>
    runApart(WORKER, { kind: 'report', input } satisfies Task);
  const drops = new DropQueue((files, node) =>
    runApart<DrawnVerdict>(WORKER, { kind: 'analyze', files, node, catalogue } satisfies Task),
  );
  const handlers = {
    ...useCases,
    drops,
    download: slack.downloader(wire),
    chat,
    flood: new slack.FloodGuard(clock),
    drawReport,
  };
  const { drain } = slack.listen({ receiver: connection.receiver, wire, messenger, handlers, log });

  let isServing = false;
  const deafness = (): string | null => {
    const deafMs = connection.deafForMs();
    return deafMs === null ? null : `no connection to Slack for ${formatDuration(deafMs)}`;
  };
  const server = await startHttpServer(config, {
    unhealthy: () => (connection.stuckForMs() >= MAX_DEAF_MS ? deafness() : null),
    unready: () => (isServing ? deafness() : 'starting or stopping'),
    probeStore: () => tables.writeProbes.set('ready', clock.nowMs()),
    registry: metrics.registry,
    slackEvents: connection.requestListener,
    forPrograms: routesForPrograms(config, useCases, log),
  });
  onStop(() => server.close());
  onStop(() => queue.stop());
  await queue.start([...jobs, messenger.job((id) => useCases.restarts.behindButton(id), clock)]);
  onStop(drain);
  onStop(() => connection.stop());
  await slack.connectOrGoOn({ connection, home, log }, WAIT_FOR_SLACK_MS);
  isServing = true;
  onStop(() => (isServing = false));
  log.info({ clusters: clusters.map(({ name }) => name), port: server.port }, 'ready');
  return { port: server.port, contexts: clusters.map(({ context }) => context), answered: drain };
}

/** For `check`, `scan` and `capture`. */
export async function withTerminal<T>(
  config: Config,
  work: (terminal: Terminal) => Promise<T>,
): Promise<T> {
  const catalogue = await FILES.loadCatalogue(config.KNOWN_LEAKS_FILE);
  const clusters = await openClusters(config);
  try {
    return await work({ clusters, catalogue, files: FILES, clock: SYSTEM_CLOCK });
  } finally {
    for (const { api } of clusters) api.close();
  }
}

/** For `audit`. */
export async function withAuditLog<T>(
  config: Config,
  work: (trail: AuditLog) => Promise<T>,
): Promise<T> {
  // An empty store made on the spot would pass for an empty trail.
  if (config.REDIS_URL === null && !existsSync(config.DATA_DIR)) {
    throw badSetting(
      `There is no store in ${config.DATA_DIR}.`,
      "Set DATA_DIR or REDIS_URL to the bot's.",
    );
  }
  const store = await openStore(config, SILENT_LOG);
  try {
    const damageLog = createLog({ level: 'error', destination: process.stderr });
    return await work(new StoredAuditLog(store, damageLog));
  } finally {
    await store.close();
  }
}

/** For `doctor`: starts every check at once. None changes a cluster or shows anything in Slack. */
export async function examine(
  env: Env,
  { context, tryDirect }: { context?: string; tryDirect?: boolean } = {},
): Promise<CheckSection[]> {
  const loaded = await attempt(Promise.resolve().then(() => loadConfig(env, context)));
  if (!loaded.ok)
    return [{ title: 'Settings', results: Promise.resolve([failureOf(loaded.problem)]) }];
  const config = loaded.value;
  const { checkCluster } = await import('./platform/kube/index.ts');
  const { checkStore } = await import('./features/doctor/check-store.ts');
  const { checkSlack } = await import('./platform/slack/index.ts');
  // One by one, so that a missing context does not hide the other clusters.
  const opened = await Promise.all(
    config.clusters.map(async (each) => {
      const result = await attempt(openClusters({ ...config, clusters: [each] }));
      return { ...result, name: (result.ok && result.value[0]?.name) || each.name };
    }),
  );
  const names = opened.map(({ name }) => name);
  const clusterNames = names.every((name) => name !== null) ? names : null;
  const secrets = secretsOf(config);
  return [
    startSection('Settings', secrets, () =>
      checkSettings({
        config,
        env,
        clusterNames,
        loadCatalogue: FILES.loadCatalogue,
        parseSchedule,
      }),
    ),
    startSection('Slack', secrets, () => {
      requireSlackTokens(config);
      return checkSlack(config, SILENT_LOG);
    }),
    startSection('Store', secrets, () => checkStore(config, recordKinds(WORDING))),
    ...opened.map((each) =>
      startSection(`Cluster ${each.name ?? ''}`.trim(), secrets, async () => {
        if (!each.ok) return [failureOf(each.problem)];
        const results = each.value.map((cluster) =>
          checkCluster(cluster, { tryDirect }, async (ready) => [
            ...(await checkPrometheus(cluster, ready)),
            ...(await checkBlockers(cluster.name, cluster.config)),
          ]).finally(() => cluster.api.close()),
        );
        return (await Promise.all(results)).flat();
      }),
    ),
  ];
}
