import { programOfSeries } from '../../../core/diagnosis/programs/identify.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { parseMetrics } from '../../../core/node/kubelet-metrics.ts';
import { MIB } from '../../../core/node/units.ts';
import { inPieces } from '../../../core/profile/lines.ts';
import { checkCount, checkMarks, cutOff } from '../../../core/profile/refusals.ts';
import { hasDate } from './clock.ts';
import { ownerOfPairs, pairsIn } from './owners.ts';
import { MAX_PROCESSES, type Parts, plausibleTime } from './parts.ts';
import { pastedParts, seriesParts } from './series.ts';
import { transcriptOf } from './transcript.ts';

const RSS = 'process_resident_memory_bytes';
/** A loop over nodes, or `grep` over files, puts a name before each line. `promtool` adds an arrow. */
const SAMPLE =
  /^(?:([\w./-]+)(?::\s*|\s+))?([a-zA-Z_]\w*)(\{.*\})?\s+(?:=> )?([-+]?\d[\d.]*(?:e[-+]?\d*)?)(?:\s+(\d{13})|\s+@.*)?$/i;
/** A copy of the table in Prometheus's own page has each value on a line of its own. */
const VALUE_BELOW = /\}[ \t]{0,9}\n\s{0,9}(?=\d[\d.e+]{0,30}[ \t]{0,9}$)/gm;
/** What is read of the many series of a page. The rest count only by their names. */
const WANTED = /^(\w*process_|go_(gc_heap_live|memstats|goroutines)|kubernetes_build|kubelet_)/;
const MAX_SAMPLES = 200_000;
const MAX_SIZES = 50_000;
/** Each of Prometheus's jobs has one set of labels. */
const MAX_LABEL_SETS = 20;

interface Sample {
  readonly node: string | undefined;
  /** Such as `{job="kubelet"}`. They stay text, since parsed they take many times the memory. */
  readonly labels: string;
  readonly measure: string;
  readonly value: number;
  /** The time on its own line, and the one that the lines above it show. */
  readonly atMs: number | undefined;
  readonly seenAtMs: number | undefined;
}

/** Prometheus's text format, with one set of parts for each process that has an RSS in it. */
export function readMetricsPage(text: string): Parts[] {
  if (!text.includes(RSS)) return [];
  checkMarks(text, RSS, MAX_SIZES, 'lines of RSS');
  const joined = inPieces(text, /\}/, (piece) => piece.split(VALUE_BELOW).join('} '));
  const samples = samplesOf(joined);
  // A target that cannot measure itself reports 0.
  const allSizes = samples.filter((sample) => isSize(sample) && sample.value !== 0);
  // A number that was cut short would be read as a much smaller one.
  if (allSizes.some(({ value }) => !(value >= MIB)))
    throw cutOff('it ends in the middle of a metric');
  const processes = [...groupBy(allSizes, ({ node, labels }) => `${node} ${labels}`).values()];
  checkCount(processes.length, MAX_PROCESSES, 'processes');
  const shares = shareOut(
    samples.filter((sample) => !isSize(sample)),
    processes.map(([first]) => first),
  );
  return processes.flatMap((sizes, at) => processParts(sizes, shares[at] ?? []));
}

function isSize({ measure }: Sample): boolean {
  return measure.endsWith(RSS);
}

/** A sample is of each process whose size has no label that the sample lacks or differs in. */
function shareOut(samples: Sample[], sizes: readonly Sample[]): Sample[][] {
  if (sizes.length === 1) return [samples];
  const namesOf = ({ labels }: Sample): string[] => [...pairsIn(labels).keys()].sort();
  const keysBy = ({ node, labels }: Sample, sets: readonly string[][]): string[] => {
    const pairs = pairsIn(labels);
    return sets.map((names) => JSON.stringify([node, names, names.map((name) => pairs.get(name))]));
  };
  const labelSets = [...groupBy(sizes.map(namesOf), String).values()].map(([names]) => names);
  if (samples.length > 0) checkCount(labelSets.length, MAX_LABEL_SETS, 'sets of labels');
  const keys = sizes.flatMap((size) => keysBy(size, [namesOf(size)]));
  const byKey = new Map<string, Sample[]>(keys.map((key) => [key, []]));
  for (const sample of samples) {
    for (const key of keysBy(sample, labelSets)) byKey.get(key)?.push(sample);
  }
  return keys.map((key) => byKey.get(key) ?? []);
}

/** Sizes with times of their own are one series. Those in a paste may be of several processes. */
function processParts(sizes: readonly [Sample, ...Sample[]], others: readonly Sample[]): Parts[] {
  const [first] = sizes;
  const { program, nodeName = first.node } = ownerOfPairs(pairsIn(first.labels), first.measure);
  const names = new Set([first, ...others].map(({ measure }) => measure));
  const owner = { program: programOfSeries([...names]) ?? program, nodeName };
  if (sizes.length === 1) return [{ ...owner, ...pageParts(first, others) }];
  const counts = others.filter(({ measure }) => measure === 'kubelet_running_pods');
  const podsAt = new Map(counts.map(({ atMs, value }) => [atMs, value]));
  const points = sizes.flatMap(({ atMs, value }) =>
    atMs ? { atMs, rssBytes: value, pods: podsAt.get(atMs) } : [],
  );
  if (points.length === sizes.length) return [{ ...owner, ...seriesParts(points) }];
  const seen = sizes.map(({ seenAtMs, value }) => ({ atMs: seenAtMs, rssBytes: value }));
  return pastedParts(seen, nodeName !== undefined).map((parts) => ({ ...owner, ...parts }));
}

function samplesOf(text: string): Sample[] {
  const lines: { sample: Sample; host: string | undefined }[] = [];
  const measures = new Set<string>();
  for (const line of transcriptOf(text)) {
    const [, node = line.prefix, measure, labels = '', value, time] = SAMPLE.exec(line.text) ?? [];
    if (!measure?.includes('_') || (measures.has(measure) && !WANTED.test(measure))) continue;
    measures.add(measure);
    const sample = {
      node,
      labels,
      measure,
      value: Number(value),
      atMs: plausibleTime(Number(time)),
      seenAtMs: line.atMs,
    };
    checkCount(lines.push({ sample, host: line.nodeName }), MAX_SAMPLES, 'series');
  }
  // Metrics can be fetched from anywhere, so a prompt's host counts only where it tells nodes apart.
  const hosts = new Set(lines.flatMap(({ sample, host }) => (isSize(sample) ? [host] : [])));
  return lines.map(({ sample, host }) =>
    hosts.size < 2 ? sample : { ...sample, node: sample.node ?? host },
  );
}

/** One scrape of one process, read as the bot reads a kubelet's. */
function pageParts(size: Sample, others: readonly Sample[]): Parts {
  const page = [{ ...size, measure: RSS }, ...others]
    .sort((a, b) => (a.measure < b.measure ? -1 : Number(a.measure > b.measure)))
    .map(({ measure, labels, value }) => `${measure}${labels} ${value}\n`);
  const named = (wanted: string): Sample | undefined =>
    others.find(({ measure }) => measure === wanted);
  // Go collects at least every two minutes, which dates the page well enough.
  const lastGcMs = (named('go_memstats_last_gc_time_seconds')?.value ?? 0) * 1000;
  return {
    nodeHint: pairsIn(named('kubelet_node_name')?.labels).get('node'),
    metrics: parseMetrics(Buffer.from(page.join('')), 0) ?? undefined,
    atMs:
      size.atMs ??
      plausibleTime(lastGcMs) ??
      (hasDate(size.seenAtMs ?? 0) ? size.seenAtMs : undefined),
  };
}
