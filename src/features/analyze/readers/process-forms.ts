// The sizes of processes, units and pods.
import { posix } from 'node:path';
import { programCutTo, programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import {
  bytesIn,
  type Fields,
  type Form,
  type Measured,
  PAGE_BYTES,
  type ProcessSize,
  SIZE,
} from './form.ts';

const RSS_COLUMN = /^(RSS|RES|RSZ|RSSANON)$/;
const COMMAND_COLUMN = /^(COMMAND|CMD|COMM|ARGS|EXE|UCMD|NAME)$/;
/** The columns that are read, and a pattern for each. */
const COLUMNS = [
  [RSS_COLUMN, `(?<rss>${SIZE})`],
  [/^(PID|TGID)$/, String.raw`(?<pid>\d+)`],
  [/^(%MEM|MEM%|PMEM)$/, String.raw`(?<percent>\S+)`],
  [/^(UNIT|CGROUP|CGNAME)$/, String.raw`(?<unit>\S+)`],
] as const;
const MAX_COLUMNS = 50;
/** All pods together, or a unit outside them. A slice is left out, since its units are listed too. */
const UNIT_IN_PATH =
  /^\/?(?:(?!kubepods)[^/]*slice\/)*(kubepods(?:\.slice)?|[^/]+\.(?:service|scope))$/;

export const PROCESS_FORMS: readonly Form[] = [
  // /proc/PID/status and smaps_rollup. Without its unit, a number may have been cut short.
  { line: /^(?:\/proc\/\d+\/status:)?Name: (?<name>.+)$/, begins: true },
  { line: /^Pid: (?<pid>\d+)$/ },
  { line: /(?<rollup>\[rollup\])$/ },
  {
    line: /^(?:\/proc\/(?<pid>\d+)\/status:)?(?:VmRSS|(?<isPart>Rss)): (?<rss>\d+) kB$/i,
    read: ({ rss, isPart }, { name, pid, rollup, command }) =>
      isPart && !rollup ? null : processIn({ rss, pid, binary: name }, { command }),
  },
  // systemctl status, and systemd-cgtop
  {
    line: /^(?:\S{1,3} )?(?<service>[\w@.:\\-]+\.(?:service|scope|slice))(?: - \D.*)?$/,
    begins: true,
  },
  {
    line: new RegExp(`^Memory: (?<size>${SIZE})(?: \\(|$)`),
    read: ({ size }, { service, command = '' }) =>
      unitSize(service ?? /\bstatus(?: -\S+)* (\w[\w@.-]*)(?: *\||$)/.exec(command)?.[1], size),
  },
  {
    line: new RegExp(
      String.raw`^(?=\S*(?:/|kubepods|\.s[celi]))(?<path>\S+) (?:\d+|-) (?:[\d.,]+|-|(?:[\d.]+[a-z]+ ?){1,4}) (?<size>${SIZE})(?: (?:${SIZE}|-)){2}$`,
    ),
    read: ({ path = '', size }) => unitSize(UNIT_IN_PATH.exec(path)?.[1], size),
  },
  // kubectl top pods, with or without namespaces and containers
  {
    line: /^(?<names>(?:[a-z\d][a-z\d.-]* ){1,3})\d+m (?<size>\d+Mi)(?: \d+Mi)?$/,
    read: ({ names = '', size }) => ({
      process: {
        program: names.trim().replaceAll(' ', '/'),
        bytes: bytesIn(size),
        isCgroup: true,
      },
    }),
  },
  // The table of tasks in the kernel's OOM report
  {
    line: /\[ ?(?<pid>\d+)\] \d+ \d+ \d+ (?<pages>\d+)(?: -?\d+){3,6} (?<binary>\S+)/,
    read: (own) => processIn({ ...own, rss: `${bytesIn(own.pages, PAGE_BYTES)}B` }, {}),
  },
];

/** `grep` drops the heading, so the rows of `ps aux` and of `top` are also known by their shape. */
export const USUAL_ROWS: readonly Form[] = [
  String.raw`^\S+ (?<pid>\d+) [\d.,]+ (?<percent>[\d.,]+) \d+ (?<rss>\d+) \S+ [A-Z]\S* \S+ [\d:-]+ (?<binary>.+)`,
  String.raw`^(?<pid>\d+) \S+ (?:-?\d+|rt|RT) -?\d+ ${SIZE} (?<rss>${SIZE}) ${SIZE} [A-Z] [\d.,]+ (?<percent>[\d.,]+) \S+ (?<binary>.+)`,
].map((source) => ({ line: new RegExp(source), read: processIn }));

/** The form of the rows under a heading of `ps`, `top`, `pidstat` or `smem`; null for other lines. */
export function rowsUnder(heading: string): Form | null {
  if (!/\b(RSS|RES|RSZ)/.test(heading)) return null;
  const columns = heading.toUpperCase().split(' ');
  const isNamed = columns.some((name) => COMMAND_COLUMN.test(name) || name === 'PID');
  return isNamed ? rowsOf(columns) : null;
}

/** The same for the columns that `ps -o` was asked for, unless its pipe may have rearranged them. */
export function rowsAskedBy(command: string): Form | null {
  const [ps = '', ...steps] = /\bps\s.*/.exec(command)?.[0].split('|') ?? [];
  if (!steps.every((step) => /^\s*(e?grep|head|tail|sort|tee)\b/.test(step))) return null;
  const lists = [...ps.matchAll(/\s(?:-?[aAexw]{0,5}o|--format)[ =]?([\w%,=:]+)/g)];
  const columns = lists.flatMap(([, list = '']) => list.toUpperCase().split(','));
  return rowsOf(columns.map((name) => name.replace(/[=:].*/, '')));
}

function rowsOf(columns: readonly string[]): Form | null {
  if (columns.length > MAX_COLUMNS || !columns.some((name) => RSS_COLUMN.test(name))) return null;
  const cells = columns.map(() => String.raw`\S+`);
  const place = (column: RegExp, pattern: string): void => {
    const at = columns.findIndex((name) => column.test(name));
    if (at !== -1) cells[at] = pattern;
  };
  for (const [column, pattern] of COLUMNS) place(column, pattern);
  // Only a command has spaces in it.
  place(COMMAND_COLUMN, '(?<binary>.+)');
  // A last word that is in no column of names could be another program's name.
  const end = /binary|unit/.test(cells.join()) ? '$' : String.raw`(?<![a-z]{3}\S*)$`;
  // `pidstat` ends with each process's mean, which is no reading.
  return { line: new RegExp(`^(?!Average:)${cells.join(' ')}${end}`), read: processIn };
}

function processIn(
  { rss, pid, percent, unit, binary }: Fields,
  { command = '' }: Fields,
): Measured {
  // Output that names no program is of the one that its command picked out.
  const [, asked] =
    /(?:\b(?:pidof|pgrep)(?: -\w+){0,5}| -C) ([a-z][\w.-]*)(?![\w.,-])/.exec(command) ?? [];
  const shareOfNode = Number(percent?.replace(',', '.')) / 100;
  const { program, cutName } = named(binary ?? asked ?? unit);
  return { process: { program, cutName, bytes: bytesIn(rss), pid, unit, shareOfNode } };
}

function unitSize(unit: string | undefined, size: string | undefined): Measured | null {
  if (!unit) return null;
  return {
    process: { program: programOfBinary(unit), bytes: bytesIn(size, 1), unit, isCgroup: true },
  };
}

function named(command: string | undefined): Pick<ProcessSize, 'program' | 'cutName'> {
  if (command === undefined) return { program: undefined };
  // A tree of processes is drawn before their commands, and `hyperkube` is whichever program follows it.
  const word = command
    .split(' ')
    .find((each) => /[a-z]/i.test(each) && !each.endsWith('hyperkube'));
  // BusyBox puts a process's own name in braces.
  const binary = posix.basename(word?.replace(/^[^\w/]+|[:}]$/g, '') ?? '?');
  const whole = programCutTo(binary);
  return { program: whole ?? programOfBinary(binary), cutName: whole && binary };
}
