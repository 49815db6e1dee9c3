import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { MAX_ENTRIES, readArchive } from '../../../src/features/analyze/files/archive.ts';
import { GIB, HOUR_MS, KIB, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { top } from '../../../src/core/profile/top.ts';
import { ungzip } from '../../../src/core/profile/unpack.ts';
import { problemFrom } from '../../core/profile/build.ts';
import * as sample from './samples.ts';

const { CONTEXT_ROWS, DBUS, IDLE_KUBELET, PS, START_MS } = sample;
const { counted, dumped, logged, panel, printed, read, rssLine, tarGz } = sample;
const seeded = { seed: 17, numRuns: 100 };
const name = fc.stringMatching(/^[a-z]{1,5}\.io\/[a-z]{1,5}\.[A-Z][a-z]{0,5}$/);
const refusal = (text: string) => problemFrom(() => read(text));
/** Each process as its program, its node and its RSS. */
const sizesIn = (text: string) =>
  read(text).map(({ program, nodeName, metrics }) => [
    program,
    nodeName,
    metrics?.reading.rssBytes,
  ]);

describe('a dump in a log', () => {
  const groups = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 4 }), fc.array(name, { minLength: 1, maxLength: 4 })),
    { minLength: 1 },
  );
  const prefixes = [
    '',
    'Mar 02 04:11:52 oak-2 kubelet[811]: ',
    'Mar  2 04:11:52 oak-2 kubelet: ',
    'Mar 02 04:11:52.120033 kubelet[811]: ',
    'Mon 2026-03-02 04:11:52 CET oak-2 kubelet.service[811]: ',
    '2026-03-02T04:11:52+01:00 oak-2 kubelet[811]: ',
    '[ 9120.120033] oak-2 kubelet[811]: ',
    '2026-03-02T04:11:52.120033Z stderr F ',
    '<some logger> ',
  ];

  test('reads as the dump alone, whatever the prefix and however much log is before it', () => {
    fc.assert(
      fc.property(groups, fc.constantFrom(...prefixes), fc.nat(2000), (all, prefix, before) => {
        const plain = all.map(([count, stack]) => [count, ...stack]);
        const log = 'I0302 04:11:50.1 811 kubelet.go:12] "SyncLoop (PLEG)"\n'.repeat(before);
        const [{ goroutine }] = read(logged(log + dumped(plain), prefix));
        expect(top(goroutine)).toEqual(top(read(counted(plain))[0].goroutine));
      }),
      seeded,
    );
  });

  test("other units' lines between its own change nothing", () => {
    const dump = logged(dumped(IDLE_KUBELET));
    const noisy = dump.replaceAll(/\)\n/g, '$&Mar 02 04:11:52 oak-2 sshd[9]: exit(1)\n');
    expect(read(noisy)).toEqual(read(dump));
    expect(read(dump)[0]).toMatchObject({ nodeName: 'oak-2', program: 'kubelet', notes: [] });
  });

  test('a dump in one message of the log reads the same', () => {
    const dump = dumped(IDLE_KUBELET);
    const prefix = logged('x').slice(0, -1);
    for (const message of [dump, `msg=${JSON.stringify(`=== BEGIN ===\n${dump}`)}`]) {
      expect(read(prefix + message)[0].goroutine).toEqual(read(dump)[0].goroutine);
    }
  });

  test('dumps are never added up: each host gives its largest', () => {
    const crash = (pid: number, stuck: number, host = 'oak-2') =>
      logged(
        `panic: oops\n${dumped([...IDLE_KUBELET, [stuck, DBUS]])}`,
        `Mar 02 04:11:52 ${host} kubelet[${pid}]: `,
      );
    const found = read(crash(1, 900) + crash(2, 3) + crash(1, 50, 'oak-3'));
    expect(found.map((each) => [each.nodeName, top(each.goroutine).total])).toEqual([
      ['oak-2', 1061],
      ['oak-3', 211],
    ]);
    expect(found[0].notes).toEqual([
      { kind: 'crashed', reason: 'panic: oops' },
      { kind: 'several-dumps', count: 2 },
    ]);
    expect(top(read(dumped(IDLE_KUBELET).repeat(3))[0].goroutine).total).toBe(161);
  });

  test.each([
    ['cut in a frame', (dump) => dump.slice(0, -25)],
    ['without its start', (dump) => dump.slice(dump.indexOf('goroutine 3 '))],
    ['with only its start', (dump) => dump.slice(0, dump.indexOf('goroutine 30 '))],
    ['with an ellipsis', (dump) => dump.replace('goroutine 9 ', '...\n$&')],
    ['that the journal thinned', (dump) => `${dump}Suppressed 900 messages from kubelet.service\n`],
  ])('one %s is a part', (_, cut) => {
    expect(read(dumped(IDLE_KUBELET))[0].goroutine.part).toBeUndefined();
    expect(read(cut(dumped(IDLE_KUBELET)))[0].goroutine.part).toEqual({ total: null });
  });
});

