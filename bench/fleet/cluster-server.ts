// The other process: an API server and its kubelets, which only hand out prepared bytes.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { loadConfigz } from '../../src/demo/cluster/recording.ts';
import { restampProfile } from '../../src/demo/cluster/restamp-profile.ts';
import { RECORDING, SUMMARY, metricsPages } from './recorded-bodies.ts';

const LATENCY_MS = 20;

const { folder, size, processStartMs } = JSON.parse(process.argv[2]!);
const zipJson = (value: unknown) => gzipSync(JSON.stringify(value));
const pages = metricsPages(processStartMs).map((page) => gzipSync(page));
const fixed = new Map([
  ['stats/summary', zipJson(SUMMARY)],
  ['configz', zipJson(loadConfigz())],
  ['pods', zipJson({ items: [] })],
]);
const profiles = new Map([
  ['debug/pprof/heap', restampProfile(RECORDING.heap, Date.now())],
  ['debug/pprof/goroutine', restampProfile(RECORDING.goroutine, Date.now())],
]);
const node = JSON.parse(JSON.stringify(RECORDING.node));
const lists = new Map<string, Buffer>();
let [first, round] = [0, 0];

function nodeAt(index: number) {
  const metadata = { ...node.metadata, name: `node-${index}`, uid: `uid-${index}` };
  return { ...node, metadata };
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

function gzipped({ pathname, searchParams }: URL) {
  if (pathname === '/api/v1/nodes') return list(searchParams);
  const [, index, part] = /^\/api\/v1\/nodes\/node-(\d+)(?:\/proxy\/(.*))?$/.exec(pathname) ?? [];
  if (index === undefined) return undefined;
  if (part === undefined) return zipJson(nodeAt(Number(index)));
  return part === 'metrics' ? pages[(Number(index) + round) % pages.length] : fixed.get(part);
}

const tls = {
  key: readFileSync(join(folder, 'key.pem')),
  cert: readFileSync(join(folder, 'cert.pem')),
};
const server = createServer({ ...tls, keepAliveTimeout: 90_000 }, (request, response) => {
  const url = new URL(request.url!, 'https://localhost');
  const body = gzipped(url);
  const profile = profiles.get(url.pathname.split('/proxy/')[1] ?? '');
  setTimeout(() => {
    if (body) response.writeHead(200, { 'content-encoding': 'gzip' }).end(body);
    else response.writeHead(profile ? 200 : 404).end(profile);
  }, LATENCY_MS);
});
server.listen(0, '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));

process.on('message', (replaced: number) => {
  round++;
  first += replaced;
  if (replaced > 0) lists.clear();
  process.send!(round);
});
process.on('disconnect', () => process.exit());
