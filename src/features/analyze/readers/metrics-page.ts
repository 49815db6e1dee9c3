import { programOfSeries } from '../../../core/diagnosis/programs/identify.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { parseMetrics } from '../../../core/node/kubelet-metrics.ts';
import { MIB, formatCount } from '../../../core/node/units.ts';
import { hasMoreThan, inPieces } from '../../../core/profile/lines.ts';
import { cutOff, tooLarge } from '../../../core/profile/refusals.ts';
import { hasDate } from './clock.ts';
import { type Labels, labelsIn, ownerOf } from './labels.ts';
import { MAX_PROCESSES, type Parts, plausibleTime, seriesParts } from './parts.ts';
import { repeatedSizes } from './repeated-sizes.ts';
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
/** Each job has one set of labels. */
const MAX_LABEL_SETS = 20;

interface Sample {
  /** What stands before the metric's name. */
  readonly prefix: string;
  readonly name: string;
  readonly labels: string;
  readonly value: number;
  readonly atMs: number | undefined;
  /** These two are from the lines above it in a terminal. */
  readonly shellNode: string | undefined;
  readonly shellMs: number | undefined;
}

/** Prometheus's text format, with one set of parts for each process that has an RSS in it. */
export function readMetricsPage(text: string): Parts[] {
  if (!text.includes(RSS)) return [];
  if (hasMoreThan(MAX_SIZES, RSS, text)) throw tooLarge(`${formatCount(MAX_SIZES)} lines of RSS`);
  const joined = inPieces(text, /\}/, (piece) => piece.split(VALUE_BELOW).join('} '));
  const samples = withShellNodes(samplesOf(joined));
  const sizes = samples.filter(({ name }) => name.endsWith(RSS));
  // A number that was cut short would be read as a much smaller one.
  if (sizes.some(({ value }) => !(value >= MIB))) throw cutOff('it ends in the middle of a metric');
  const [only] = sizes;
  if (only && sizes.length === 1) return [processParts(only, samples)];

  const processes = [...groupBy(sizes, ({ prefix, labels }) => prefix + labels).values()];
  const samplesOfProcess = sorter(
    processes.map(([first]) => first),
    samples,
  );
  const parts = processes.flatMap((same) =>
    same.length === 1
      ? [processParts(same[0], samplesOfProcess(same[0]))]
      : repeatedParts(same, samples),
  );
  if (parts.length > MAX_PROCESSES) throw tooLarge(`${formatCount(MAX_PROCESSES)} processes`);
  return parts;
}

function samplesOf(text: string): Sample[] {
  const samples: Sample[] = [];
  const names = new Set<string>();
  for (const line of transcriptOf(text)) {
    const [, prefix = line.prefix ?? '', name, labels = '', value, time] =
      SAMPLE.exec(line.text) ?? [];
    if (name === undefined || !name.includes('_') || (names.has(name) && !WANTED.test(name)))
      continue;
    names.add(name);
    const sample = {
      prefix,
      name,
      labels,
      value: Number(value),
      atMs: plausibleTime(Number(time)),
      shellNode: line.nodeName,
      shellMs: line.atMs,
    };
    if (samples.push(sample) > MAX_SAMPLES) throw tooLarge(`${formatCount(MAX_SAMPLES)} series`);
  }
  return samples;
}

/** Metrics can be fetched from anywhere, so a prompt's host counts only where it tells nodes apart. */
function withShellNodes(samples: Sample[]): Sample[] {
  const sizes = samples.filter(({ name }) => name.endsWith(RSS));
  if (new Set(sizes.map(({ shellNode }) => shellNode)).size < 2) return samples;
  return samples.map((each) => ({ ...each, prefix: each.prefix || (each.shellNode ?? '') }));
}

/** A sample is of the process whose RSS has no label that the sample lacks or differs in. */
function sorter(sizes: readonly Sample[], samples: readonly Sample[]): (size: Sample) => Sample[] {
  if (sizes.length > MAX_PROCESSES) throw tooLarge(`${formatCount(MAX_PROCESSES)} processes`);
  const namesOf = (size: Sample): string[] => [...labelsIn(size.labels).keys()].sort();
  const labelSets = [...groupBy(sizes.map(namesOf), String).values()].map(([names]) => names);
  if (labelSets.length > MAX_LABEL_SETS) throw tooLarge(`${MAX_LABEL_SETS} sets of labels`);
  const keyOf = (prefix: string, labels: Labels, names: readonly string[]): string =>
    JSON.stringify([prefix, ...names.map((name) => [name, labels.get(name)])]);
  const byKey = new Map<string, Sample[]>(
    sizes.map((size) => [keyOf(size.prefix, labelsIn(size.labels), namesOf(size)), []]),
  );
  for (const sample of samples) {
    const labels = labelsIn(sample.labels);
    for (const names of labelSets) byKey.get(keyOf(sample.prefix, labels, names))?.push(sample);
  }
  return (size) => byKey.get(keyOf(size.prefix, labelsIn(size.labels), namesOf(size))) ?? [];
}

function processParts(size: Sample, samples: readonly Sample[]): Parts {
  const others = samples.filter(({ name }) => !name.endsWith(RSS));
  const page = [{ ...size, name: RSS }, ...others]
    .sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)))
    .map(({ name, labels, value }) => `${name}${labels} ${value}\n`);
  const named = (wanted: string): Sample | undefined => others.find(({ name }) => name === wanted);
  const owner = ownerOfSample(size, samples);
  // Go collects at least every two minutes, which dates the page well enough.
  const lastGcMs = (named('go_memstats_last_gc_time_seconds')?.value ?? 0) * 1000;
  return {
    ...owner,
    nodeHint: labelsIn(named('kubelet_node_name')?.labels ?? '').get('node'),
    metrics: parseMetrics(Buffer.from(page.join('')), 0) ?? undefined,
    atMs:
      size.atMs ??
      plausibleTime(lastGcMs) ??
      (hasDate(size.shellMs ?? 0) ? size.shellMs : undefined),
  };
}

/** One series with many values is a history if they have times, and otherwise pages run together. */
function repeatedParts(sizes: readonly [Sample, ...Sample[]], samples: readonly Sample[]): Parts[] {
  const [first] = sizes;
  const owner = ownerOfSample(first, first.prefix + first.labels === '' ? samples : sizes);
  const points = sizes.flatMap(({ atMs, value }) => (atMs ? [{ atMs, rssBytes: value }] : []));
  if (points.length === sizes.length) return [{ ...owner, ...seriesParts(points) }];
  const seen = sizes.map(({ shellMs, value }) => ({ atMs: shellMs, rssBytes: value }));
  return repeatedSizes(seen, owner.nodeName !== undefined).map((parts) => ({ ...owner, ...parts }));
}

function ownerOfSample(
  { prefix, name: metric, labels }: Sample,
  samples: readonly Sample[],
): Parts {
  const { program, nodeName } = ownerOf(labelsIn(labels), metric);
  const names = [...new Set(samples.map(({ name }) => name))];
  return {
    program: programOfSeries(names) ?? program,
    nodeName: nodeName ?? (prefix || undefined),
  };
}
