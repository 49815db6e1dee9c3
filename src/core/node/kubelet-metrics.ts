import type { Reading, Streams } from './reading.ts';

export interface KubeletMetrics {
  readonly reading: Reading;
  readonly kubeletVersion: string | null;
}

const NEWLINE = 0x0a;
const HASH = 0x23;
const NEAR_BYTES = 1024;
/** Further than any one family before the series that is sought is long. */
const SORTED_REACH_BYTES = 32 * 1024;
/** None of the metrics that are read has a hundredth as many lines. */
const MAX_LINES = 5000;

/**
 * Picks a dozen series out of a kubelet's 2,000 lines; null if it has no RSS. Searching the bytes
 * costs a quarter of what splitting lines does, which is most of a sweep's work.
 */
export function parseMetrics(body: Buffer, atMs: number): KubeletMetrics | null {
  const total = (name: string): number | null => sumOf(seriesOf(body, name));
  const scaled = (name: string, factor: number): number | null => {
    const value = total(name);
    return value === null ? null : Math.round(value * factor);
  };
  const rssBytes = total('process_resident_memory_bytes');
  if (rssBytes === null) return null;
  const containers = seriesOf(body, 'kubelet_running_containers');
  // The series appears with the first eviction. One at a pod's own disk limit is not the node's trouble.
  const evictions = sortedSeriesOf(body, 'kubelet_evictions').filter(
    (line) => !line.includes('fs.limit"'),
  );
  return {
    reading: {
      atMs,
      processStartMs: scaled('process_start_time_seconds', 1000),
      rssBytes,
      // Go aims its next collection at twice the live heap.
      liveHeapBytes: total('go_gc_heap_live_bytes') ?? scaled('go_memstats_next_gc_bytes', 0.5),
      stackBytes: total('go_memstats_stack_inuse_bytes'),
      goroutines: total('go_goroutines'),
      openFds: total('process_open_fds'),
      pods: total('kubelet_running_pods'),
      containers: sumOf(containers, 'container_state="running"'),
      podSyncs: total('kubelet_pod_worker_duration_seconds_count'),
      evictions: sumOf(evictions) ?? 0,
      otherEvictions:
        sumOf(evictions.filter((line) => !/memory\.available/i.test(line))) ?? undefined,
      exitedContainers: sumOf(containers, 'container_state="exited"') ?? undefined,
      streams: mostHeld(sortedSeriesOf(body, 'kubelet_http_inflight_requests')),
    },
    kubeletVersion:
      /git_version="([^"]+)"/.exec(seriesOf(body, 'kubernetes_build_info').join())?.[1] ?? null,
  };
}

/**
 * The size of tmpfs, from a page of cAdvisor's. The kernel counts it as cache, but keeps it off the
 * lists of pages that it can drop. Null before Kubernetes 1.31, which lacks those lists' sizes.
 */
export function tmpfsBytesIn(body: Buffer): number | null {
  const [cache, active, inactive] = [
    'cache',
    'total_active_file_bytes',
    'total_inactive_file_bytes',
  ].map((name) => sumOf(seriesOf(body, `container_memory_${name}`), 'id="/"') ?? Number.NaN);
  const bytes = Number(cache) - Number(active) - Number(inactive);
  return Number.isNaN(bytes) ? null : Math.max(0, bytes);
}

/** The node that a kubelet says it runs on. One that is still starting does not say. */
export function nodeNameIn(body: Buffer): string | null {
  return /\bnode="([^"]+)"/.exec(sortedSeriesOf(body, 'kubelet_node_name').join())?.[1] ?? null;
}

function sumOf(lines: readonly string[], label = ''): number | null {
  const values = lines
    .filter((line) => line.includes(label))
    .map(valueOf)
    .filter(Number.isFinite);
  return values.length === 0 ? null : values.reduce((sum, value) => sum + value);
}

const STREAM_PATHS = [
  ['attach', 'path="attach"'],
  ['exec', 'path="exec"'],
  ['log', 'path="containerLogs"'],
  ['port-forward', 'path="portForward"'],
] as const;

function mostHeld(requests: readonly string[]): Streams | undefined {
  return STREAM_PATHS.map(([kind, label]) => ({ kind, count: sumOf(requests, label) ?? 0 }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count)[0];
}

/** For a series that most kubelets lack: proving that by a search of the whole page costs too much. */
function sortedSeriesOf(body: Buffer, name: string): string[] {
  const from = familyBefore(body, name);
  return seriesOf(body.subarray(from, from + SORTED_REACH_BYTES), name, 0);
}

/** What follows the name on each of a metric's lines: the labels, if any, and the value. */
function seriesOf(body: Buffer, name: string, from = familyBefore(body, name)): string[] {
  const found: string[] = [];
  // A metric's lines are grouped, so the search ends where the next family's comments begin.
  let searched = body;
  let at = body.indexOf(name, from, 'latin1');
  for (let lines = 0; at !== -1; lines++) {
    // A sum of only some of the lines would be a wrong figure.
    if (lines === MAX_LINES) return [];
    const lineEnd = body.indexOf(NEWLINE, at);
    const end = lineEnd === -1 ? body.length : lineEnd;
    const rest = body.toString('latin1', at + name.length, end);
    if ((at === 0 || body[at - 1] === NEWLINE) && /^[{\s]/.test(rest)) {
      if (found.length === 0) searched = body.subarray(0, nextComment(body, end));
      found.push(rest);
    }
    at = searched.indexOf(name, end, 'latin1');
  }
  return found.length === 0 && from > 0 ? seriesOf(body, name, 0) : found;
}

/**
 * The start of a family shortly before the metric's, by bisection, since Go's client sorts them by
 * name. On a page that is not sorted it may lie beyond.
 */
function familyBefore(body: Buffer, name: string): number {
  let [low, high] = [0, body.length];
  while (high - low > NEAR_BYTES) {
    const middle = (low + high) >> 1;
    const at = nextComment(body, middle);
    if (at < high && sortsBefore(body, at + '# HELP '.length, name)) low = at;
    else high = middle;
  }
  return low;
}

/** Compares in place, since a sweep does this half a million times. */
function sortsBefore(body: Buffer, from: number, name: string): boolean {
  for (let at = 0; at < name.length; at++) {
    const difference = (body[from + at] ?? 0) - name.charCodeAt(at);
    if (difference !== 0) return difference < 0;
  }
  return false;
}

/** Or the end of the page. Searching for one byte is many times faster than for two. */
function nextComment(body: Buffer, from: number): number {
  const first = body.indexOf(HASH, from);
  if (first === -1) return body.length;
  if (first === 0 || body[first - 1] === NEWLINE) return first;
  const lineEnd = body.indexOf('\n#', first, 'latin1');
  return lineEnd === -1 ? body.length : lineEnd + 1;
}

function valueOf(rest: string): number {
  return Number.parseFloat(rest.slice(rest.lastIndexOf('}') + 1));
}
