// The figures of a whole machine.
import { sumBy } from 'es-toolkit/math';
import { omitBy } from 'es-toolkit/object';
import { GIB, KIB, MIB } from '../../../core/node/units.ts';
import { notAProfile } from '../../../core/profile/refusals.ts';
import { bytesIn, type Fields, type Form, type Measured, PAGE_BYTES, SIZE } from './form.ts';

/** The smallest and the largest machine, for telling the unit of `free` from its total. */
const MACHINE_BYTES = { least: 256 * MIB, most: 3072 * GIB };
/** `free` rounds down, so a smaller total says too little of what is available. */
const LEAST_TOTAL = 15;
/** The slab caches of files, which are large on any busy machine and shrink when it needs room. */
const RECLAIMABLE =
  /dentry|inode|^(buffer_head|radix_tree_node|xfs_(ili|buf)|ext4_extent_status)$|-rcl-/;
const ASK_FOR_FREE = 'Give the output of `free -h`.';
const FREE_FLAGS = [
  [/ (-\w*b|--bytes)/, 1],
  [/ (-\w*m|--mebi)/, MIB],
  [/ (-\w*g|--gibi)/, GIB],
  [/ --kilo/, 1e3],
  [/ --mega/, 1e6],
  [/ --giga/, 1e9],
] as const;

/** Fields have the names of /proc/meminfo, whichever tool printed them. */
export const HOST_FORMS: readonly Form[] = [
  ...[
    'MemTotal',
    'MemFree',
    'MemAvailable',
    'Buffers',
    'Cached',
    'Shmem',
    'SUnreclaim',
    'Percpu',
  ].map((name): Form => ({
    line: new RegExp(`^${name}: (?<${name}>\\d+) kB$`, 'i'),
    begins: name === 'MemTotal',
    read: (_, all) => hostIn(all),
  })),
  // free, and the first lines of top and of BusyBox's top
  { line: /^total used free shared .*?(?<lastHeading>\S+)$/ },
  { line: new RegExp(`^Mem: (?<figures>(?:${SIZE} ){5,6}${SIZE})$`), read: free },
  {
    line: /^(?<scale>[KMGT])iB (?:Mem ?: ?(?<total>[\d.,]+[ +])total(?<parts>.*)|Swap:.*used\. ?(?<available>\d[\d.,]*[ +])avail Mem)/,
    read: top,
  },
  {
    line: /^Mem: (?<used>\d+)K used, (?<MemFree>\d+)K free, (?<Shmem>\d+)K shrd, (?<Buffers>\d+)K buff, (?<Cached>\d+)K/,
    read: (own) => hostIn({ ...own, MemTotal: `${Number(own.used) + Number(own.MemFree)}` }),
  },
  // The kernel's OOM report
  { line: /(?:^| )(?<MemTotal>\d+) pages RAM$/, read: (own) => hostIn(own, PAGE_BYTES) },
  {
    line: /\bslab_unreclaimable:(?<SUnreclaim>\d+)(?: |$)/,
    read: (own) => hostIn(own, PAGE_BYTES),
  },
  // smem -w, slabtop and /proc/slabinfo
  {
    line: new RegExp(`^kernel dynamic memory \\S+ \\S+ (?<SUnreclaim>${SIZE})$`),
    read: (own) => hostIn(own),
  },
  {
    line: /^\d+ \d+ \d+% [\d.,]+K \d+ \d+ (?<size>\d+[KMG]) (?<cache>\S+)$/,
    read: ({ cache, size }) => slabIn(cache, bytesIn(size)),
  },
  {
    line: /^(?<cache>\S+)(?: \d+){4} (?<pages>\d+) : tunables .* slabdata \d+ (?<slabs>\d+) \d+$/,
    read: ({ cache, pages, slabs }) => slabIn(cache, Number(slabs) * bytesIn(pages, PAGE_BYTES)),
  },
];

function top({ scale, available }: Fields, { total = '', parts = '' }: Fields): Measured {
  const sum = sumBy(parts.match(/\d+\+?/g) ?? [], (part) => Number(uncut(part)));
  // From a terabyte on, two digits are cut, and the parts then add up to more than the total.
  if (/^\d+\+$/.test(total) && sum > 1.2 * Number(uncut(total))) {
    throw notAProfile('the output of `top` with its figures cut short', ASK_FOR_FREE);
  }
  return hostIn({ MemTotal: uncut(total), MemAvailable: uncut(available) }, bytesIn(`1${scale}`));
}

/** `top` has room for eight digits, and prints `+` in place of a ninth. */
function uncut(figure: string | undefined): string | undefined {
  return figure?.replace('+', '0').trim();
}

function slabIn(name = '', bytes = 0): Measured {
  return { slab: [{ kind: RECLAIMABLE.test(name) ? 'cache' : 'kernel', name, bytes }] };
}

function hostIn(fields: Fields, unitBytes = KIB): Measured {
  // A figure that is missing makes NaN of all that needs it.
  const bytes = (name: string, otherwise?: string): number =>
    bytesIn(fields[name] ?? otherwise, unitBytes);
  const cacheBytes = Math.max(0, bytes('Cached') + bytes('Buffers', '0') - bytes('Shmem', '0'));
  const host = {
    totalBytes: bytes('MemTotal'),
    availableBytes: fields.MemAvailable ? bytes('MemAvailable') : bytes('MemFree') + cacheBytes,
    cacheBytes,
    tmpfsBytes: bytes('Shmem'),
    kernelBytes: bytes('SUnreclaim') + bytes('Percpu', '0'),
  };
  return { host: omitBy(host, Number.isNaN) };
}

function free({ figures = '' }: Fields, { lastHeading, command = '' }: Fields): Measured {
  const cells = figures.split(' ');
  const unitBytes = /[a-z]/i.test(figures) ? 1 : unitOfFree(cells.map(Number), command);
  // Before 2014 it did not show what is available.
  const MemAvailable = lastHeading === 'cached' ? undefined : cells.pop();
  const [MemTotal, , MemFree, Shmem, Buffers, Cached = '0'] = cells;
  return hostIn({ MemTotal, MemFree, Shmem, Buffers, Cached, MemAvailable }, unitBytes);
}

/** By its flags, or else the only unit that fits a machine. Only kibibytes and bytes count whole pages. */
function unitOfFree(figures: readonly number[], command: string): number {
  const [total = 0] = figures;
  // The word may also be in a host's name, or an argument of `grep`.
  const typed = command.match(/(?<![\w.-])free(?![\w.-])(?: -\S+(?: \d+)?)*/g)?.join(' ');
  const flag = FREE_FLAGS.find(([pattern]) => pattern.test(typed ?? ''));
  const fitting = [1, KIB, MIB, GIB].filter(
    (unit) => total * unit >= MACHINE_BYTES.least && total * unit <= MACHINE_BYTES.most,
  );
  const paged = fitting.filter(
    (unit) => unit <= KIB && figures.every((each) => (each * unit) % PAGE_BYTES === 0),
  );
  const [unit, other] = typed ? [flag?.[1] ?? KIB] : paged.length > 0 ? paged.slice(0, 1) : fitting;
  if (unit && !other && total >= LEAST_TOTAL) return unit;
  throw notAProfile(
    `the output of \`free\` with a total of ${total}, in a unit that ${typed ? 'is too coarse' : 'cannot be told'}`,
    ASK_FOR_FREE,
  );
}
