import { type Verdict, VERDICTS } from '../../core/node/diagnosis.ts';
import { CAUSE_KINDS, type CauseKind } from '../../core/node/node-cause.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { isReading, type Reading } from '../../core/node/reading.ts';
import { kubeletOf, type Status, STATUSES } from '../../core/node/report.ts';
import type { HistoryEntry } from '../../core/node/timeline.ts';
import { truncate } from '../../core/node/units.ts';
import { troubledFirst } from '../../core/node/worst-first.ts';
import { reportJson } from '../../core/words/report-json.ts';
import { clusterNamed } from '../../platform/access/clusters.ts';
import type { GuardedRoute } from '../../platform/http/guarded-route.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import {
  type HistoryService,
  latestReport,
  type NodeRepository,
  withPending,
} from '../nodes/index.ts';
import type { SweepTables } from './records/tables.ts';
import { asOf } from './rules/cluster-view.ts';

const FILTERS = ['cluster', 'node', 'verdict', 'status', 'cause'];

export interface DiagnosesParts {
  readonly clusters: readonly Cluster[];
  readonly nodes: NodeRepository;
  readonly tables: SweepTables;
  readonly history: HistoryService;
}

/** An empty list stands for all. */
interface Query {
  readonly clusters: readonly string[];
  readonly nodes: readonly string[];
  readonly verdicts: readonly Verdict[];
  readonly statuses: readonly Status[];
  readonly causes: readonly (CauseKind | undefined)[];
}

/**
 * `GET /api/v1/diagnoses[?cluster=…&node=…&verdict=…&status=…&cause=…]` tells a program what the bot knows,
 * cluster by cluster and worst first. It asks no cluster and changes nothing.
 */
export function diagnosesRoute(token: string, parts: DiagnosesParts): GuardedRoute {
  return {
    method: 'GET',
    setting: 'API_TOKEN',
    token,
    async answer(_, params) {
      const query = readQuery(params);
      const named = query.clusters.map((name) => clusterNamed(parts.clusters, name));
      const found: object[][] = [];
      for (const { name } of named.length > 0 ? new Set(named) : parts.clusters) {
        found.push(await diagnosesIn(parts, name, query));
      }
      return found.flat();
    },
  };
}

async function diagnosesIn(
  { nodes, tables, history }: DiagnosesParts,
  cluster: string,
  query: Query,
): Promise<object[]> {
  const roster = asOf(await tables.sweeps.get(cluster), await nodes.roster(cluster));
  const historyOf = await history.reader(cluster);
  const wanted = [...roster.values()].filter(
    ({ contact, brief }) =>
      contact !== 'in-transit' &&
      admits(query.nodes, brief.node) &&
      admits(query.statuses, brief.status) &&
      admits(query.causes, brief.cause?.kind) &&
      admits(query.verdicts, kubeletOf(brief).verdict),
  );
  const found: object[] = [];
  for (const tracked of wanted.sort((a, b) => troubledFirst(a.brief, b.brief))) {
    const { node } = tracked.brief;
    const [stored, entries] = await Promise.all([
      nodes.history({ cluster, node }),
      historyOf(node),
    ]);
    // Only for nodes that were asked for by name, since those of a whole fleet are too many.
    const readings =
      query.nodes.length > 0 ? withPending(stored?.readings ?? [], tracked.pending) : null;
    found.push({
      ...reportJson(latestReport(tracked, stored)),
      triedAt: new Date(tracked.triedAtMs).toISOString(),
      history: entries.map(entryJson),
      readings: readings?.filter(isReading).map(readingJson),
    });
  }
  return found;
}

/** Programs know a leak that a restart has freed as `ended`. */
function entryJson({ at, event, by, text }: HistoryEntry): object {
  return { at, event: event === 'freed' ? 'ended' : event, by, text };
}

function readingJson({ atMs, rssBytes, liveHeapBytes, goroutines, pods }: Reading): object {
  return { at: new Date(atMs).toISOString(), rssBytes, liveHeapBytes, goroutines, pods };
}

function admits<T>(allowed: readonly T[], value: T): boolean {
  return allowed.length === 0 || allowed.includes(value);
}

/** A mistyped filter is refused, since a script would take the whole fleet, or none, for its answer. */
function readQuery(params: URLSearchParams): Query {
  for (const name of params.keys()) choose(FILTERS, name, 'filter');
  const valuesOf = (name: string): string[] => {
    const values = params.getAll(name).flatMap((list) => list.split(','));
    if (values.includes(''))
      throw badQuery(`\`${name}\` is empty.`, 'Give a value, or leave it out.');
    return values.map((value) => value.trim().toLowerCase());
  };
  const verdicts = valuesOf('verdict').map((value) => choose(VERDICTS, value, 'verdict'));
  const statuses = valuesOf('status').map((value) => choose(STATUSES, value, 'status'));
  const causes = valuesOf('cause').map((value) => choose(CAUSE_KINDS, value, 'cause'));
  return { clusters: valuesOf('cluster'), nodes: valuesOf('node'), verdicts, statuses, causes };
}

function choose<T extends string>(choices: readonly T[], value: string, noun: string): T {
  const chosen = choices.find((choice) => choice === value);
  if (chosen) return chosen;
  throw badQuery(
    `\`${truncate(value, 60)}\` is no ${noun}.`,
    `Choose from: ${choices.join(', ')}.`,
  );
}

function badQuery(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-query', cause, next });
}
