import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { GIB, KIB, MIB } from '../../../src/core/node/units.ts';
import { readHostMemory } from '../../../src/features/analyze/readers/paste.ts';
import { problemFrom } from '../../core/profile/build.ts';
import { counted, judged, logged, panel, read, rssLine } from './samples.ts';

const fixture = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');
const input = (name: string) => fixture(`inputs/${name}`);
const causeOf = (text: string) => problemFrom(() => read(text))?.cause;

/** Model-labelled: what the answer must say, and its fields. */
const ANSWERS = {
  'kubectl-top-and-free.txt': [
    /^oak: no shortage[^]*218.4 GiB of 251.4 GiB available.*counts cache/,
    { cause: null, nodeProblems: [] },
  ],
  'oom-event-and-free.txt': [
    /^Process node was OOM-killed at its own limit[^]*6.0 GiB of 7.3 GiB available/,
    { status: 'watch' },
  ],
  'oom-dump.txt': [
    /`bird6` was OOM-killed at 870 MiB: its container or unit reached its own limit/,
    { cause: { kind: 'pod', name: 'bird6' } },
  ],
  'oom-killed-kubelet.txt': [
    /`kubelet` was OOM-killed at 9.1 GiB: the node ran out(?![^]*restart the kubelet)/,
    { status: 'trouble', cause: { kind: 'kubelet' } },
  ],
  'meminfo.txt': [
    /^node-1: the kernel holds 2.1 GiB[^]*of 3.8 GiB[^]*slabtop/,
    { cause: { kind: 'kernel' } },
  ],
  'slabtop.txt': [/^The kernel's ebitmap_node holds 44/, { cause: { name: 'ebitmap_node' } }],
  'systemd-cgtop.txt': [
    /^containerd .*; the kubelet is fine[^]*whole cgroup[^]*13.6 GiB/,
    { cause: { kind: 'runtime' }, rssBytes: 110 * MIB },
  ],
  'describe-node.txt': [
    /^node-1: [^]*under memory pressure[^]*request only 114 MiB of the node's 7.2 GiB/,
    { status: 'trouble', cause: null },
  ],
  'eviction-log.txt': [
    /^worker-2: .*short of memory.*evicted[^]*`kube-system\/calico-kube-controllers-/,
    { status: 'trouble', cause: null },
  ],
  'one-pid-three-times.txt': [/^k3s uses 507 MiB/, { component: 'k3s', verdict: 'unknown' }],
  'huge-k3s.txt': [/^k3s-server [^]*85% of the machine/, { verdict: 'suspect' }],
  'agent-columns.csv': [
    /^ash: kube-vip (is|may be) leaking(?![^]*kubelet)/,
    {
      alongside: ['elm', 'oak'].map((node) => ({
        node,
        component: 'kube-vip',
        growth: { of: 'rss' },
      })),
    },
  ],
  'containerd-in-bursts.txt': [/^containerd (is|may be) leaking/, { component: 'containerd' }],
} as const;

describe('what people paste', () => {
  test.each(Object.entries(ANSWERS))('%s gets its answer', async (name, [words, fields]) => {
    const answer = await judged(input(name));
    expect(answer.text).toMatch(words);
    expect(answer).toMatchObject(fields);
  });

  test.each([
    ['a code fence', (text) => `It looks like this:\n\`\`\`console\n${text}\`\`\`\nAny idea?`],
    ['a quotation', (text) => text.replaceAll(/^/gm, '> ')],
    ['tabs for spaces', (text) => text.replaceAll(/ {2,}/g, '\t')],
    ['no-break spaces', (text) => text.replaceAll(' ', '\u00a0')],
    ['another command after it', (text) => `${text}$ uptime\n 10:02:11 up 9 days, 1 user\n`],
  ])('%s changes no answer', async (_, change) => {
    const names = Object.keys(ANSWERS).filter((name) => !/columns|bursts/.test(name));
    for (const text of names.map(input)) {
      expect((await judged(change(text))).text).toBe((await judged(text)).text);
    }
  });

  test("a logger's prefix names the node, and changes nothing else", async () => {
    for (const text of ['oom-dump.txt', 'slabtop.txt', 'huge-k3s.txt'].map(input)) {
      const { cause } = await judged(text);
      expect(await judged(logged(text))).toMatchObject({ node: 'oak-2', cause });
    }
  });

  test('several commands tell more together, in one paste or in a file each', async () => {
    const [meminfo, slab] = [input('meminfo.txt'), '9 9 99% 4.00K 9 8 2000000K kmalloc-4k\n'];
    for (const both of [meminfo + slab, { meminfo, slab }]) {
      expect((await judged(both)).cause).toMatchObject({ kind: 'kernel', name: 'kmalloc-4k' });
    }
  });

  test('kills and evictions are found in a long log, as text or as JSON', async () => {
    const log = logged('I0302 04:11:50.1 811 kubelet.go:12] "SyncLoop (PLEG)"\n').repeat(5000);
    const lines = (log + input('eviction-log.txt') + log).split('\n');
    const json = lines.map((MESSAGE) => JSON.stringify({ MESSAGE }));
    for (const text of [lines, json].map((each) => each.join('\n'))) {
      expect((await judged(text)).text).toContain('calico-kube-controllers');
    }
  });

  test('damage gives parts or a stated cause, never a crash', () => {
    const captured = readdirSync(new URL('captured', import.meta.url));
    const sources = [
      ...Object.keys(ANSWERS).map(input),
      ...captured.map((name) => fixture(`captured/${name}`)),
    ];
    const edit = fc.tuple(fc.nat(), fc.nat(40), fc.constantFrom(...'\n :.%-09{}"'.split(''), ''));
    fc.assert(
      fc.property(
        fc.constantFrom(...sources),
        fc.array(edit, { maxLength: 6 }),
        (source, edits) => {
          const text = edits.reduce((left, [seed, length, mark]) => {
            const at = (seed * 7919) % (left.length + 1);
            return left.slice(0, at) + mark + left.slice(at + length);
          }, source);
          expect(problemFrom(() => read(text))?.code).not.toBe('unexpected');
        },
      ),
      { seed: 26, numRuns: 300 },
    );
  });
});

