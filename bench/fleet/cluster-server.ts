// The other process: an API server and its kubelets, which only hand out prepared bytes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { loadConfigz } from '../../src/demo/cluster/recording.ts';
import { restampProfile } from '../../src/demo/cluster/restamp-profile.ts';
import { LEAK, RECORDING, SUMMARY, metricsPages, startedAt } from './recorded-bodies.ts';

/** What happens between two sweeps. The last two count nodes from `node-0` on, and stay as set. */
export interface Change {
  readonly replaced?: number;
  readonly leaking?: number;
  readonly pressed?: number;
}

const LATENCY_MS = 20;

const { folder, size, processStartMs, isBare } = JSON.parse(process.argv[2]!);
const zipJson = (value: unknown) => gzipSync(JSON.stringify(value));
// Every node is served the same bytes, which therefore name none.
const LEFT_OUT = isBare ? /^(kubelet_node_name|#|\w+_bucket).*\n/gm : /^kubelet_node_name.*\n/m;
const zipPage = (page: string) => gzipSync(page.replace(LEFT_OUT, ''));
const pages = metricsPages(processStartMs).map(zipPage);
const fixed = new Map([
  ['stats/summary', zipJson({ ...SUMMARY, node: { ...SUMMARY.node, nodeName: undefined } })],
  ['configz', zipJson(loadConfigz())],
  ['pods', zipJson({ items: [] })],
]);
const leakingPage = zipPage(startedAt(LEAK.metrics, processStartMs));
const [healthyProfiles, leakingProfiles] = [RECORDING, LEAK].map(
  ({ heap, goroutine }) =>
    new Map([
      ['debug/pprof/heap', restampProfile(heap, Date.now())],
      ['debug/pprof/goroutine', restampProfile(goroutine, Date.now())],
    ]),
);
const node = JSON.parse(JSON.stringify(RECORDING.node));
const lists = new Map<string, Buffer>();
let [first, round, leaking, pressed] = [0, 0, 0, 0];

function nodeAt(index: number) {
  const metadata = { ...node.metadata, name: `node-${index}`, uid: `uid-${index}` };
  if (index >= pressed) return { ...node, metadata };
  const conditions = structuredClone(RECORDING.node.status!.conditions!);
  conditions.find(({ type }) => type === 'MemoryPressure')!.status = 'True';
  return { ...node, metadata, status: { ...node.status, conditions } };
}

function list(query: URLSearchParams) {
  const from = Number(query.get('continue') ?? first);
  const to = Math.min(from + Number(query.get('limit') ?? size), first + size);
  const key = `${from}-${to}`;
  if (!lists.has(key)) {
    const items = Array.from({ length: to - from }, (_, offset) => nodeAt(from + offset));
    lists.set(key, zipJson({ items, metadata: to < first + size ? { continue: `${to}` } : {} }));
  }
  return lists.get(key);
}

/** A profile is a gzip file, and all else is gzipped for the journey. */
function answerTo({ pathname, searchParams }: URL): { body?: Buffer; profile?: Buffer } {
  if (pathname === '/api/v1/nodes') return { body: list(searchParams) };
  const [, index, part] = /^\/api\/v1\/nodes\/node-(\d+)(?:\/proxy\/(.*))?$/.exec(pathname) ?? [];
  if (index === undefined) return {};
  if (part === undefined) return { body: zipJson(nodeAt(Number(index))) };
  const isLeaking = Number(index) < leaking;
  if (part === 'metrics') {
    return { body: isLeaking ? leakingPage : pages[(Number(index) + round) % pages.length] };
  }
  const profiles = isLeaking ? leakingProfiles : healthyProfiles;
  return { body: fixed.get(part), profile: profiles.get(part) };
}

const tls = {
  key: readFileSync(join(folder, 'key.pem')),
  cert: readFileSync(join(folder, 'cert.pem')),
};
const server = createServer({ ...tls, keepAliveTimeout: 90_000 }, (request, response) => {
  const { body, profile } = answerTo(new URL(request.url!, 'https://localhost'));
  setTimeout(() => {
    if (body) response.writeHead(200, { 'content-encoding': 'gzip' }).end(body);
    else response.writeHead(profile ? 200 : 404).end(profile);
  }, LATENCY_MS);
});
server.listen(0, '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));

process.on('message', (change: Change) => {
  round++;
  first += change.replaced ?? 0;
  leaking = change.leaking ?? leaking;
  pressed = change.pressed ?? pressed;
  if (change.replaced || change.pressed) lists.clear();
  process.send!(round);
});
process.on('disconnect', () => process.exit());
