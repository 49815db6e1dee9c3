import { programOfBinary } from '../../../diagnosis/programs/identify.ts';
import { groupBy } from '../../../model/group-by.ts';
import { KIB, formatCount } from '../../../model/units.ts';
import { hasMoreThan, linesOf } from '../../../profile/lines.ts';
import { tooLarge } from '../../../profile/refusals.ts';
import { MAX_PROCESSES, type Parts, seriesParts, sizeParts } from './parts.ts';
import { bytesPerUnit } from './sizes.ts';
import { timeReader } from './times.ts';

const RSS_COLUMN = /^(RSS|RES|RSZ)$/;
const COMMAND_COLUMN = /^(COMMAND|CMD|COMM|ARGS|EXE|UCMD|NAME)$/;
/** `grep` drops the heading, so the rows of `ps aux` and of `top` are also known by their shape. */
const USUAL_LAYOUTS = [
  {
    shape: /^\S+\s+\d+\s+[\d.,]+\s+[\d.,]+\s+\d+\s+\d+\s+\S+\s+[A-Z]\S*\s+\S+\s+[\d:-]+\s+\S/,
    columns: 'USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND'.split(' '),
  },
  {
    shape:
      /^\d+\s+\S+\s+(-?\d+|rt)\s+-?\d+(\s+[\d.,]+[kmgt]?){3}\s+[A-Z]\s+[\d.,]+\s+[\d.,]+\s+\S+\s+\S/i,
    columns: 'PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND'.split(' '),
  },
];
/** `ps -o lstart`, and BSD's `START`, have spaces inside one column. */
const SPACED_START = /\b(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} [ \d]?\d(?: \d\d:\d\d:\d\d \d{4})?(?= )/;
const PROMPT = /^\[?[\w.-]{1,32}@([\w.-]{1,253})[:\s].{0,200}[#$%](\s|$)/;
const STATUS_FIELD = /^(?:\/proc\/(\d+)\/status:)?(Name|Pid|VmRSS):\s+(\S+)/;
/** How far down the first listing may be. */
const HEAD_LENGTH = 256 * KIB;
const MAX_LINES = 200_000;

/** These are judged one by one. Of the rest, only the largest few are named. */
const DAEMONS = new Set([undefined, 'kubelet', 'containerd', 'cri-o', 'kube-proxy']);
const LARGEST = 3;

interface Row {
  readonly program: string | undefined;
  readonly pid: string | undefined;
  readonly rssBytes: number;
  readonly shareOfNode?: number;
}

/** Where and when, as a shell's prompt and the output of `date` above a listing tell. */
interface Place {
  readonly nodeName?: string | undefined;
  readonly atMs?: number | undefined;
  /** Counts the listings in the text. */
  readonly listing: number;
}

type Sighting = Row & Place;

/** The output of `ps`, `top` or `cat /proc/PID/status`, or of several such commands. */
export function readProcessList(text: string): Parts[] {
  if (!beginsListing(text.slice(0, HEAD_LENGTH))) return [];
  if (hasMoreThan(MAX_LINES, '\n', text))
    throw tooLarge(`${formatCount(MAX_LINES)} lines of processes`);
  const byNode = groupBy(sightingsIn(text), ({ nodeName }) => nodeName);
  const parts = [...byNode].flatMap(([nodeName, sightings]) => {
    const daemons = sightings.filter(({ program }) => DAEMONS.has(program));
    const capacityBytes = capacityOf(sightings);
    return [...daemonParts(daemons), ...largestOthers(sightings)].map((each) => ({
      ...each,
      nodeName,
      capacityBytes,
    }));
  });
  if (parts.length > MAX_PROCESSES) throw tooLarge(`${formatCount(MAX_PROCESSES)} processes`);
  return parts;
}

function beginsListing(head: string): boolean {
  return [...linesOf(head)].some(
    (line) => headingOf(line) ?? rowUnder(null, line) ?? line.includes('VmRSS:'),
  );
}

function* sightingsIn(text: string): Generator<Sighting> {
  const readTime = timeReader('month');
  const readStatus = statusReader();
  let place: Place = { listing: 0 };
  let columns: string[] | null = null;
  for (const line of linesOf(text)) {
    const atMs = /^\S.{5,30}\d:\d\d/.test(line) ? readTime(line) : null;
    const nodeName = PROMPT.exec(line)?.[1];
    const heading = headingOf(line);
    if (atMs !== null || nodeName || heading || line.startsWith('top - ')) {
      place = {
        nodeName: nodeName ?? place.nodeName,
        atMs: atMs ?? place.atMs,
        listing: place.listing + 1,
      };
      columns = heading ?? (atMs === null ? null : columns);
      continue;
    }
    const row = readStatus(line) ?? rowUnder(columns, line);
    if (row) yield { ...row, ...place };
  }
}

function headingOf(line: string): string[] | null {
  if (!/\b(RSS|RES|RSZ)\b/.test(line)) return null;
  const columns = line.toUpperCase().replace('MEM%', '%MEM').split(/\s+/);
  const has = (pattern: RegExp): boolean => columns.some((name) => pattern.test(name));
  return has(RSS_COLUMN) && (has(COMMAND_COLUMN) || columns.includes('PID')) ? columns : null;
}

function rowUnder(heading: readonly string[] | null, line: string): Row | null {
  const row = heading && rowOf(line, heading);
  const usual = row ? undefined : USUAL_LAYOUTS.find(({ shape }) => shape.test(line));
  return usual ? rowOf(line, usual.columns) : row;
}

function rowOf(line: string, columns: readonly string[]): Row | null {
  const words = line.replace(SPACED_START, 'start').split(/\s+/);
  const spare = words.length - columns.length;
  const commandAt = columns.findIndex((name) => COMMAND_COLUMN.test(name));
  // A row without a command is taken for a kubelet's, so it must have no word that could be one.
  if (spare < 0 || (commandAt === -1 && (spare > 0 || /[a-z]{3}/i.test(words.at(-1) ?? ''))))
    return null;
  // Only a command has spaces in it, so the columns after it are counted from the end.
  const cell = (at: number): string | undefined =>
    at === -1 ? undefined : words[at > commandAt ? at + spare : at];
  const rssBytes = kibibytes(cell(columns.findIndex((name) => RSS_COLUMN.test(name))));
  const pid = cell(columns.indexOf('PID'));
  if (!rssBytes || !/^\d+$/.test(pid ?? '0')) return null;
  // A tree of processes is drawn before their commands, and `hyperkube` is whichever program follows it.
  const command = words
    .slice(commandAt, commandAt + spare + 1)
    .find((word) => /[a-z]/i.test(word) && !word.endsWith('hyperkube'));
  const binary = command
    ?.replace(/^[^\w/]+|:$/g, '')
    .split('/')
    .at(-1);
  return {
    program: commandAt === -1 ? undefined : programOfBinary(binary ?? '?'),
    pid,
    rssBytes,
    shareOfNode: Number(cell(columns.indexOf('%MEM'))?.replace(',', '.')) / 100,
  };
}

/** A bare number counts kibibytes. `top` shortens large ones, as in "39.6g". */
function kibibytes(cell = ''): number | null {
  const [, amount, unit] = /^(\d+(?:[.,]\d+)?)([kmgt])?$/i.exec(cell) ?? [];
  return amount ? Number(amount.replace(',', '.')) * (bytesPerUnit(unit ?? '') ?? KIB) : null;
}

/** Makes a reader of the lines of `/proc/PID/status`, which gives a row at each `VmRSS`. */
function statusReader(): (line: string) => Row | null {
  const fields = new Map<string, string>();
  return (line) => {
    const [, pid, field, value = ''] = STATUS_FIELD.exec(line) ?? [];
    if (field === undefined) return null;
    if (field === 'Name') fields.clear();
    fields.set(field, value);
    // Without its unit, the number may have been cut short.
    const rssBytes = field === 'VmRSS' && /\d\s+kB$/i.test(line) ? kibibytes(value) : null;
    const name = fields.get('Name');
    return rssBytes
      ? { program: name && programOfBinary(name), pid: pid ?? fields.get('Pid'), rssBytes }
      : null;
  };
}

function daemonParts(sightings: readonly Sighting[]): Parts[] {
  // A list of threads repeats their process's size under other ids.
  const alike = groupBy(
    sightings,
    ({ program, listing, rssBytes }) => `${program} ${listing} ${rssBytes}`,
  );
  const distinct = [...alike.values()].map(([first]) => first);
  const byProcess = groupBy(
    distinct,
    ({ program, pid, atMs, rssBytes }) => `${program} ${pid ?? (atMs ? '' : rssBytes)}`,
  );
  return [...byProcess.values()].map((same) => {
    const { program, rssBytes } = same.at(-1) ?? same[0];
    const points = same.flatMap(({ atMs, rssBytes: bytes }) =>
      atMs ? [{ atMs, rssBytes: bytes }] : [],
    );
    return { program, ...(points.length > 0 ? seriesParts(points) : sizeParts(rssBytes)) };
  });
}

/** The processes of one program count together, as a node's shims should. */
function largestOthers(sightings: readonly Sighting[]): Parts[] {
  const others = sightings.filter(({ program }) => !DAEMONS.has(program) && program !== 'grep');
  return [...groupBy(others, ({ program }) => program)]
    .map(([program, same]) => {
      const latest = same.filter(({ listing }) => listing === same.at(-1)?.listing);
      return { program, rssBytes: latest.reduce((sum, { rssBytes }) => sum + rssBytes, 0) };
    })
    .sort((a, b) => b.rssBytes - a.rssBytes)
    .slice(0, LARGEST)
    .map(({ program, rssBytes }) => ({ program, ...sizeParts(rssBytes) }));
}

/** `%MEM` has one decimal, so only a share of 1% or more gives the node's size well enough. */
function capacityOf(sightings: readonly [Sighting, ...Sighting[]]): number | undefined {
  const { rssBytes, shareOfNode = 0 } = sightings.reduce((a, b) =>
    b.rssBytes > a.rssBytes ? b : a,
  );
  return shareOfNode >= 0.01 ? Math.round(rssBytes / shareOfNode) : undefined;
}