describe("pprof's table", () => {
  test('gives back its rows, and the total that their shares imply', () => {
    const rows = fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 900 }), fc.nat(900), name), {
      minLength: 1,
      selector: ([, , each]) => each,
    });
    fc.assert(
      fc.property(
        rows,
        fc.constantFrom(['MB', MIB], ['kB', KIB], ['', 1]),
        (all, [unit, scale]) => {
          const wanted = all.map(([flat, more, each]) => [flat, flat + more, each]);
          const total = wanted.reduce((sum, [, cum]) => sum + cum, 0);
          const [table] = read(printed(wanted, total, unit))[0].tables;
          expect(table.rows).toEqual(
            wanted.map(([flat, cum, each]) => ({
              name: each,
              flat: flat * scale,
              cum: cum * scale,
            })),
          );
          expect(table.total / scale / total).toBeCloseTo(1, 2);
          expect(table).toMatchObject({ unit: unit ? 'bytes' : 'objects', isWhole: false });
        },
      ),
      seeded,
    );
  });

  test('`top` and `top -cum` of one session make one table', () => {
    const [flat, cum] = [CONTEXT_ROWS.slice(0, 3), CONTEXT_ROWS.slice(3)];
    const session = `File: kubelet\nType: inuse_space\n(pprof) top\n${printed(flat, 400)}(pprof) top -cum\n${printed(cum, 400)}`;
    expect(read(session)).toMatchObject([
      { program: 'kubelet', notes: [], tables: [{ rows: { length: 5 } }] },
    ]);
  });

  test.each([
    [`Type: alloc_space\n${printed(CONTEXT_ROWS, 400)}`, /ever allocated/],
    [printed(CONTEXT_ROWS, 400, 'ms'), /of time/],
  ])('one of something else is refused (%#)', (text, cause) => {
    expect(refusal(text).cause).toMatch(cause);
  });
});

