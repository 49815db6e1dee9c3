import { gzipSync } from 'node:zlib';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { analyzeFiles } from '../../../src/features/analyze/analyze-files.ts';
import { readDropped } from '../../../src/features/analyze/files/sources.ts';
import { reportForTerminal } from '../../../src/features/nodes/views/report-terminal.ts';
import { readParts } from '../../../src/features/analyze/readers/read-parts.ts';
import { HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { KUBELET, MOUNT, WORKER } from '../../core/diagnosis/cases.ts';

// Small inputs in the forms that people have. The names and amounts are made up.

export type Groups = [count: number, ...stack: string[]][];

export const read = (text: string | Uint8Array) => readParts(Buffer.from(text));

/** A kubelet with 20 pods and nothing wrong. */
export const IDLE_KUBELET: Groups = [
  [1, 'k8s.io/kubernetes/cmd/kubelet/app.run', 'main.main'],
  [20, WORKER],
  [60, 'github.com/google/cadvisor/manager.(*containerData).housekeeping'],
  [40, `${KUBELET}/prober.(*worker).run`],
  [40, 'k8s.io/client-go/tools/cache.(*Reflector).watch'],
];
export const DBUS = 'github.com/godbus/dbus/v5.(*signalChannelData).deferredDeliver';

/** As `?debug=1` prints them. */
export function counted(groups: Groups, total = groups.reduce((sum, [count]) => sum + count, 0)) {
  const records = groups.map(
    ([count, ...stack]) =>
      `${count} @ 0x43a1\n${stack.map((name) => `#\t0x43a0\t${name}+0x1f\t/go/a.go:7\n`).join('')}\n`,
  );
  return `goroutine profile: total ${total}\n${records.join('')}`;
}

/** As `?debug=2` and a crash print them. */
export function dumped(groups: Groups) {
  return groups
    .flatMap(([count, ...stack]) => Array<string[]>(count).fill(stack))
    .map(
      (stack, at) =>
        `goroutine ${at + 1} [select]:\n${stack.map((name) => `${name}(0xc0001, {0x2, 0x3})\n\t/go/a.go:7 +0x1f\n`).join('')}\n`,
    )
    .join('');
}

export const logged = (text: string, prefix = 'Mar 02 04:11:52 oak-2 kubelet[811]: ') =>
  text.replaceAll(/^(?=.)/gm, prefix);

export type Row = [flat: number, cum: number, name: string];

/** As `go tool pprof -top` prints them, in MB unless `unit` is empty. */
export function printed(rows: Row[], total: number, unit = 'MB') {
  const amount = (value: number) => (value === 0 ? '0' : `${+value.toFixed(2)}${unit}`);
  const share = (value: number) => `${+((100 * value) / total).toFixed(2)}%`;
  let sum = 0;
  const lines = rows.map(([flat, cum, name]) =>
    [amount(flat), share(flat), share((sum += flat)), amount(cum), share(cum)]
      .map((cell) => cell.padStart(10))
      .join(' ')
      .concat(`  ${name}\n`),
  );
  return `      flat  flat%   sum%        cum   cum%\n${lines.join('')}`;
}

/** Of a heap of 400 MB. */
export const CONTEXT_ROWS: Row[] = [
  [210, 280, 'context.(*cancelCtx).propagateCancel'],
  [70, 70, 'context.(*cancelCtx).Done'],
  [72, 72, 'context.withCancel (inline)'],
  [0, 350, WORKER],
  [0, 270, MOUNT],
];

export const PS = `USER   PID %CPU %MEM      VSZ      RSS TTY STAT START    TIME COMMAND
root   702  4.1 37.5 14100000 12582912 ?   Ssl  Feb11  912:03 /usr/bin/containerd
root   811  2.2  0.3  2210000   112640 ?   Ssl  Feb11  388:40 /usr/bin/kubelet --container-runtime-endpoint=unix:///run/containerd/containerd.sock
root  2210  0.0  0.0  1230000    10240 ?   Sl   Feb11    3:10 /usr/bin/containerd-shim-runc-v2 -id a
root  2290  0.0  0.0  1230000    12288 ?   Sl   Feb11    3:11 /usr/bin/containerd-shim-runc-v2 -id b
`;

export const START_MS = Date.UTC(2026, 2, 17, 6);

/** Twelve hourly rows. Each series is its size in MiB at an hour. */
export function panel(series: Record<string, (hour: number) => number>) {
  const rows = Array.from({ length: 12 }, (_, hour) => [
    new Date(START_MS + hour * HOUR_MS).toISOString().slice(0, 19).replace('T', ' '),
    ...Object.values(series).map((sizeAt) => sizeAt(hour) * MIB),
  ]);
  const headings = ['Time', ...Object.keys(series)].map(
    (name) => `"${name.replaceAll('"', '""')}"`,
  );
  return [headings, ...rows].map((row) => `${row.join(',')}\n`).join('');
}

export const rssLine = (labels: string, mib: number) =>
  `process_resident_memory_bytes${labels} ${mib * MIB}\n`;

export async function tarGz(files: Record<string, string | Uint8Array>) {
  const tar = pack();
  const whole = buffer(tar);
  for (const [name, content] of Object.entries(files)) tar.entry({ name }, Buffer.from(content));
  tar.finalize();
  return gzipSync(await whole, { level: 1 });
}

/** The JSON of `analyze` on a text or on several named ones, with its text. */
export async function judged(input: string | Record<string, string>) {
  const files = Object.entries(typeof input === 'string' ? { input } : input);
  const { snapshots } = await readDropped(
    files.map(([name, text]) => ({ name, bytes: Buffer.from(text) })),
  );
  const { report } = await analyzeFiles(snapshots, BUILT_IN_CATALOGUE);
  return { ...reportJson(report), text: reportForTerminal(report, (_, text) => text) };
}
