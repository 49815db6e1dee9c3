import { describe, expect, test } from 'vitest';
import { HOUR_MS, KIB, MIB } from '../../../src/core/node/units.ts';
import { WORKER } from '../../core/diagnosis/cases.ts';
import { problemFrom } from '../../core/profile/build.ts';
import { IDLE_KUBELET, dumped, judged, logged, panel, printed, read, rssLine } from './samples.ts';

// Inputs that could be taken for another node's, another program's or another unit's.

const owners = (text: string) => read(text).map(({ program, nodeName }) => [program, nodeName]);
const causeOf = (text: string) => problemFrom(() => read(text))?.cause;
const psRow = (mib: number, pid = 811) =>
  `root ${pid} 2.2 0.1 9000000 ${mib * KIB} ? Ssl Feb11 388:40 /usr/bin/kubelet\n`;
const topRow = (mib: number, name = 'kubelet', pid = 811) =>
  `${pid} root 20 0 9000000 ${mib * KIB} 6000 S 3.0 0.1 88:01.12 ${name}\n`;
const topAt = (clock: string, mib: number) => `top - ${clock} up 9 days\n${topRow(mib)}`;

describe('several nodes in one paste', () => {
  test.each([
    (node, mib) => `=== ${node} ===\n${psRow(mib)}`,
    (node, mib) => `me@laptop:~$ ssh -i key -t core@${node} ps aux\n${psRow(mib)}`,
    (node, mib) => `$ ssh ${node}\n$ ps aux\n${psRow(mib)}`,
    (node, mib) => `${node} | CHANGED | rc=0 >>\n${psRow(mib)}`,
    (node, mib) => `${node}: ${psRow(mib)}`,
    (node, mib) => `${node}: VmRSS:\t${mib * KIB} kB\n`,
    (node, mib) => `--- ${node} ---\n${rssLine('', mib)}`,
  ])('are named and kept apart (%#)', async (on) => {
    expect(await judged(on('oak-1', 3000) + on('oak-2', 100))).toMatchObject({
      node: 'oak-1',
      rssBytes: 3000 * MIB,
      alongside: [{ node: 'oak-2', verdict: 'healthy' }],
    });
  });

  const DATE = 'Tue Mar 17 06:00:00 UTC 2026\n';
  test.each([
    psRow(3000) + psRow(100),
    `me@laptop:~$ for n in $ALL; do ssh $n ps aux; done\n${psRow(3000)}${psRow(100)}`,
    DATE + psRow(3000) + psRow(100),
    DATE + rssLine('', 3000) + rssLine('', 100),
    topAt('06:00:00', 3000) + topAt('06:00:04', 100),
  ])('without names, the last does not hide the worst (%#)', async (text) => {
    expect(await judged(text)).toMatchObject({ node: null, rssBytes: 3000 * MIB });
  });

  test('titles and commands with a colon are no nodes', () => {
    const text = '=== before ===\nCMD RSS\nkubelet 90000\nsshd: root@pts/0 5000\n';
    expect(owners(text)).toEqual([['kubelet', undefined]]);
  });

  test('a folder for each node is no series, and one for each day is', async () => {
    const files = (a: string, b: string) => ({
      [`${a}/20260317T060000Z/metrics`]: rssLine('', 3000),
      [`${b}/20260317T061000Z/metrics`]: rssLine('', 100),
    });
    expect(await judged(files('oak', 'elm'))).toMatchObject({ node: 'oak', verdict: 'suspect' });
    expect(await judged(files('before', 'after'))).toMatchObject({ rssBytes: 100 * MIB });
  });
});

describe('repeated readings', () => {
  const hours = Array.from({ length: 10 }, (_, at) => ({
    clock: `${(20 + at) % 24}:00:00`.padStart(8, '0'),
    day: at < 4 ? 'Tue Mar 17' : 'Wed Mar 18',
    mib: 120 + 100 * at,
  }));
  const PIDSTAT = '19:00:00 UID PID minflt/s majflt/s VSZ RSS %MEM Command\n';
  test.each([
    ['`top -b`', '', ({ clock, mib }) => topAt(clock, mib)],
    ['`pidstat`', PIDSTAT, ({ clock, mib }) => `${clock} 0 811 1 0 9 ${mib * KIB} 0.1 kubelet\n`],
    ['`date; curl`', '', ({ day, clock, mib }) => `${day} ${clock} UTC 2026\n${rssLine('', mib)}`],
    ['`date` on each line', '', ({ day, clock, mib }) => `${day} ${clock} UTC 2026 ${mib}M\n`],
    ['a table of clocks', 'time rss_mib\n', ({ clock, mib }) => `${clock} ${mib}\n`],
  ])('%s shows growth across midnight', async (_, heading, line) => {
    expect(await judged(heading + hours.map(line).join(''))).toMatchObject({
      verdict: 'leak',
      growth: { bytesPerDay: 2400 * MIB },
      text: expect.not.stringContaining('1970'),
    });
  });

  test('a table of clocks may have the newest first', () => {
    const [{ history, metrics, notes }] = read('Time,kubelet\n00:30,2Gi\n23:30,1Gi');
    expect(metrics.reading.atMs - history[0].atMs).toBe(HOUR_MS);
    expect([history[0].rssBytes, notes]).toEqual([1024 * MIB, [{ kind: 'no-dates' }]]);
  });
});