describe('lists of processes', () => {
  test('the columns of `ps` may come in any order', () => {
    const columns = fc.shuffledSubarray(['PID', 'RSS', 'CMD', 'VSZ', 'USER'], { minLength: 5 });
    fc.assert(
      fc.property(columns, fc.integer({ min: 1, max: 2 ** 30 }), (order, kib) => {
        const row = { PID: 811, RSS: kib, CMD: '/bin/kubelet --v 2', VSZ: 99, USER: 'root' };
        const text = `${order.join('  ')}\n${order.map((column) => row[column]).join(' ')}`;
        expect(sizesIn(text)).toEqual([['kubelet', undefined, kib * KIB]]);
      }),
      seeded,
    );
  });

  test("shims count together, and `%MEM` gives the node's size", () => {
    expect(sizesIn(PS)).toEqual([
      ['containerd', undefined, 12 * GIB],
      ['kubelet', undefined, 110 * MIB],
      ['containerd-shim', undefined, 22 * MIB],
    ]);
    expect(read(PS)[0].facts.host.totalBytes).toBe(32 * GIB);
  });

  const TOP = '  811 root  20   0 4210000   1,5g  61200 S   3,0  19,2  88:01.12 kubelet\n';
  test.each([
    [
      '`top`',
      `top - 04:11:52 up 9 days\n\nPID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n${TOP}`,
    ],
    ['`top | grep`', TOP],
    ['colours', TOP.replace('kubelet', '\x1b[01;31m\x1b[Kkubelet\x1b[m\x1b[K')],
    [
      '`ps aux | grep`',
      'root 811 2.2 9.1 2210000 1572864 ? Ssl Feb11 388:40 /usr/bin/kubelet\nme 9 0.0 0.0 6400 2200 pts/0 S+ 04:11 0:00 grep kubelet',
    ],
    ['`ps -o lstart`', 'PID STARTED RSS COMMAND\n811 Wed Feb  4 09:00:01 2026 1572864 kubelet'],
    ['a list of threads', 'PID RES COMMAND\n811 1536M ├─ kubelet\n812 1536M └─ kubelet'],
    ['`/proc/PID/status`', 'Name:\tkubelet\nPid:\t811\nVmHWM:\t 1900000 kB\nVmRSS:\t 1572864 kB\n'],
  ])('%s', (_, text) => {
    expect(sizesIn(text)).toEqual([['kubelet', undefined, 1.5 * GIB]]);
  });

  test('prompts tell nodes apart, and `date` makes a series', () => {
    const listing = (node: string, hour: number, kib: number) =>
      `root@${node}:~# date; ps -C kubelet -o pid,rss,comm\nTue Mar 17 0${hour}:00:00 UTC 2026\nPID RSS COMMAND\n811 ${kib} kubelet\n`;
    expect(read(listing('a', 6, 1) + listing('b', 6, 5) + listing('a', 7, 2))).toMatchObject([
      { nodeName: 'a', history: [{ atMs: START_MS, rssBytes: KIB }], atMs: START_MS + HOUR_MS },
      { nodeName: 'b', history: [], metrics: { reading: { rssBytes: 5 * KIB } } },
    ]);
  });
});

