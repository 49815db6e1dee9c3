import { sumBy } from 'es-toolkit/math';
import { groupBy } from '../../../core/node/group-by.ts';
import { formatCount, KIB } from '../../../core/node/units.ts';
import { hasMoreThan } from '../../../core/profile/lines.ts';
import { tooLarge } from '../../../core/profile/refusals.ts';
import type { Parts } from './parts.ts';
import {
  columnsAskedBy,
  headingOf,
  programAskedBy,
  type Row,
  rowOf,
  rowUnder,
  statusReader,
} from './process-rows.ts';
import { processesIn, seriesOfProcess } from './processes.ts';
import { RSS, type Sample } from './sample.ts';
import { type TranscriptLine, transcriptOf } from './transcript.ts';

/** How far down the first listing may be. */
const HEAD_LENGTH = 256 * KIB;
const MAX_LINES = 200_000;

/** These are judged one by one. Of the rest, only the largest few are named. */
const DAEMONS = new Set([undefined, 'kubelet', 'containerd', 'cri-o', 'kube-proxy']);
const LARGEST = 3;

interface Sighting extends Row {
  readonly nodeName: string | undefined;
  readonly atMs: number | undefined;
  /** Tells apart the listings in the text. */
  readonly listing: number;
}

interface Heading {
  readonly columns: readonly string[];
  readonly isBare: boolean;
}

/** The output of `ps`, `top`, `pidstat` or `cat /proc/PID/status`, or of several such commands. */
export function readProcessList(text: string): Parts[] {
  if (!beginsListing(text.slice(0, HEAD_LENGTH))) return [];
  if (hasMoreThan(MAX_LINES, '\n', text))
    throw tooLarge(`${formatCount(MAX_LINES)} lines of processes`);
  const byNode = groupBy(sightingsIn(text), ({ nodeName }) => nodeName);
  const samples = [...byNode.values()]
    .map(withShims)
    .flatMap((seen) => [...daemonSizes(seen), ...largestOthers(seen)]);
  const capacityByNode = new Map([...byNode].map(([node, seen]) => [node, capacityOf(seen)]));
  return processesIn(samples)
    .flatMap(seriesOfProcess)
    .map((parts) => ({ ...parts, capacityBytes: capacityByNode.get(parts.nodeName) }));
}

function beginsListing(head: string): boolean {
  return (
    head.includes('VmRSS:') ||
    [...transcriptOf(head)].some(({ text }) => headingOf(text)) ||
    !sightingsIn(head).next().done
  );
}

function* sightingsIn(text: string): Generator<Sighting> {
  // `pdsh` interleaves the lines of its nodes.
  const statusByNode = new Map<string | undefined, ReturnType<typeof statusReader>>();
  let heading: Heading | null = null;
  let asked: { command: string; program?: string | undefined } = { command: '' };
  let headings = 0;
  for (const line of transcriptOf(text)) {
    const { command, nodeName, atMs, section } = line;
    if (command !== asked.command) {
      asked = { command, program: programAskedBy(command) };
      const columns = columnsAskedBy(command);
      heading = columns && { columns, isBare: false };
    }
    const columns = headingOf(line.text);
    if (columns) {
      heading = { columns, isBare: line.prefix === undefined };
      headings++;
      continue;
    }
    const readStatus = statusByNode.get(nodeName) ?? statusReader();
    statusByNode.set(nodeName, readStatus);
    const row = readStatus(line.text) ?? rowIn(line, heading);
    if (row)
      yield {
        ...row,
        program: row.program ?? asked.program,
        nodeName,
        atMs,
        listing: section + headings,
      };
  }
}

function rowIn({ text, prefix }: TranscriptLine, heading: Heading | null): Row | null {
  // Where the command comes first, `sshd: root` is a process and no node's prefix.
  const isCommand = prefix && heading?.isBare && rowOf(`${prefix}: ${text}`, heading.columns);
  // `pidstat` ends with each process's mean, which is no reading.
  return isCommand || text.startsWith('Average:') ? null : rowUnder(heading?.columns ?? null, text);
}

/** A node has one containerd. Of a listing's rows that read `containe+`, all but the largest are shims. */
function withShims(sightings: readonly Sighting[]): Sighting[] {
  const runtimes = sightings.filter(({ program }) => program === 'containerd');
  const shims = new Set(
    [...groupBy(runtimes, ({ listing }) => listing).values()].flatMap((same) =>
      same
        .sort((a, b) => Number(!!a.cutName) - Number(!!b.cutName) || b.rssBytes - a.rssBytes)
        // Its threads repeat its size.
        .filter(({ cutName, rssBytes }) => cutName && rssBytes !== same[0].rssBytes),
    ),
  );
  return sightings.map((each) =>
    shims.has(each) ? { ...each, program: 'containerd-shim' } : each,
  );
}

function daemonSizes(sightings: readonly Sighting[]): Sample[] {
  // A list of threads repeats their process's size under other ids.
  const alike = groupBy(
    sightings.filter(({ program }) => DAEMONS.has(program)),
    ({ program, listing, rssBytes }) => `${program} ${listing} ${rssBytes}`,
  );
  return [...alike.values()].map(([{ nodeName, program, cutName, pid, rssBytes, atMs }]) => ({
    labels: { node: nodeName, program, cutName, id: pid },
    measure: RSS,
    value: rssBytes,
    seenAtMs: atMs,
  }));
}

/** The processes of one program count together, as a node's shims should. */
function largestOthers(sightings: readonly Sighting[]): Sample[] {
  const others = sightings.filter(({ program }) => !DAEMONS.has(program) && program !== 'grep');
  return [...groupBy(others, ({ program }) => program)]
    .map(([program, same]) => {
      const latest = same.filter(({ listing }) => listing === same.at(-1)?.listing);
      const labels = { node: same[0].nodeName, program };
      return { labels, measure: RSS, value: sumBy(latest, ({ rssBytes }) => rssBytes) };
    })
    .sort((a, b) => b.value - a.value)
    .slice(0, LARGEST);
}

/** `%MEM` has one decimal, so only a share of 1% or more gives the node's size well enough. */
function capacityOf(sightings: readonly [Sighting, ...Sighting[]]): number | undefined {
  const { rssBytes, shareOfNode = 0 } = sightings.reduce((a, b) =>
    b.rssBytes > a.rssBytes ? b : a,
  );
  return shareOfNode >= 0.01 ? Math.round(rssBytes / shareOfNode) : undefined;
}
