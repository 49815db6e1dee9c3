// Whether `analyze` takes time in proportion to its input, and refuses quickly what is past a limit.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { MIB, formatBytes } from '../src/core/node/units.ts';
import type { Figure } from './fleet/figure.ts';
import {
  DBUS,
  IDLE_KUBELET,
  PS,
  dumped,
  logged,
  printed,
  tarGz,
} from '../test/features/analyze/samples.ts';

type Content = string | Uint8Array;

const lines = (count: number, line: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join('');
const files = (count: number, content: string): Record<string, Uint8Array> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at}/ps`, Buffer.from(content)]));
const table = (rows: number): string =>
  `Time,a,b,c,d\n${lines(rows, (at) => new Date(1.77e12 + at * 6e4).toISOString() + `,${2e8 + (at % 97)}`.repeat(4))}`;
const wideTable = (series: number): string =>
  `Time${lines(series, (at) => `,n${at}`).replaceAll('\n', '')}\n${lines(200, (at) => `${1.77e9 + at * 60}${`,${200 + (at % 97)}Mi`.repeat(series)}`)}`;
const journal = (count: number): string =>
  logged(
    lines(count, (at) =>
      at % 100 === 0
        ? `Out of memory: Killed process ${at} (p${at}) anon-rss:9000kB, file-rss:0kB`
        : 'I0302 04:11:50.1 811 kubelet.go:12] "SyncLoop (PLEG)"',
    ),
  );
const rssLines = (count: number): string =>
  lines(count, (at) => `process_resident_memory_bytes{node="n${at}"} ${1e8 + at}`);
const psRows = (count: number): string =>
  `PID RSS COMMAND\n${lines(count, (at) => `${at} 9000 p${at}`)}`;
const topRows = (count: number): string =>
  printed(
    Array.from({ length: count }, (_, at) => [1, 1, `k8s.io/a.f${at}`]),
    count,
  );

/** Each takes a share of its limit. */
const WITHIN: Record<string, (share: number) => Content | Promise<Content>> = {
  'a dump in a journal': (share) => logged(dumped([...IDLE_KUBELET, [230_000 * share, DBUS]])),
  "pprof's table": (share) => topRows(48_000 * share),
  'a table of times': (share) => table(196_000 * share),
  'a table of many series': (share) => wideTable(9500 * share),
  'rows of ps': (share) => psRows(196_000 * share),
  'OOM kills in a journal': (share) => journal(700_000 * share),
  'RSS lines of nodes': (share) => rssLines(10_000 * share),
  'a .tar.gz': (share) => tarGz(files(5000 * share, PS)),
  'a .zip': (share) => zipSync(files(5000 * share, PS)),
};

const PAST: Record<string, () => Content | Promise<Content>> = {
  'a file of 100 MiB': () => Buffer.alloc(100 * MIB, 'x\n'),
  'a gzip bomb': () => gzipSync(Buffer.alloc(500 * MIB)),
  'a zip bomb': () => zipSync({ a: Buffer.alloc(200 * MIB) }),
  'gzip bombs in a tar': () =>
    tarGz(
      Object.fromEntries(
        'abcdefgh'.split('').map((name) => [name, gzipSync(Buffer.alloc(60 * MIB))]),
      ),
    ),
  'a tar of 50,000 entries': () => tarGz(files(50_000, '')),
  'a zip of 50,000 entries': () => zipSync(files(50_000, '')),
  'a table of 800,000 rows': () => table(800_000),
  'a table of 201,000 rows': () => table(201_000),
  "pprof's table of 500,000 rows": () => topRows(500_000),
  '2 million rows of ps': () => psRows(2e6),
  'RSS lines of 500,000 nodes': () => rssLines(500_000),
};

/** Prints the process's CPU time as it exits: a busy machine disturbs that less than the clock. */
const TIMER = `data:text/javascript,process.on('exit',()=>{const u=process.cpuUsage();console.error((u.user+u.system)/1e6)})`;

function analyze(content: Content): { seconds: number; error: string } {
  const folder = mkdtempSync(join(tmpdir(), 'bench-files-'));
  const path = join(folder, 'input');
  writeFileSync(path, content);
  const args = ['--max-old-space-size=512', '--import', TIMER, 'dist/cli/main.js', 'analyze', path];
  const { stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  rmSync(folder, { recursive: true });
  const said = stderr.trim().split('\n');
  return { seconds: Number.parseFloat(said.pop() ?? ''), error: said[0] ?? '' };
}

export async function fileCosts(): Promise<Figure[]> {
  const startUp = analyze(PS).seconds;
  const figures: Figure[] = [];
  for (const [name, make] of Object.entries(WITHIN)) {
    const content = await make(1);
    const [quarter, whole] = [analyze(await make(0.25)), analyze(content)];
    const ratio = (whole.seconds - startUp) / (quarter.seconds - startUp);
    figures.push({
      what: `Analyzing ${name} near its limit, against a quarter of it`,
      measured:
        whole.error ||
        `${ratio.toFixed(1)}×: ${(whole.seconds - startUp).toFixed(1)} s for ${formatBytes(content.length)}`,
      target: '6× or less',
      holds: whole.error === '' && ratio <= 6,
    });
  }
  for (const [name, make] of Object.entries(PAST)) {
    const { seconds, error } = analyze(await make());
    figures.push({
      what: `Refusing ${name}`,
      measured: `${(seconds - startUp).toFixed(2)} s, after ${startUp.toFixed(2)} s to start`,
      target: 'under 1 s',
      holds: error.includes('too large') && seconds - startUp < 1,
    });
  }
  return figures;
}
