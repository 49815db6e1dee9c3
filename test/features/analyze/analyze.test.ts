import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listSnapshots } from '../../../src/features/analyze/files/snapshot-files.ts';
import { BUILT_IN_CATALOGUE } from '../../../src/core/diagnosis/catalogue.ts';
import { GIB, HOUR_MS, MIB } from '../../../src/core/node/units.ts';
import { reportForTerminal } from '../../../src/features/nodes/views/report-terminal.ts';
import { reportJson } from '../../../src/core/words/report-json.ts';
import { analyzeFiles } from '../../../src/features/analyze/analyze-files.ts';
import { KUBELET, MOUNT, START_POD_SYNC, WORKER, codes } from '../../core/diagnosis/cases.ts';
import { LAST_LEAKING, encode, profileOf, recorded } from '../../core/profile/build.ts';
import { run } from '../../support/chart.ts';
import * as sample from './samples.ts';

const { CONTEXT_ROWS, DBUS, IDLE_KUBELET, PS, START_MS } = sample;
const { counted, dumped, logged, panel, printed, rssLine, tarGz } = sample;
type Files = Record<string, string | Uint8Array>;

function folderOf(files: Files) {
  const folder = mkdtempSync(join(tmpdir(), 'inputs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The JSON of `analyze` on one file or a folder of them, with its text. */
async function analyzed(input: string | Uint8Array | Files, node?: string) {
  const isOne = typeof input === 'string' || input instanceof Uint8Array;
  const path = isOne ? join(folderOf({ input }), 'input') : folderOf(input);
  const { report } = await analyzeFiles(await listSnapshots(path), BUILT_IN_CATALOGUE, node);
  return { ...reportJson(report), text: reportForTerminal(report, (_, text) => text) };
}

const heapOf = (mibByStack: [number, ...string[]][], more = {}) =>
  encode({
    ...profileOf(
      ['inuse_space'],
      mibByStack.map(([mib, ...stack]) => [stack, mib * MIB]),
    ),
    ...more,
  });
const contextHeap = (mib: number, takenAtMs = START_MS) =>
  heapOf(
    [
      [mib, 'context.withCancel', START_POD_SYNC, WORKER],
      [9, `${KUBELET}.(*Kubelet).Run`],
    ],
    { takenAtMs },
  );

describe('forms', () => {
  const inObjects = CONTEXT_ROWS.map(([flat, cum, name]) => [flat * 9000, cum * 9000, name]);
  test.each([
    ['bytes', printed(CONTEXT_ROWS, 400), expect.closeTo(302 * MIB, -6)],
    ['objects', printed(inObjects, 400 * 9000, ''), null],
  ])("a part of pprof's table by %s proves a known leak", async (_, text, bytes) => {
    const { leak, missing } = await analyzed(text);
    expect(leak).toMatchObject({ id: 'pod-sync-context', site: START_POD_SYNC, bytes });
    expect(codes(missing)).toContain('part');
  });

  test('a table without the callers only hints at it', async () => {
    const found = await analyzed(printed(CONTEXT_ROWS.slice(0, 3), 400));
    expect(found).toMatchObject({ verdict: 'suspect', suspect: { site: CONTEXT_ROWS[0][2] } });
    expect(codes(found.advice)[0]).toBe('fetch-whole');
  });

  test('contexts and pod workers that need not overlap prove nothing', async () => {
    const rows = [
      [30, 30, 'context.withCancel'],
      [0, 50, WORKER],
      [0, 40, MOUNT],
    ];
    expect((await analyzed(printed(rows, 100))).verdict).toBe('unknown');
  });

  test('only a whole table by bytes can show health', async () => {
    const rows = [
      [9, 9, 'reflect.New'],
      [8, 8, `${KUBELET}.newPod`],
      [0, 17, WORKER],
    ];
    const table = (unit: string, note = '') =>
      `Showing nodes accounting for 17${unit}, 100% of 17${unit} total\n${note}${printed(rows, 17, unit)}`;
    const verdicts = await Promise.all(
      [table('MB'), table(''), table('MB', 'Showing top 3 nodes out of 90\n')].map((text) =>
        analyzed(text),
      ),
    );
    expect(verdicts.map(({ verdict }) => verdict)).toEqual(['healthy', 'unknown', 'unknown']);
    expect(verdicts[2].text).toMatch(/a part cannot show health.*`reflect.New` \(53%\)/s);
  });

  test("a crashed kubelet's journal names the leak, and asks nothing of the dead process", async () => {
    const dump = dumped([...IDLE_KUBELET, [3000, `k8s.io/kubernetes/vendor/${DBUS}`]]);
    const found = await analyzed(gzipSync(logged(`fatal error: thread exhaustion\n${dump}`)));
    expect(found).toMatchObject({ node: 'oak-2', leak: { id: 'dbus-shutdown-manager' } });
    expect(found.text).toContain('has crashed');
    expect(found.text).not.toMatch(/capture/);
    const calm = await analyzed(logged(`panic: nil map\n${dumped(IDLE_KUBELET)}`));
    expect([calm.verdict, codes(calm.advice)]).toEqual(['unknown', ['after-crash']]);
  });

  test('a dump is found after more log than a file may hold', async () => {
    const line = logged(`I0302 04:11:50.1 811 kubelet.go:12] ${'x'.repeat(900)}\n`);
    const dump = logged(dumped([...IDLE_KUBELET, [900, DBUS]]));
    const log = Buffer.concat([Buffer.alloc(70_000 * line.length, line), Buffer.from(dump)]);
    expect((await analyzed(log)).leak?.id).toBe('dbus-shutdown-manager');
  });

  test('the first groups of a dump are suspect where pods cannot explain them', async () => {
    const site = 'github.com/prometheus/client_golang/prometheus.(*Registry).Gather';
    const found = await analyzed(counted([[240, site, 'net/http.(*conn).serve']], 900));
    expect(found).toMatchObject({ verdict: 'suspect', suspect: { site } });
    expect(found.text).toContain('only a part of a goroutine dump, 27% of it');
    const busy = await analyzed(counted([[330, `${KUBELET}/prober.(*worker).run`]], 1500));
    expect(busy.verdict).toBe('unknown');
  });

  test("an older kubelet's pods are counted by their older name", async () => {
    const site = 'github.com/google/cadvisor/container/docker.(*realFsHandler).trackUsage';
    const groups = [
      [450, `k8s.io/kubernetes/Godeps/_workspace/src/${site}`],
      [2, `${KUBELET}.(*podWorkers).managePodLoop`],
    ];
    expect(await analyzed(counted(groups))).toMatchObject({
      verdict: 'suspect',
      pods: 2,
      suspect: { site },
    });
  });

  test('`ps` clears a small kubelet, and names the runtime', async () => {
    const found = await analyzed(PS);
    expect(found).toMatchObject({
      verdict: 'healthy',
      rssBytes: 110 * MIB,
      others: [
        { component: 'runtime', name: 'containerd', verdict: 'suspect', rssBytes: 12 * GIB },
      ],
    });
    expect(found.text).toMatch(/^containerd .*; the kubelet is fine/);
  });

  test('a runtime that fills its node is not sent to `capture`, which reads kubelets', async () => {
    const { others } = await analyzed(PS.replace('37.5', '80.0'));
    expect(others[0].advice[0].text).toMatch(/if it serves one, and restart containerd now/);
  });

  test("a panel's series are judged each by its own spec", async () => {
    const csv = panel({
      kubelet: (hour) => 110 + (hour % 2),
      'containerd.service': (hour) => 280 + 200 * hour,
    });
    expect(await analyzed({ 'export.csv': csv })).toMatchObject({
      verdict: 'healthy',
      observedAt: '2026-03-17T17:00:00Z',
      others: [{ name: 'containerd', verdict: 'leak', growth: { bytesPerDay: 4800 * MIB } }],
    });
  });

  test.each([tarGz, zipSync])('an archive reads as its folder does (%#)', async (make) => {
    const stuck = [2500, 'google.golang.org/grpc/internal/transport.(*ClientStream).waitOnHeader'];
    const files = {
      'out/goroutine.txt': Buffer.from(counted([stuck, ...IDLE_KUBELET])),
      'out/heap.pb.gz': gzipSync(heapOf([[9, WORKER]])),
      '__MACOSX/out/._heap.pb.gz': Buffer.of(0, 5),
    };
    const { leak, evidence } = await analyzed(await make(files));
    expect(leak?.id).toBe('cri-stats-hang');
    expect(evidence).toEqual((await analyzed(files)).evidence);
  });

  test('`-` is standard input', async () => {
    const script = 'printf %s "$1" | "$0" dist/cli/main.js analyze - --node b --json';
    const lines = rssLine('{node="a"}', 900) + rssLine('{node="b"}', 90);
    expect(JSON.parse(await run('sh', ['-c', script, process.execPath, lines])).node).toBe('b');
  });
});

describe('whose it is', () => {
  const PROXY = 'k8s.io/kubernetes/pkg/proxy.(*EndpointSliceCache).updatePending';
  const REGISTRY = 'k8s.io/kubernetes/pkg/registry/core/pod/storage.NewStorage';
  const KUBELET_CLIENT = 'k8s.io/kubernetes/pkg/kubelet/client.MakeTransport';
  test.each([
    [
      'kube-proxy',
      'suspect',
      `kubeproxy_sync_proxy_rules_last_timestamp_seconds 9\n${rssLine('', 9000)}`,
    ],
    ['kube-proxy', 'suspect', heapOf([[2900, PROXY]])],
    ['kube-proxy', 'healthy', heapOf([[200, PROXY]])],
    [
      'kube-apiserver',
      'unknown',
      heapOf([
        [900, REGISTRY],
        [1, KUBELET_CLIENT],
      ]),
    ],
    [
      'thanos',
      'unknown',
      heapOf([[900, 'k8s.io/client-go/rest.Watch']], { binary: '/bin/thanos' }),
    ],
    ['node-exporter', 'unknown', `node_cpu_seconds_total{cpu="0"} 9\n${rssLine('', 20)}`],
    [
      'unknown',
      'unknown',
      counted([
        [900, 'net/http.(*http2serverConn).serve'],
        [1, 'main.serve'],
      ]),
    ],
  ])('%s is %s, and never "the kubelet" (%#)', async (component, verdict, input) => {
    const found = await analyzed(input);
    expect(found).toMatchObject({ component, verdict, kubeletVersion: null });
    expect(found.text).not.toMatch(/the kubelet|capture/i);
  });

  test("k3s's one process is not held to a plain kubelet's norms", async () => {
    const stacks = [
      [900, REGISTRY],
      [9, WORKER],
    ];
    expect(await analyzed(heapOf(stacks, { binary: '/usr/local/bin/k3s' }))).toMatchObject({
      verdict: 'healthy',
      text: expect.stringContaining('On k3s the kubelet shares its process'),
    });
  });

  test('a program without norms is told what dominates it', async () => {
    const { text } = await analyzed(
      heapOf([
        [900, 'reflect.New', REGISTRY],
        [100, KUBELET_CLIENT],
      ]),
    );
    expect(text).toMatch(/^kube-apiserver is not judged.*`storage.NewStorage` \(90%\)/s);
  });

  test('a program without norms that grows beside the kubelet is judged by that', async () => {
    const { text } = await analyzed(
      panel({ kubelet: () => 110, vector: (hour) => 200 + 512 * hour }),
    );
    expect(text).toMatch(/^vector is leaking memory; the kubelet is fine/);
  });

  test("containerd's dumps before and after its exec leak", async () => {
    const own = 'github.com/containerd/containerd';
    const idle = [
      [1, `${own}/cmd/containerd/command.App.func1`],
      [50, `${own}/pkg/cri/io.redirectLogs`],
    ];
    const execs = [
      120,
      `${own}/vendor/k8s.io/apiserver/pkg/util/wsstream.(*Conn).Open`,
      `${own}/pkg/cri/streaming/remotecommand.createWebSocketStreams`,
    ];
    const files = { after: dumped([...idle, execs]), before: dumped(idle) };
    expect(await analyzed(files.before)).toMatchObject({
      component: 'containerd',
      verdict: 'healthy',
    });
    const found = await analyzed(files);
    expect(found.leak?.id).toBe('containerd-websocket-exec');
    expect(found.text).toMatch(/after: containerd is leaking.*1\.6\.36.*1\.7\.21/s);
  });

  test("a bare RSS line is taken for a kubelet's, and the answer says so", async () => {
    const { component, missing } = await analyzed(rssLine('', 100));
    expect([component, codes(missing)[0]]).toEqual(['kubelet', 'assumed-kubelet']);
    expect(codes((await analyzed(rssLine('{job="kubelet"}', 100))).missing)).not.toContain(
      'assumed-kubelet',
    );
  });

  test("two programs' profiles in one folder are not taken for one", async () => {
    const found = await analyzed({ a: heapOf([[2900, PROXY]]), b: counted(IDLE_KUBELET) });
    expect(found).toMatchObject({ verdict: 'healthy', others: [{ name: 'kube-proxy' }] });
  });
});

describe('several nodes', () => {
  const lines = Object.entries({ a: 700, b: 1300, c: 100 })
    .map(([node, mib]) => rssLine(`{job="kubelet",node="${node}"}`, mib))
    .join('');

  test('the worst is judged and the others are named, unless one is picked', async () => {
    const found = await analyzed(lines);
    expect(found).toMatchObject({
      node: 'b',
      rssBytes: 1300 * MIB,
      alongside: [
        { node: 'a', verdict: 'suspect' },
        { node: 'c', verdict: 'healthy' },
      ],
    });
    expect(found.text).toContain('`c`: the kubelet, RSS 100 MiB: healthy');
    expect(await analyzed(lines, 'c')).toMatchObject({ node: 'c', rssBytes: 100 * MIB });
    await expect(analyzed(lines, 'd')).rejects.toThrow(/no.*node named `d`.*`a`, `b`, `c`/is);
  });

  test('profiles from a loop over nodes are judged apart, and can be picked by file', async () => {
    const files = Object.fromEntries(
      [300, 800, 0].map((mib, at) => [`yew-${at}.pb.gz`, contextHeap(mib, START_MS + at * 9000)]),
    );
    const found = await analyzed(files);
    expect(found).toMatchObject({ leak: { bytes: 800 * MIB }, alongside: { length: 2 } });
    expect(found.text).toMatch(/yew-1.pb.gz.*cannot be told whether .* are of one process/s);
    expect((await analyzed(files, 'yew-2')).verdict).toBe('healthy');
  });

  test('profiles hours apart are one series, but a leak in an earlier one is not lost', async () => {
    const found = await analyzed({ a: contextHeap(800), b: contextHeap(0, START_MS + HOUR_MS) });
    expect(found).toMatchObject({ verdict: 'healthy', alongside: [{ verdict: 'leak' }] });
    expect(found.text).toContain('They were taken for one');
  });

  test('kubelets that ran at the same time are not one series', async () => {
    const page = (mib: number, startHour: number, hour: number) =>
      `${rssLine('', mib)}process_start_time_seconds ${START_MS / 1000 + startHour * 3600}\ngo_memstats_last_gc_time_seconds ${START_MS / 1000 + hour * 3600}\n`;
    expect((await analyzed({ a: page(900, 0, 5), b: page(100, 1, 6) })).rssBytes).toBe(900 * MIB);
    expect((await analyzed({ a: page(900, 0, 5), b: page(100, 5.5, 6) })).rssBytes).toBe(100 * MIB);
  });

  test("a node's profile does not join another node's metrics", async () => {
    const files = { rss: lines, 'c.heap': recorded(`${LAST_LEAKING}/heap.pb.gz`) };
    expect(await analyzed(files)).toMatchObject({
      node: 'c',
      verdict: 'leak',
      rssBytes: 100 * MIB,
    });
  });
});

describe("a node's own figures", () => {
  const summary = (mibByGroup: Record<string, number>, availableMib: number) =>
    JSON.stringify({
      node: {
        nodeName: 'oak-1',
        systemContainers: Object.entries(mibByGroup).map(([name, mib]) => ({
          name,
          memory: { workingSetBytes: mib * MIB },
        })),
        memory: {
          availableBytes: availableMib * MIB,
          workingSetBytes: Object.values(mibByGroup).reduce(
            (sum, mib) => sum + mib * MIB,
            300 * MIB,
          ),
        },
      },
      pods: [
        {
          podRef: { namespace: 'apps', name: 'web' },
          memory: { workingSetBytes: mibByGroup.pods * MIB },
        },
      ],
    });

  test('a day of summaries shows a runtime that leaks beside a healthy kubelet', async () => {
    const files = [0, 3, 6, 9, 12, 15, 18, 21].flatMap((hour) => {
      const folder = `20260317T${`${hour}`.padStart(2, '0')}0000Z`;
      const runtime = 250 + 150 * hour;
      return [
        [`${folder}/metrics.txt`, rssLine('', 110)],
        [`${folder}/summary.json`, summary({ kubelet: 110, runtime, pods: 900 }, 7000 - runtime)],
      ];
    });
    expect(await analyzed(Object.fromEntries(files))).toMatchObject({
      verdict: 'healthy',
      others: [{ component: 'runtime', verdict: 'leak' }],
    });
  });

  test("a paste in a later folder neither ends the kubelet's series nor is lost", async () => {
    const found = await analyzed({
      '20260317T060000Z/metrics.txt': rssLine('{node="oak-1"}', 110),
      '20260317T070000Z/dmesg.txt':
        'oak-1: Out of memory: Killed process 7 (web) anon-rss:9000kB, file-rss:0kB',
    });
    expect(found).toMatchObject({ rssBytes: 110 * MIB, status: 'trouble' });
  });

  test('a kubelet that fills its node is critical, and is not told to wait', async () => {
    const { severity, advice } = await analyzed({
      'metrics.txt': rssLine('', 230_000),
      'summary.json': summary({ kubelet: 230_000, pods: 20_000 }, 400),
      'node.json': JSON.stringify({
        kind: 'Node',
        metadata: { name: 'oak-1' },
        status: { conditions: [{ type: 'MemoryPressure', status: 'True' }] },
      }),
    });
    expect(severity).toBe('critical');
    expect(codes(advice)).not.toContain('watch');
  });
});
