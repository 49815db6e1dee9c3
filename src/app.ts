// The bot: its features, and what each is given.
import type { Account } from './core/node/account.ts';
import type { Reading } from './core/node/reading.ts';
import type { Target } from './core/node/target.ts';
import { formatDuration, MINUTE_MS, SECOND_MS } from './core/node/units.ts';
import { evidenceReader } from './features/analyze/drop-command.ts';
import { CHECK_BUTTONS, CHECK_COMMANDS, startCheck } from './features/check/index.ts';
import type { CheckUses } from './features/check/uses.ts';
import { DIGEST_COMMANDS } from './features/digests/commands.ts';
import { type DigestsFeature, startDigests } from './features/digests/index.ts';
import {
  INCIDENT_COMMANDS,
  type IncidentsFeature,
  startIncidents,
} from './features/incidents/index.ts';
import {
  INSPECT,
  INSPECT_BUTTON,
  type InspectFeature,
  startInspect,
} from './features/inspect/index.ts';
import { LIST_COMMANDS, type ListsFeature, startLists } from './features/lists/index.ts';
import { openNodes, startNodes } from './features/nodes/index.ts';
import type { DrawnVerdict } from './features/nodes/views/report-files.ts';
import { type RestartsFeature, startRestarts } from './features/restarts/index.ts';
import { RESTART_BUTTONS, RESTART_COMMANDS } from './features/restarts/slack/tables.ts';
import { startSweep, type SweepFeature } from './features/sweep/index.ts';
import { migrating } from './migration/migrate.ts';
import { underStoredName } from './migration/stored-name.ts';
import { Access } from './platform/access/access.ts';
import { requireSlackTokens } from './platform/config/config.ts';
import type { Config } from './platform/config/types.ts';
import type { Running, Services } from './platform/feature.ts';
import { loadCatalogue } from './platform/files/known-leaks-file.ts';
import { startHttpServer } from './platform/http/http-server.ts';
import { createMetrics } from './platform/http/metrics.ts';
import { openJobs } from './platform/jobs/open-jobs.ts';
import { openClusters } from './platform/open-clusters.ts';
import type { Button } from './platform/slack/button.ts';
import { CHAT_RECORDS, ChatMemory } from './platform/slack/chat-memory.ts';
import type { Command } from './platform/slack/command.ts';
import { connectOrGoOn, createConnection, homeOf } from './platform/slack/connection.ts';
import { FloodGuard } from './platform/slack/flood-guard.ts';
import { listen } from './platform/slack/listen.ts';
import { Messages } from './platform/slack/messages.ts';
import { Messenger } from './platform/slack/messenger.ts';
import { SlackPeople } from './platform/slack/slack-people.ts';
import { openSlackWire } from './platform/slack/web-client.ts';
import { AuditLog } from './platform/store/audit-log.ts';
import { openStore } from './platform/store/open-store.ts';
import { openTables } from './platform/store/record-table.ts';
import { probeWrites } from './platform/store/write-probe.ts';
import { type Clock, SYSTEM_CLOCK } from './platform/system/clock.ts';
import { type OnStop, startInOrder } from './platform/system/lifetime.ts';
import type { Log } from './platform/system/log.ts';
import { runApart, WORKER } from './platform/system/run-apart.ts';
import type { Task } from './worker.ts';

/** The SDK reconnects within seconds. A socket that stays down for this long will not mend itself. */
const MAX_DEAF_MS = MINUTE_MS;

/** After this long, the bot starts without Slack, and connects when it can. */
const WAIT_FOR_SLACK_MS = 5 * SECOND_MS;

export const COMMANDS: readonly Command<Uses>[] = [
  ...CHECK_COMMANDS,
  INSPECT,
  ...DIGEST_COMMANDS,
  ...LIST_COMMANDS,
  ...RESTART_COMMANDS,
  ...INCIDENT_COMMANDS,
];
const BUTTONS: readonly Button<Uses>[] = [...CHECK_BUTTONS, INSPECT_BUTTON, ...RESTART_BUTTONS];

type Uses = CheckUses &
  InspectFeature &
  SweepFeature &
  ListsFeature &
  RestartsFeature &
  IncidentsFeature &
  DigestsFeature;

