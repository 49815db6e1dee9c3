import { Checker } from './check/checker.ts';
import { SavedProfiles } from './check/saved-profiles.ts';
import { loadCatalogue } from './config/known-leaks-file.ts';
import { type Clock, SYSTEM_CLOCK } from './clock.ts';
import type { Cluster } from './cluster/cluster.ts';
import { openClusters } from './cluster/open-clusters.ts';
import { channelBindings } from './cluster/visible-clusters.ts';
import { type Config, requireSlackTokens } from './config.ts';
import { FleetMemory } from './fleet/fleet-memory.ts';
import { openJobs } from './jobs/open-jobs.ts';
import { type OnStop, startInOrder } from './lifetime.ts';
import type { Log } from './log.ts';
import { Audit } from './restart/audit.ts';
import { createRestarts } from './restart/create-restarts.ts';
import type { Desk } from './restart/desk.ts';
import { startHttpServer } from './server/http-server.ts';
import { createMetrics } from './server/metrics.ts';
import { Approvers } from './slack/approvers.ts';
import { CheckCommands } from './slack/check-commands.ts';
import { createConnection, identify } from './slack/connection.ts';
import { DetailsCommands } from './slack/details-commands.ts';
import { createFleet } from './slack/fleet/create-fleet.ts';
import { FloodGuard } from './slack/flood-guard.ts';
import { listen } from './slack/listen.ts';
import { Messenger } from './slack/messenger.ts';
import { RestartCommands } from './slack/restart/commands.ts';
import { RestartOffers } from './slack/restart/offers.ts';
import { RestartMessages } from './slack/restart/restart-messages.ts';
import { openSlackWire } from './slack/web-client.ts';
import { openStore } from './store/open-store.ts';
import { MINUTE_MS, formatDuration } from './units.ts';

export interface RunningApp {
  /** Of the health checks, the metrics and HTTP mode. */
  readonly port: number;
  /** Takes no more work, finishes what is under way, and lets go of everything. */
  stop(): Promise<void>;
}

export interface AppOptions {
  readonly log: Log;
  readonly clock?: Clock;
}

/** The SDK reconnects within seconds. A socket that stays down for this long will not mend itself. */
const MAX_DEAF_MS = MINUTE_MS;

/** The only place where the parts are wired together. */
export function startApp(config: Config, options: AppOptions): Promise<RunningApp> {
  return startInOrder(async (onStop) => ({ port: await assemble(config, options, onStop) }));
}

async function assemble(
  config: Config,
  { log, clock = SYSTEM_CLOCK }: AppOptions,
  onStop: OnStop,
): Promise<number> {
  requireSlackTokens(config);
  const catalogue = await loadCatalogue(config.KNOWN_LEAKS_FILE);
  const clusters = openClusters(config, clock);
  onStop(() => clusters.forEach(({ api }) => api.close()));
  const clustersOf = channelBindings(config, clusters);
  const store = await openStore(config, log);
  onStop(() => store.close());
  const jobs = await openJobs(config, store, log);

  const wire = openSlackWire(config, log);
  const messenger = new Messenger(wire);
  const connection = createConnection(config, wire, clock);
  const memory = new FleetMemory(store);
  const metrics = createMetrics({
    clusters,
    memory,
    clock,
    sweepIntervalMs: config.SWEEP_INTERVAL,
    slackConnected: () => connection.deafForMs() === null,
  });
  const checker = new Checker(catalogue, memory, clock);
  const common = {
    store,
    memory,
    checker,
    messenger,
    clock,
    log,
    audit: new Audit(store),
    savedProfiles: new SavedProfiles(store),
  };

  const restartProfiles = new SavedProfiles(store, 'restart');
  const restartsOf = (cluster: Cluster): ReturnType<typeof createRestarts> =>
    createRestarts(cluster, {
      ...common,
      savedProfiles: restartProfiles,
      jobs,
      audience: new RestartMessages(cluster, messenger),
      onOutcome: (outcome) => metrics.countRestart(cluster.name, outcome),
    });
  const restarts = new Map(clusters.map((cluster) => [cluster, restartsOf(cluster)]));
  const deskOf = (cluster: Cluster): Desk => {
    const desk = restarts.get(cluster)?.desk;
    if (!desk) throw new Error(`${cluster.name} is not one of the bot's clusters`);
    return desk;
  };
  const offers = new RestartOffers(deskOf);
  const fleet = createFleet({
    ...common,
    config,
    clusters,
    catalogue,
    restartBlocks: offers.blocksFor.bind(offers),
  });

  const { drain } = listen({
    ...common,
    receiver: connection.receiver,
    wire,
    clustersOf,
    approvers: new Approvers(wire.client, await identify(wire)),
    handlers: {
      checks: new CheckCommands({ ...common, offers, onVerdict: (d) => metrics.countVerdict(d) }),
      details: new DetailsCommands({
        ...common,
        catalogue,
        restartProfiles,
        shareProfiles: config.SHARE_PROFILES,
      }),
      restarts: new RestartCommands({ ...common, deskOf, offers }),
      flood: new FloodGuard(clock),
      audit: common.audit,
      fleet,
      deskOf,
    },
  });

  let isServing = false;
  const deafness = (allowedMs: number): string | null => {
    const deafMs = connection.deafForMs();
    return deafMs !== null && deafMs >= allowedMs
      ? `no connection to Slack for ${formatDuration(deafMs)}`
      : null;
  };
  const server = await startHttpServer(config, {
    unhealthy: () => deafness(MAX_DEAF_MS),
    unready: () => (isServing ? deafness(0) : 'starting or stopping'),
    registry: metrics.registry,
    slackEvents: connection.requestListener,
  });
  onStop(() => server.close());
  onStop(() => jobs.stop());
  await jobs.start([...[...restarts.values()].flatMap((each) => each.jobs), ...fleet.jobs]);
  onStop(drain);
  onStop(() => connection.stop());
  await connection.start();
  isServing = true;
  onStop(() => (isServing = false));
  log.info({ clusters: clusters.map(({ name }) => name), port: server.port }, 'ready');
  return server.port;
}