describe('figures', () => {
  test("`top`'s figures of a large machine are read though it cuts them short", async () => {
    const top = (available: string) =>
      `KiB Mem : 13181468+total, 1204512 free, 12861016+used, 2000000 buff/cache
       KiB Swap: 0 total, 0 free, 0 used. ${available}avail Mem`;
    expect(readHostMemory(top('12200000+'))).toEqual({
      totalBytes: 131_814_680 * KIB,
      availableBytes: 122e6 * KIB,
    });
    expect((await judged(top('1500000 '))).text).toMatch(/^The node is 99% full/);
  });

  test("those of a terabyte's machine lack two digits, and are refused", () => {
    const top = `KiB Mem : 10566221+total, 20104512 free, 99651760+used, 40000000 buff/cache
      KiB Swap: 0 total, 0 free, 0 used. 50000000 avail Mem`;
    expect(() => read(top)).toThrow('cut short');
  });

  test.each(['ssh free-pool-1 free -m', 'grep -i free /proc/meminfo; free -m'])(
    'the unit of `%s` is that of its flag',
    (command) => {
      expect(readHostMemory(`$ ${command}\nMem: 1987 901 130 2 955 910`).totalBytes).toBe(
        1987 * MIB,
      );
    },
  );

  test("a described quantity's `M` is a million, and its `m` a thousandth", async () => {
    const pod = 'Name: web\nNamespace: shop\nReason: OOMKilled\nLimits:\nmemory: 500M\n';
    expect(read(pod)[0].facts.incidents).toMatchObject([{ limitBytes: 500e6 }]);
    const node =
      'Name: oak\nMemoryPressure True Mon\nCapacity:\nmemory: 8Gi\nmemory 1288490188800m (15%) 0 (0%)\n';
    expect((await judged(node)).text).toContain('request only 1.2 GiB');
  });

  test('a target with an RSS of 0 does not spoil a page of metrics', async () => {
    const page = rssLine('{job="kubelet"}', 9000) + rssLine('{job="sandboxed"}', 0);
    expect(await judged(page)).toMatchObject({ verdict: 'suspect', rssBytes: 9000 * MIB });
  });
});