/** A feature may use those before it. */
export function startFeatures(
  services: Services,
  installation: () => Promise<string>,
): { uses: Uses } & Required<Running> {
  const nodes = startNodes(services);
  const sweep: SweepFeature = startSweep(services, nodes, (...what) => incidents.review(...what));
  const restarts = startRestarts({ ...services, installation }, nodes, sweep);
  const check = startCheck(services, nodes, restarts, (input) =>
    runApart(WORKER, { kind: 'report', input } satisfies Task),
  );
  const lists = startLists(services, nodes, sweep);
  const inspect = startInspect(services, nodes);
  const incidents = startIncidents(services, nodes, restarts);
  const digests = startDigests(services, sweep, restarts);
  const running: Running[] = [services.messages, inspect, restarts, sweep, incidents, digests];
  return {
    uses: { ...sweep, ...lists, ...restarts, ...check, ...inspect, ...incidents, ...digests },
    jobs: running.flatMap(({ jobs = [] }) => jobs),
    routes: Object.fromEntries(running.flatMap(({ routes = {} }) => Object.entries(routes))),
  };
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
  /** Ends every approval, and resolves once no restart is under way. */
  readonly windDown: RestartsFeature['windDown'];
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
  const catalogue = await loadCatalogue(config.KNOWN_LEAKS_FILE);
  const opened = await openClusters(config, clock);
  onStop(() => opened.forEach(({ api }) => api.close()));
  const driver = await openStore(config, log);
  onStop(() => driver.close());
  const clusters = await Promise.all(opened.map((each) => underStoredName(driver, each)));
  const store = migrating(driver, { clusters: clusters.map(({ name }) => name), clock, log });
  for (const { target, uid, readings, accounts } of past)
    await openNodes(store, log).nodes.seed(target, uid, readings, accounts);
  const queue = await openQueue(config, driver, log, clock);

  const wire = openSlackWire(config, log);
  const tables = openTables(store, CHAT_RECORDS, log);
  const chat = new ChatMemory(tables, log);
  const messenger = new Messenger(wire, chat);
  const home = homeOf(wire);
  const people = new SlackPeople(wire.client, home);
  const access = new Access(config.channels, clusters, people);
  const messages = new Messages({ store, messenger, access, jobs: queue, clock, log });
  const connection = createConnection(config, wire, clock);
  const metrics = createMetrics({
    clusters,
    slackConnected: () => connection.deafForMs() === null,
  });
  const audit = new AuditLog(store, log);
  const { uses, jobs, routes } = startFeatures(
    {
      config,
      clusters,
      catalogue,
      store,
      audit,
      jobs: queue,
      access,
      people,
      messages,
      metrics,
      clock,
      log,
    },
    // Two bots cannot share a Slack app, and its id outlasts the store and a cluster's name.
    async () => (await home()).botId.toLowerCase(),
  );
  const readEvidence = evidenceReader(wire, (files, node) =>
    runApart<DrawnVerdict>(WORKER, { kind: 'analyze', files, node, catalogue } satisfies Task),
  );
  const router = {
    commands: COMMANDS,
    buttons: BUTTONS,
    readEvidence,
    uses,
    access,
    chat,
    flood: new FloodGuard(clock),
  };
  const { drain } = listen({
    receiver: connection.receiver,
    wire,
    messenger,
    messages,
    router,
    log,
  });

  let isServing = false;
  const deafness = (): string | null => {
    const deafMs = connection.deafForMs();
    return deafMs === null ? null : `no connection to Slack for ${formatDuration(deafMs)}`;
  };
  const server = await startHttpServer(config, {
    unhealthy: () => (connection.stuckForMs() >= MAX_DEAF_MS ? deafness() : null),
    unready: () => (isServing ? deafness() : 'starting or stopping'),
    probeStore: () => probeWrites(store, clock),
    registry: metrics.registry,
    slackEvents: connection.requestListener,
    forPrograms: new Map(Object.entries(routes)),
  });
  onStop(() => server.close());
  onStop(() => queue.stop());
  await queue.start(jobs);
  onStop(drain);
  onStop(() => connection.stop());
  await connectOrGoOn({ connection, home, log }, WAIT_FOR_SLACK_MS);
  isServing = true;
  onStop(() => (isServing = false));
  log.info({ clusters: clusters.map(({ name }) => name), port: server.port }, 'ready');
  return {
    port: server.port,
    contexts: clusters.map(({ context }) => context),
    answered: drain,
    windDown: uses.windDown,
  };
}