describe('metrics', () => {
  test("no node's figure goes into another's, in whatever order the lines come", () => {
    const nodes = fc.array(fc.integer({ min: 2, max: 9000 }), { minLength: 1, maxLength: 12 });
    fc.assert(
      fc.property(nodes, fc.boolean(), (sizes, isReversed) => {
        const lines = sizes.flatMap((mib, at) => [
          rssLine(`{job="kubelet",instance="n${at}:10250"}`, mib),
          `go_goroutines{instance="n${at}:10250",job="kubelet"} ${mib + 1}\n`,
        ]);
        const found = read((isReversed ? lines.toReversed() : lines).join('').trimEnd());
        expect(
          Object.fromEntries(found.map(({ nodeName, metrics }) => [nodeName, metrics.reading])),
        ).toMatchObject(
          Object.fromEntries(
            sizes.map((mib, at) => [`n${at}`, { rssBytes: mib * MIB, goroutines: mib + 1 }]),
          ),
        );
        expect(found).toHaveLength(sizes.length);
      }),
      seeded,
    );
  });

  test.each([
    ['node_exporter_build_info{version="1.8"} 1', 'node-exporter'],
    ['apiserver_request_total{verb="GET"} 9', 'kube-apiserver'],
    ['containerd_cri_input_bytes_total 9', 'containerd'],
    ['fluentbit_uptime 9', 'fluentbit'],
    ['kubelet_running_pods 9\napiserver_request_total 9', 'kubelet'],
    ['apiserver_audit_event_total 0\ngo_goroutines 9', undefined],
  ])('a page with %j is of %s', (lines, program) => {
    expect(read(`${lines}\n${rssLine('', 90)}`)[0].program).toBe(program);
  });

  test("an answer of Prometheus's has a series for each process", () => {
    const answer = (name: string) =>
      JSON.stringify({
        data: {
          result: ['a', 'b'].map((node) => ({
            metric: { __name__: name, job: 'kubelet', node },
            values: [
              [START_MS / 1000, '9e7'],
              [START_MS / 1000 + 60, '1e8'],
            ],
          })),
        },
      });
    expect(sizesIn(answer('process_resident_memory_bytes'))).toEqual([
      ['kubelet', 'a', 1e8],
      ['kubelet', 'b', 1e8],
    ]);
    expect(refusal(answer('process_virtual_memory_bytes')).cause).toMatch(/no process's memory/);
  });

  test('lines from a loop over nodes, and pages run together, stay apart', () => {
    expect(sizesIn(`a: ${rssLine('', 90)}b: ${rssLine('', 70)}`)).toEqual([
      [undefined, 'a', 90 * MIB],
      [undefined, 'b', 70 * MIB],
    ]);
    expect(sizesIn(rssLine('', 90) + rssLine('', 70)).map(([, , rss]) => rss / MIB)).toEqual([
      90, 70,
    ]);
  });
});

describe('a table of times and sizes', () => {
  const pointsIn = (text: string) =>
    read(text).map(({ history, metrics }) =>
      [...history, metrics.reading].map(({ atMs, rssBytes }) => [atMs, rssBytes]),
    );
  const formatted =
    (format: string, zone = 'utc') =>
    (atMs: number) =>
      DateTime.fromMillis(atMs, { zone, locale: 'en-US' }).toFormat(format);
  const TIMES = [
    ...['yyyy-MM-dd HH:mm:ss', 'yyyy/MM/dd HH:mm', 'dd.MM.yyyy HH:mm', 'dd/MM/yyyy HH:mm:ss'].map(
      (each) => formatted(each),
    ),
    ...[
      'M/d/yy h:mm a',
      'MMM d, yyyy, h:mm:ss a',
      'dd-MMM-yyyy HH:mm',
      "EEE, d MMMM yyyy HH:mm:ss 'GMT'",
    ].map((each) => formatted(each)),
    formatted("yyyy-MM-dd'T'HH:mm:ss.SSSZZ", 'UTC-3:30'),
    (atMs) => new Date(atMs).toISOString(),
    (atMs) => `${atMs}`,
    (atMs) => `${atMs / 1000}`,
    (atMs) => `${atMs / 86_400_000 + 25_569}`,
  ];
  const SIZES = [
    ...['en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN'].map(
      (locale) => (bytes) => bytes.toLocaleString(locale),
    ),
    (bytes) => `${bytes}`,
    (bytes) => bytes.toExponential(),
    (bytes) => `${bytes / MIB} MiB`,
    (bytes) => `${bytes / MIB}Mi`.replace('.', ','),
    (bytes) => `${(bytes / 1e6).toFixed(6)} MB`,
  ];

  test('reads alike in every spelling of its separators, times and sizes', () => {
    fc.assert(
      fc.property(
        fc.array(fc.integer({ min: 160, max: 40_000 }), { minLength: 2, maxLength: 20 }),
        fc.constantFrom(',', ';', '\t', '|'),
        fc.constantFrom(...TIMES),
        fc.constantFrom(...SIZES),
        fc.constantFrom('', 'sep=;\n', 'Memory of the kubelet\n\n'),
        (quarters, delimiter, time, size, title) => {
          const points = quarters.map((each, at) => [
            START_MS + at * 95 * MINUTE_MS,
            (each * MIB) / 4,
          ]);
          const rows = [
            ['Time', 'kubelet'],
            ...points.map(([atMs, bytes]) => [time(atMs), size(bytes)]),
          ];
          const cell = (text: string) => (text.includes(delimiter) ? `"${text}"` : text);
          const text = title + rows.map((row) => row.map(cell).join(delimiter)).join('\r\n');
          expect(pointsIn(text)).toEqual([points]);
        },
      ),
      { ...seeded, numRuns: 400 },
    );
  });

  test.each([
    ['a unit in the heading', 'time,rss_mib\n2026-03-17 06:00,998\n2026-03-17 07:00,"1,024"'],
    ['a column for the clock', 'Date;Time;RSS (MiB)\n17.03.2026;07:00;1.024\n17.03.2026;06:00;998'],
    ['spaces, and no heading', '2026-03-17 06:00:00 998 MiB\n2026-03-17 07:00:00 1 GiB'],
    [
      'a column of names',
      'Series;Time;Value\nkubelet;2026-03-17T06:00Z;998Mi\nkubelet;2026-03-17T07:00Z;1Gi',
    ],
    [
      'gaps and a total',
      'Time,kubelet\n2026-03-17 05:00,\n2026-03-17 06:00,998Mi\n2026-03-17 06:30,null\n2026-03-17 07:00,1Gi\nTotal,2Gi',
    ],
    [
      'Markdown',
      '| Time | kubelet |\n|---|---|\n| 2026-03-17 06:00 | 998 MiB |\n| 2026-03-17 07:00 | 1 GiB |',
    ],
  ])('with %s', (_, text) => {
    expect(pointsIn(text)).toEqual([
      [
        [START_MS, 998 * MIB],
        [START_MS + HOUR_MS, GIB],
      ],
    ]);
  });

  test.each([
    [
      ['kubelet', 'containerd.service', 'vector'],
      [['kubelet'], ['containerd'], ['vector']],
    ],
    [
      ['oak-1', '10.0.0.7:10250'],
      [
        [undefined, 'oak-1'],
        [undefined, '10.0.0.7'],
      ],
    ],
    [
      ['oak-1 kubelet', 'kubelet - oak-2'],
      [
        ['kubelet', 'oak-1'],
        ['kubelet', 'oak-2'],
      ],
    ],
    [['{job="kube-proxy", node="oak-1"}', 'CPU'], [['kube-proxy', 'oak-1']]],
    [
      ['Kube Vip Ash', 'KUBE-VIP-ELM'],
      [
        ['kube-vip', 'ash'],
        ['kube-vip', 'elm'],
      ],
    ],
    [['process_resident_memory_bytes'], [[]]],
  ])('the legends %j say whose each series is', (legends, owners) => {
    const found = read(panel(Object.fromEntries(legends.map((legend) => [legend, () => 100]))));
    expect(found.map(({ program, nodeName }) => [program, nodeName])).toEqual(
      owners.map(([program, node]) => [program, node]),
    );
  });

  test('rows that run on into the next day settle the order of day and month', () => {
    for (const next of ['03/03/2026', '02/04/2026']) {
      const [[[from], [to]]] = pointsIn(`Time,kubelet\n02/03/2026 23:00,1Gi\n${next} 01:00,1Gi`);
      expect(to - from).toBe(2 * HOUR_MS);
    }
  });

  test.each([
    ['Time,kubelet\n2026-03-17 06:00,120\n2026-03-17 07:00,121', /too small to be bytes/],
    [
      'Time;kubelet\n2026-03-17 06:00;1,234 GiB\n2026-03-17 07:00;1,235 GiB',
      /Line 2.*thousands or decimals/,
    ],
    ['Time,kubelet\n2026-03-17 06:00,1Gi\n2026-03-37 07:00,1Gi', /Line 3 has "2026-03-37 07:00"/],
    [
      'Time,kubelet\n2026-03-17 06:00,1Gi\n2026-03-17 07:00,1Gi\n2026-03-17 08:00,lots',
      /Line 4 has "lots"/,
    ],
    ['Time,kubelet\n2026-03-17 06:00,1,5 GiB\n2026-03-17 07:00,1,6 GiB', /more cells/],
    [
      'Time,kubelet\n2026-03-17 06:00,#REF!\n2026-03-17 07:00,1Gi\n2026-03-17 08:00,1Gi',
      /Line 2 has "#REF!"/,
    ],
    ['Time,RSS\n2026-03-17 06:00,3Gi\n2026-03-17 06:00,100Mi', /both 3.0 GiB and 100 MiB/],
    ['Time,kubelet\n02/03/2026 06:00,1Gi\n02/03/2026 07:00,1Gi', /Line 2 .*day or the month/],
    ['Time,kubelet\n02/03/2026,1Gi\n03/03/2026,1Gi', /Line 2 .*day or the month/],
    ['Time,kubelet\nmorning,1Gi\nnoon,1Gi', /No row .* has a date/],
  ])('what cannot be read for certain is refused (%#)', (text, cause) => {
    expect(refusal(text)).toMatchObject({ code: 'bad-table', cause: expect.stringMatching(cause) });
  });

  test('too many rows are refused', () => {
    expect(refusal('1773727200,120Mi\n'.repeat(250_000)).cause).toMatch(/200,000 rows/);
  });
});

describe('archives', () => {
  const open = (bytes: Uint8Array) => readArchive(ungzip(bytes));
  const zip = (files) => Promise.resolve(zipSync(files, { level: 1 }));

  test.each([tarGz, zip])('give back their files (%#)', async (make) => {
    const content = fc.uint8Array({ maxLength: 2000 }).map((bytes) => Buffer.from([0, ...bytes]));
    const files = fc.dictionary(fc.stringMatching(/^[a-z]{1,8}(\/[a-zé ]{1,60}){0,3}$/), content, {
      minKeys: 1,
      maxKeys: 5,
    });
    await fc.assert(
      fc.asyncProperty(files, async (wanted) => {
        const found = await open(await make(wanted));
        expect(found.map(({ name: path, bytes }) => [path, bytes])).toEqual(Object.entries(wanted));
      }),
      { ...seeded, numRuns: 25 },
    );
  });

  test.each([tarGz, zip])('are held to their limits (%#)', async (make) => {
    const many = (count: number, content: Uint8Array) =>
      Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, content]));
    await expect(open(await make(many(MAX_ENTRIES + 1, Buffer.of())))).rejects.toThrow(/entries/);
    const inner = gzipSync(Buffer.alloc(8 * MIB), { level: 1 });
    await expect(open(await make(many(9, inner)))).rejects.toThrow(/64 MiB.*inflated/);
  });

  test.each([tarGz, zip])('one that is cut off says so (%#)', async (make) => {
    const whole = ungzip(await make({ a: Buffer.from(PS.repeat(9)) }));
    await expect(readArchive(whole.subarray(0, whole.length / 2))).rejects.toThrow(/cut off/);
  });
});

test('damage to any form gives parts or a stated cause, never a crash', () => {
  const sources = [
    PS,
    printed(CONTEXT_ROWS, 400),
    panel({ kubelet: () => 99 }),
    logged(dumped([[3, DBUS]])),
    rssLine('{node="a"}', 9) + rssLine('{node="b"}', 9),
  ];
  const edits = fc.array(
    fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(...'\n ,;."%-09e{('.split(''), '')),
    {
      maxLength: 8,
    },
  );
  fc.assert(
    fc.property(fc.constantFrom(...sources), edits, (source, changes) => {
      const text = changes.reduce(
        (left, [at, length, mark]) =>
          left
            .split('')
            .toSpliced((at * 7919) % left.length, length, mark)
            .join(''),
        source,
      );
      expect(refusal(text)?.code).not.toBe('unexpected');
    }),
    { ...seeded, numRuns: 500 },
  );
});
