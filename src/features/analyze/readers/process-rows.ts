import { programOfBinary } from '../../../core/diagnosis/programs/identify.ts';
import { KIB } from '../../../core/node/units.ts';
import { bytesPerUnit } from './sizes.ts';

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
const STATUS_FIELD = /^(?:\/proc\/(\d+)\/status:)?(Name|Pid|VmRSS):\s+(\S+)/;
/** The daemons of a node whose names are long enough for `top` to cut, as binaries are called. */
const BINARIES = [
  'kubelet',
  'containerd',
  'containerd-shim-runc-v2',
  'kube-proxy',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
];

export interface Row {
  readonly program: string | undefined;
  readonly pid: string | undefined;
  readonly rssBytes: number;
  readonly shareOfNode?: number;
  /** The name as `top` cut it short, if `program` is a guess from that. */
  readonly cutName?: string | undefined;
}

export function headingOf(line: string): string[] | null {
  if (!/\b(RSS|RES|RSZ)\b/.test(line)) return null;
  const columns = line.toUpperCase().replace('MEM%', '%MEM').split(/\s+/);
  const has = (pattern: RegExp): boolean => columns.some((name) => pattern.test(name));
  return has(RSS_COLUMN) && (has(COMMAND_COLUMN) || columns.includes('PID')) ? columns : null;
}

/** The columns that `ps -o` was asked for, unless a later step of the pipe may have rearranged them. */
export function columnsAskedBy(command: string): string[] | null {
  const [ps = '', ...steps] = /\bps\s.*/.exec(command)?.[0].split('|') ?? [];
  if (!steps.every((step) => /^\s*(e?grep|head|tail|sort|tee)\b/.test(step))) return null;
  const lists = [...ps.matchAll(/\s(?:-?[aAexw]{0,5}o|--format)[ =]?([\w%,=:]+)/g)];
  const columns = lists.flatMap(([, list = '']) => list.split(','));
  const names = columns.map((name) => name.replace(/[=:].*/, '').replace(/^pmem$/, '%mem'));
  return headingOf(`${names.join(' ').toUpperCase()} PID`)?.slice(0, -1) ?? null;
}

/** The one program that a command picks out, for output that does not name it. */
export function programAskedBy(command: string): string | undefined {
  const name = /(?:\b(?:pidof|pgrep)(?: -\w+){0,5}| -C) ([a-z][\w.-]*)(?![\w.,-])/.exec(
    command,
  )?.[1];
  return name && programOfBinary(name);
}

export function rowUnder(heading: readonly string[] | null, line: string): Row | null {
  const row = heading && rowOf(line, heading);
  const usual = row ? undefined : USUAL_LAYOUTS.find(({ shape }) => shape.test(line));
  return usual ? rowOf(line, usual.columns) : row;
}

export function rowOf(line: string, columns: readonly string[]): Row | null {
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
  return {
    ...(commandAt === -1
      ? { program: undefined }
      : named(words.slice(commandAt, commandAt + spare + 1))),
    pid,
    rssBytes,
    shareOfNode: Number(cell(columns.indexOf('%MEM'))?.replace(',', '.')) / 100,
  };
}

function named(words: readonly string[]): Pick<Row, 'program' | 'cutName'> {
  // A tree of processes is drawn before their commands, and `hyperkube` is whichever program follows it.
  const command = words.find((word) => /[a-z]/i.test(word) && !word.endsWith('hyperkube'));
  // BusyBox puts a process's own name in braces.
  const binary =
    command
      ?.replace(/^[^\w/]+|[:}]$/g, '')
      .split('/')
      .at(-1) ?? '?';
  const whole = uncut(binary);
  return { program: programOfBinary(whole ?? binary), cutName: whole && binary };
}

/** A bare number counts kibibytes. `top` shortens large ones, as in "39.6g". */
function kibibytes(cell = ''): number | null {
  const [, amount, unit] = /^(\d+(?:[.,]\d+)?)([kmgt])?$/i.exec(cell) ?? [];
  return amount ? Number(amount.replace(',', '.')) * (bytesPerUnit(unit ?? '') ?? KIB) : null;
}

/** Makes a reader of the lines of `/proc/PID/status`, which gives a row at each `VmRSS`. */
export function statusReader(): (line: string) => Row | null {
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

/** The binary that a name such as `kubel+` stands for, if any. `containe+` fits a shim too. */
function uncut(name: string): string | undefined {
  if (!name.endsWith('+') || name.length < 5) return undefined;
  const [first, ...others] = BINARIES.filter((binary) => binary.startsWith(name.slice(0, -1)));
  return others.length === 0 || first === 'containerd' ? first : undefined;
}
