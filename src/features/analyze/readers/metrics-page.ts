import { programOfSeries } from '../../../core/diagnosis/programs/identify.ts';
import { parseMetrics } from '../../../core/node/kubelet-metrics.ts';
import { formatCount, MIB } from '../../../core/node/units.ts';
import { hasMoreThan, inPieces } from '../../../core/profile/lines.ts';
import { checkCount, cutOff, tooLarge } from '../../../core/profile/refusals.ts';
import { hasDate } from './clock.ts';
import { type Parts, plausibleTime } from './parts.ts';
import { processesIn, seriesOfProcess } from './processes.ts';
import { pairsIn, RSS, type Sample } from './sample.ts';
import { transcriptOf } from './transcript.ts';

/** A loop over nodes, or `grep` over files, puts a name before each line. `promtool` adds an arrow. */
const SAMPLE =
  /^(?:([\w./-]+)(?::\s*|\s+))?([a-zA-Z_]\w*)(\{.*\})?\s+(?:=> )?([-+]?\d[\d.]*(?:e[-+]?\d*)?)(?:\s+(\d{13})|\s+@.*)?$/i;
/** A copy of the table in Prometheus's own page has each value on a line of its own. */
const VALUE_BELOW = /\}[ \t]{0,9}\n\s{0,9}(?=\d[\d.e+]{0,30}[ \t]{0,9}$)/gm;
/** What is read of the many series of a page. The rest count only by their names. */
const WANTED = /^(\w*process_|go_(gc_heap_live|memstats|goroutines)|kubernetes_build|kubelet_)/;
const MAX_SAMPLES = 200_000;
const MAX_SIZES = 50_000;

/** Prometheus's text format, with one set of parts for each process that has an RSS in it. */
export function readMetricsPage(text: string): Parts[] {
  if (!text.includes(RSS)) return [];
  if (hasMoreThan(MAX_SIZES, RSS, text)) throw tooLarge(`${formatCount(MAX_SIZES)} lines of RSS`);
  const joined = inPieces(text, /\}/, (piece) => piece.split(VALUE_BELOW).join('} '));
  const samples = samplesOf(joined);
  // A number that was cut short would be read as a much smaller one.
  if (samples.some(({ measure, value }) => measure.endsWith(RSS) && !(value >= MIB)))
    throw cutOff('it ends in the middle of a metric');
  return processesIn(samples).flatMap((process) => {
    const { sizes, others } = process;
    const names = new Set([...sizes, ...others].map(({ measure }) => measure));
    const owner = {
      ...process.owner,
      program: programOfSeries([...names]) ?? process.owner.program,
    };
    return sizes.length === 1
      ? { ...owner, ...pageParts(sizes[0], others) }
      : seriesOfProcess({ ...process, owner });
  });
}

function samplesOf(text: string): Sample[] {
  const lines: { sample: Sample; host: string | undefined }[] = [];
  const measures = new Set<string>();
  for (const line of transcriptOf(text)) {
    const [, node = line.prefix, measure, prometheus = '', value, time] =
      SAMPLE.exec(line.text) ?? [];
    if (!measure?.includes('_') || (measures.has(measure) && !WANTED.test(measure))) continue;
    measures.add(measure);
    const sample = {
      labels: { prometheus, node },
      measure,
      value: Number(value),
      atMs: plausibleTime(Number(time)),
      seenAtMs: line.atMs,
    };
    checkCount(lines.push({ sample, host: line.nodeName }), MAX_SAMPLES, 'series');
  }
  // Metrics can be fetched from anywhere, so a prompt's host counts only where it tells nodes apart.
  const hosts = new Set(
    lines.flatMap(({ sample, host }) => (sample.measure.endsWith(RSS) ? [host] : [])),
  );
  return lines.map(({ sample, host }) =>
    hosts.size < 2
      ? sample
      : { ...sample, labels: { ...sample.labels, node: sample.labels.node ?? host } },
  );
}

/** One scrape of one process, read as the bot reads a kubelet's. */
function pageParts(size: Sample, others: readonly Sample[]): Parts {
  const page = [{ ...size, measure: RSS }, ...others]
    .sort((a, b) => (a.measure < b.measure ? -1 : Number(a.measure > b.measure)))
    .map(({ measure, labels, value }) => `${measure}${labels.prometheus} ${value}\n`);
  const named = (wanted: string): Sample | undefined =>
    others.find(({ measure }) => measure === wanted);
  // Go collects at least every two minutes, which dates the page well enough.
  const lastGcMs = (named('go_memstats_last_gc_time_seconds')?.value ?? 0) * 1000;
  return {
    nodeHint: pairsIn(named('kubelet_node_name')?.labels.prometheus).get('node'),
    metrics: parseMetrics(Buffer.from(page.join('')), 0) ?? undefined,
    atMs:
      size.atMs ??
      plausibleTime(lastGcMs) ??
      (hasDate(size.seenAtMs ?? 0) ? size.seenAtMs : undefined),
  };
}