describe('who is blamed', () => {
  const FULL = 'MemTotal: 16000000 kB\nMemAvailable: 400000 kB\n';

  test('a unit is named, and pods count together', () => {
    const text = `${FULL}COUNT RSSANON UNIT COMMAND
      1 9000000 log-shipper.service shipper
      48 310200 kubepods.slice -
      11 45120 containerd.service containerd-shim
      1 31000 containerd.service containerd
      1 400 - sh`;
    expect(readHostMemory(text)).toEqual({
      totalBytes: 16e6 * KIB,
      availableBytes: 4e5 * KIB,
      holders: [
        { kind: 'host', name: 'log-shipper.service', bytes: 9e6 * KIB },
        { kind: 'workloads', name: null, bytes: 310_200 * KIB },
        { kind: 'runtime', name: 'containerd-shim', bytes: 45_120 * KIB },
        { kind: 'runtime', name: 'containerd', bytes: 31_000 * KIB },
        { kind: 'host', name: 'sh', bytes: 400 * KIB },
      ],
    });
  });

  test('a process without its unit is not said to be outside the pods, and is no news on a node with room', async () => {
    const ps = 'PID RSS COMMAND\n7 8000000 java\n8 100000 kubelet\n';
    expect((await judged(FULL + ps)).cause).toMatchObject({ kind: 'unaccounted', name: 'java' });
    expect(await judged(FULL.replace('400000', '7000000') + ps)).toMatchObject({ status: 'ok' });
  });

  test("the kernel's victim is not blamed for what another process holds", async () => {
    const report = `4000000 pages RAM
      [ 70] 0 70 3500000 3400000 900 0 -999 shipper
      [ 71] 0 71 90000 50000 900 0 1000 web
      Out of memory: Killed process 71 (web) total-vm:360000kB, anon-rss:200000kB, file-rss:0kB`;
    expect((await judged(report)).text).toMatch(/^shipper filled the node, and web was OOM-killed/);
  });

  test("the limit of all pods together is the node's", async () => {
    const report = input('oom-dump.txt').replace(/oom_memcg=[^,]*/, 'oom_memcg=/kubepods.slice');
    expect((await judged(report)).text).toContain('the node ran out');
  });

  test('an eviction for the disk is no shortage of memory', async () => {
    const { nodeProblems } = await judged(
      input('eviction-log.txt').replaceAll('memory', 'ephemeral-storage'),
    );
    expect(nodeProblems.map(({ code }) => code)).toEqual(['pods-evicted']);
  });

  test("the slab of files is cache, and a unit's size orders no restart", async () => {
    const slab = input('slabtop.txt').replace('ebitmap_node', 'xfs_inode');
    expect((await judged(slab)).text).not.toContain('reboot');
    const unit = await judged('● kubelet.service - kubelet\n     Memory: 9.5G (peak: 9.9G)');
    expect([unit.verdict, unit.advice.map(({ code }) => code)]).toEqual([
      'suspect',
      ['fetch-processes'],
    ]);
  });

  test('threads count once, and a sum of processes is called one', async () => {
    const rows = (...kibs: number[]) =>
      `PID RSS COMMAND\n${kibs.map((kib, at) => `${at + 1} ${kib} java\n`).join('')}`;
    expect((await judged(rows(900_000, 900_000, 900_000))).rssBytes).toBe(900_000 * KIB);
    expect(await judged(rows(900_000, 100_000))).toMatchObject({
      rssBytes: 1e6 * KIB,
      missing: [{ code: 'summed' }],
    });
  });

  test('of nodes without names, the last does not hide the fullest', async () => {
    const { nodeMemory } = await judged(`${FULL}MemTotal: 8000000 kB\nMemAvailable: 7000000 kB\n`);
    expect(nodeMemory).toMatchObject({ capacityBytes: 16e6 * KIB, availableBytes: 4e5 * KIB });
  });

  test('growth that names no program is not laid on the kubelet', async () => {
    const { text, cause } = await judged(panel({ 'zork-1': (hour) => 200 + 400 * hour }));
    expect(text).toMatch(
      /^zork-1: the nameless process is leaking[^]*Nothing in the input says which/,
    );
    expect(cause.kind).toBe('unaccounted');
  });

  test.each([
    ['leak', (hour) => 50 + 40 * hour],
    ['healthy', (hour) => 5000 + (hour % 2)],
  ])('any program in a loop of `date; ps` can be %s', async (verdict, mibAt) => {
    const hours = Array.from(
      { length: 12 },
      (_, hour) =>
        `Tue Mar 17 ${10 + hour}:00:00 UTC 2026\nPID RSS COMMAND\n7 ${mibAt(hour) * KIB} zork\n`,
    );
    expect(await judged(hours.join(''))).toMatchObject({ component: 'zork', verdict });
  });

  test("a namespace's growth is no leak", async () => {
    expect(
      (await judged(panel({ '{namespace="shop"}': (hour) => 200 + 400 * hour }))).verdict,
    ).toBe('unknown');
  });

  test("another program's goroutines are judged", async () => {
    const site = 'github.com/coredns/coredns/plugin/forward.(*Forward).ServeDNS';
    expect(await judged(counted([[40_000, site]]))).toMatchObject({
      component: 'coredns',
      verdict: 'suspect',
      suspect: { site },
    });
  });
});

describe('what is not understood', () => {
  test.each([
    ['Mem: 1987 901 130 2 955 910', /`free` with a total of 1987, in a unit that cannot be told/],
    ['$ free -g\nMem: 3 1 0 0 1 1', /too coarse/],
    [
      'UID PID PPID C STIME TTY TIME CMD\nroot 1 0 0 06:39 ? 00:00:00 init',
      /no row that has an RSS/,
    ],
    ['● kubelet.service - kubelet\n Loaded: loaded (/lib/kubelet.service)', /no unit's memory/],
    [
      logged('I0302 04:11:50.1 811 kubelet.go:12] "SyncLoop"\n'),
      /a log .* no goroutine dump, OOM kill or eviction/,
    ],
    ['{ "availableBytes": 9, "workingSetBytes": 9 }', /no whole entry that says whose/],
    ['02/03/2026 10:00:00\nPID RSS COMMAND\n7 9000 kubelet', /the day or the month/],
  ])('%j is told why', (text, cause) => {
    expect(causeOf(text)).toMatch(cause);
  });

  test('the command settles the unit of `free`', () => {
    const totalOf = (flag: string) =>
      readHostMemory(`$ free ${flag}\nMem: 1987 901 130 2 955 910`).totalBytes;
    expect(['-m', '-g', '--mega'].map(totalOf)).toEqual([1987 * MIB, 1987 * GIB, 1987e6]);
  });
});
