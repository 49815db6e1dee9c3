import { type Reading, isSameProcess } from '../../core/node/reading.ts';
import type { Attempt } from '../../core/node/problem.ts';
import { MINUTE_MS, SECOND_MS } from '../../core/node/units.ts';
import type { Series } from './client.ts';
import { AMBIGUOUS, SCRAPE_FAILS } from './problems.ts';
import { PART_LABEL, series, union } from './promql.ts';

/** The series behind a reading. Only `rss` is required. */
export const METRICS = {
  rss: 'process_resident_memory_bytes',
  start: 'process_start_time_seconds',
  liveHeap: 'go_gc_heap_live_bytes',
  nextGc: 'go_memstats_next_gc_bytes',
  stack: 'go_memstats_stack_inuse_bytes',
  goroutines: 'go_goroutines',
  fds: 'process_open_fds',
  pods: 'kubelet_running_pods',
  containers: 'kubelet_running_containers',
  syncs: 'kubelet_pod_worker_duration_seconds_count',
} as const;

type Part = Exclude<keyof typeof METRICS, 'nextGc'> | 'at' | 'evictions' | 'up';

/** What one server saw of one kubelet in one scrape. */
export type Scrape = Partial<Record<Part, number>>;

/** A pod that passes its own limit on disk is evicted too, and that is not the node's trouble. */
const NOT_OWN_LIMIT = 'eviction_signal!~".*fs[.]limit"';

/**
 * Every part keeps its target's labels and no others. Aggregating by node instead would blend paired
 * servers, which scrape at different moments and so, around a restart, see different processes.
 */
export function scrapesQuery(matchers: readonly string[]): string {
  const of = (metric: keyof typeof METRICS, ...more: string[]): string =>
    series(METRICS[metric], ...matchers, ...more);
  return union({
    at: `timestamp(${of('rss')})`,
    rss: of('rss'),
    start: of('start'),
    // Go aims its next collection at twice the live heap.
    liveHeap: `${of('liveHeap')} or ${of('nextGc')} / 2`,
    stack: of('stack'),
    goroutines: of('goroutines'),
    fds: of('fds'),
    pods: of('pods'),
    containers: `sum without (container_state) (${of('containers', 'container_state="running"')})`,
    syncs: `sum without (operation_type) (${of('syncs')})`,
    evictions: `sum without (eviction_signal) (${series('kubelet_evictions', ...matchers, NOT_OWN_LIMIT)})`,
    up: `${series('up', ...matchers)} == 0`,
  } satisfies Record<Part, string>);
}

/** Joins the answer's parts by target, in groups such as those of one node or one moment. */
export function groupScrapes<Key>(
  answer: readonly Series[],
  keyOf: (labels: Series['labels'], seconds: number) => Key,
): Map<Key, Scrape[]> {
  const groups = new Map<Key, Map<string, Scrape>>();
  for (const { labels, points } of answer) {
    const { __name__: _metric, [PART_LABEL]: part, ...targetLabels } = labels;
    // The API gives labels sorted by name.
    const target = JSON.stringify(targetLabels);
    for (const [seconds, text] of points) {
      const value = Number(text);
      if (!Number.isFinite(value)) continue;
      const key = keyOf(labels, seconds);
      const scrapeByTarget = groups.get(key) ?? new Map<string, Scrape>();
      const scrape = scrapeByTarget.get(target) ?? {};
      scrape[part as Part] = value;
      groups.set(key, scrapeByTarget.set(target, scrape));
    }
  }
  return new Map([...groups].map(([key, scrapeByTarget]) => [key, [...scrapeByTarget.values()]]));
}

/** The newest of one kubelet's scrapes; null if there is none, and no failed one either. */
export function newestReading(scrapes: readonly Scrape[]): Attempt<Reading> | null {
  const [newest, ...older] = scrapes
    .flatMap((scrape) => toReading(scrape) ?? [])
    .sort((a, b) => b.atMs - a.atMs);
  if (newest === undefined) {
    return scrapes.some(({ up }) => up === 0) ? { ok: false, problem: SCRAPE_FAILS } : null;
  }
  return older.some((other) => ranSideBySide(newest, other))
    ? { ok: false, problem: AMBIGUOUS }
    : { ok: true, value: newest };
}

/** A start time is on the node's clock, and a sample's time on the server's. */
const CLOCK_SKEW_MS = 5 * MINUTE_MS;

/** As opposed to one having replaced the other. */
function ranSideBySide(a: Reading, b: Reading): boolean {
  if (a.processStartMs === null || b.processStartMs === null) return false;
  if (isSameProcess(a.processStartMs, b.processStartMs)) return false;
  return Math.min(a.atMs, b.atMs) > Math.max(a.processStartMs, b.processStartMs) + CLOCK_SKEW_MS;
}

function toReading({ at, rss, start, liveHeap, ...rest }: Scrape): Reading | null {
  if (at === undefined || rss === undefined) return null;
  return {
    atMs: Math.round(at * SECOND_MS),
    processStartMs: start === undefined ? null : Math.round(start * SECOND_MS),
    rssBytes: rss,
    liveHeapBytes: liveHeap === undefined ? null : Math.round(liveHeap),
    stackBytes: rest.stack ?? null,
    goroutines: rest.goroutines ?? null,
    openFds: rest.fds ?? null,
    pods: rest.pods ?? null,
    containers: rest.containers ?? null,
    podSyncs: rest.syncs ?? null,
    // The series appears with the first eviction.
    evictions: rest.evictions ?? 0,
  };
}