describe('names of processes', () => {
  test.each([
    [topRow(900, '/usr/local/bin/kubel+'), 'kubelet'],
    ['PID USER RSS COMMAND\n811 root 3.8g {kubelet} /usr/bin/kubelet', 'kubelet'],
    ['$ ps -eo pid,rss,comm | grep kubelet\n811 900000 kubelet', 'kubelet'],
    ['# grep VmRSS /proc/$(pidof containerd)/status\nVmRSS: 900000 kB', 'containerd'],
  ])('%j is of %s', (text, program) => {
    expect(owners(text)).toEqual([[program, undefined]]);
  });

  test('the largest `containe+` is judged as containerd, with a warning', async () => {
    const cut = topRow(12, 'containe+', 1) + topRow(30_000, 'containe+', 2);
    const { others, text } = await judged(cut + topRow(100));
    expect(others).toMatchObject([{ verdict: 'suspect', rssBytes: 30_000 * MIB }]);
    expect(text).toContain('may be a shim');
  });

  test('bare numbers without a heading or a command are refused', () => {
    expect(causeOf('811 900000 kubelet')).toMatch(/which number is RSS/);
  });
});

describe('series of a table', () => {
  const of = (...legends: string[]) =>
    panel(Object.fromEntries(legends.map((legend) => [legend, () => 100])));

  test.each([
    ['container_memory_rss{id="/",job="kubelet"}', 'root cgroup'],
    ['container_memory_rss{job="kubelet",namespace="shop",pod="web"}', 'web'],
    ['{namespace="shop"}', 'namespace shop'],
    ['{job="kubernetes-pods",app_kubernetes_io_name="loki"}', 'loki'],
    ['{job="kubelet",namespace="kube-system"}', 'kubelet'],
    ['fluent-bit', 'fluent-bit'],
    ['web-7d9f8b6c5d-x2k4q', 'web'],
  ])('%s is of %s', (legend, program) => {
    expect(owners(of(legend))).toEqual([[program, undefined]]);
  });

  test('nodes may be numbered, or named like a measure or a program', () => {
    const nodes = ['oak-1', 'etcd-1', 'k8s_cpu_01', 'web.cache.example.com'];
    expect(owners(of(...nodes, 'cpu_usage'))).toEqual(nodes.map((node) => [undefined, node]));
    expect(owners('time,node,rss\n2026-03-17 06:00,7,1Gi\n2026-03-17 06:01,8,2Gi')).toEqual([
      [undefined, '7'],
      [undefined, '8'],
    ]);
  });

  test("the heap beside RSS is left out, and a node's memory and kibibytes are refused", () => {
    expect(owners(of('kubelet RSS', 'kubelet heap'))).toEqual([['kubelet', undefined]]);
    expect(causeOf(of('node_memory_MemAvailable_bytes'))).toMatch(/measures something else/);
    expect(causeOf('time,rss\n2026-03-17 06:00,3000000\n2026-03-17 07:00,9900000')).toMatch(
      /no unit/,
    );
  });

  test("a copy of Prometheus's table has its values below their series", () => {
    expect(owners(rssLine('{job="kubelet", node="a"}', 90).replace('} ', '}\n'))).toEqual([
      ['kubelet', 'a'],
    ]);
  });
});

describe("pprof's tables", () => {
  const table = (mib: number, binary = 'kubelet') =>
    `File: ${binary}\nType: inuse_space\nShowing nodes accounting for ${mib}MB, 100% of ${mib}MB total\n` +
    printed(
      [
        [mib, mib, 'reflect.New'],
        [0, mib, WORKER],
      ],
      mib,
    );

  test('each `File:` is a process of its own', async () => {
    expect(owners(table(30) + table(30, 'containerd')).map(([program]) => program)).toEqual([
      'kubelet',
      'containerd',
    ]);
    const on = (node: string, mib: number) =>
      `root@${node}:~# go tool pprof -top heap\n${table(mib)}`;
    expect(await judged(on('a', 3000) + on('b', 30))).toMatchObject({
      node: 'a',
      verdict: 'suspect',
    });
    expect(read(table(3000) + table(30))).toHaveLength(2);
  });

  test('the command tells a difference, and allocations', async () => {
    expect((await judged(`$ go tool pprof -top -base a b\n${table(30)}`)).verdict).toBe('unknown');
    const rows = printed([[9000, 9000, 'reflect.New']], 9000);
    expect(causeOf(`$ go tool pprof -alloc_space -top heap\n${rows}`)).toMatch(/ever allocated/);
  });
});

describe('a crash', () => {
  const crash = `panic: oops\n${dumped(IDLE_KUBELET)}`;
  const entry = (MESSAGE: string) => JSON.stringify({ MESSAGE, SYSLOG_IDENTIFIER: 'kubelet' });
  test.each([
    ['behind an address', logged(crash, '10.0.0.2: ')],
    ["behind a pod's name", logged(crash, '[pod/oak/kubelet] ')],
    ['after lines of JSON', `{"msg":"SyncLoop"}\n${crash}`],
    ['in `journalctl -o json`', crash.split('\n').map(entry).join('\n')],
  ])('is found %s', (_, log) => {
    expect(read(log)).toMatchObject([{ notes: [{ kind: 'crashed', reason: 'panic: oops' }] }]);
  });
});
