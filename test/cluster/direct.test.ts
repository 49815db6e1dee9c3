import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { checkAccess } from '../../src/adapters/kube/check-access.ts';
import { certainWarning } from '../../src/adapters/kube/restart-warnings.ts';
import { openClusters } from '../../src/app.ts';
import { loadConfig } from '../../src/config/config.ts';
import { listenOnLoopback, sendJson } from '../../src/demo/server/loopback.ts';
import { toNodeInfo } from '../../src/model/node.ts';
import { freePort } from '../support/free-port.ts';
import { loopbackCertificate } from '../support/loopback-certificate.ts';

const folder = mkdtempSync(join(tmpdir(), 'direct-'));
const { certFile, keyFile } = loopbackCertificate(folder);

const RIGHTS = {
  'Bearer reader': ['nodes/metrics', 'nodes/stats', 'nodes/configz'],
  'Bearer narrow': ['nodes/metrics'],
  'Bearer restarter': ['nodes/metrics', 'pods/'],
  'Bearer proxier': ['nodes/proxy'],
};
const api = await listenOnLoopback(async (request, response) => {
  const { resource, subresource = '' } = (await json(request)).spec.resourceAttributes;
  const allowed = RIGHTS[request.headers.authorization]?.includes(`${resource}/${subresource}`);
  sendJson(response, allowed === undefined ? 401 : 201, { status: { allowed } });
});

const asked: string[] = [];
const kubelet = createServer(
  { cert: readFileSync(certFile), key: readFileSync(keyFile) },
  ({ url, headers }, response) => {
    asked.push(`${headers.authorization} ${url}`);
    if (url === '/metrics') response.end('process_resident_memory_bytes 1e+08\n');
    else response.writeHead(403).end('Forbidden (user=reader)');
  },
);
await once(kubelet.listen(0, '127.0.0.1'), 'listening');
beforeEach(() => void asked.splice(0));
afterAll(async () => {
  kubelet.close();
  await api.close();
  rmSync(folder, { recursive: true });
});

const nodeAt = (address: string, type = 'InternalIP') =>
  toNodeInfo({
    metadata: { name: 'node-1' },
    status: {
      addresses: [
        { type: 'Hostname', address: 'localhost' },
        { type, address },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: kubelet.address().port } },
    },
  });
const NODE = nodeAt('127.0.0.1');

/** The bot's own token is one that can restart, unless `own` says otherwise. */
async function clusterWith(token: string | null, env = {}, own: object = { token: 'restarter' }) {
  const [KUBECONFIG, KUBELET_TOKEN_FILE] = [join(folder, 'config'), join(folder, 'token')];
  const kubeconfig = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: api.url } }],
    users: [{ name: 'u', user: own }],
  };
  writeFileSync(KUBECONFIG, JSON.stringify(kubeconfig));
  writeFileSync(KUBELET_TOKEN_FILE, `${token}\n`);
  const direct = { KUBELET_ACCESS: 'direct', KUBELET_CA_FILE: certFile };
  const settings = { KUBECONFIG, ...direct, ...(token && { KUBELET_TOKEN_FILE }), ...env };
  const [cluster] = await openClusters(loadConfig(settings));
  onTestFinished(() => cluster.api.close());
  return cluster;
}
const readWith = async (...settings: Parameters<typeof clusterWith>) =>
  (await clusterWith(...settings)).sources.kubelet.reading(NODE);

test("a check asks for three paths with the reader's token, and says what it lacks", async () => {
  const { parts, gaps } = await (await clusterWith('reader')).sources.kubelet.measure(NODE);
  expect(parts.reading).toMatchObject({ rssBytes: 1e8 });
  expect(asked.toSorted()).toEqual(
    ['configz', 'metrics', 'stats/summary?only_cpu_and_memory=true'].map(
      (path) => `Bearer reader /${path}`,
    ),
  );
  expect(gaps.map(({ problem }) => problem.code)).toEqual([
    'no-kubelet-access',
    'forbidden',
    'forbidden',
  ]);
});

test.each([
  ['a file', 'restarter', /may create pods/],
  ['a file', 'proxier', /may get nodes\/proxy/],
  ['the kubeconfig', null, /may create pods/],
  ['another cluster', 'unknown', /does not accept the token in KUBELET_TOKEN_FILE/],
])('a token from %s that could restart (%s) reaches no kubelet', async (_, token, why) => {
  await expect(readWith(token)).rejects.toThrow(why);
  expect(asked).toEqual([]);
});

test("the kubeconfig's own token will do if it can only read", async () => {
  expect(await readWith(null, {}, { token: 'reader' })).toMatchObject({ rssBytes: 1e8 });
});

test("a plugin's token reaches no kubelet, since it is good in other clusters too", async () => {
  const exec = { command: 'echo', args: ['{"status":{"token":"reader"}}'] };
  await expect(readWith(null, {}, { exec })).rejects.toThrow("auth plugin's token");
  expect(asked).toEqual([]);
});

test('a kubelet whose certificate is not approved yet is not taken for one out of reach', async () => {
  const bare = createServer({});
  await once(bare.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void bare.close());
  const { sources } = await clusterWith('reader');
  const node = { ...NODE, endpoint: `127.0.0.1:${bare.address().port}` };
  await expect(sources.kubelet.reading(node)).rejects.toThrow('no certificate');
});

test('a kubelet too old to show its configuration directly can have no standing approval', () => {
  const warning = (kubeletVersion: string) =>
    certainWarning({ ...NODE, kubeletVersion }, { KUBELET_ACCESS: 'direct' });
  expect([warning('v1.32.9'), warning('v1.33.0')]).toEqual([expect.stringMatching(/1.33/), null]);
});

const doctorSays = async (env: object, nodes = [NODE], options = { tryDirect: true }) => {
  const cluster = await clusterWith(null, { KUBELET_ACCESS: 'proxy', ...env });
  return JSON.stringify(await checkAccess(cluster, nodes, options));
};

test("doctor dials no node's address unless it is asked to", async () => {
  expect(await doctorSays({}, [NODE], {})).toMatch(/`direct` was not tried.*--try-direct/);
  expect(asked).toEqual([]);
});

test('doctor says that direct reaches the kubelets only if it does, and sends no token', async () => {
  expect(await doctorSays({})).toContain('`direct` reaches the kubelet of node-1');
  expect(asked).toEqual(['undefined /healthz']);
  const closed = { ...NODE, name: 'node-2', endpoint: `127.0.0.1:${await freePort()}` };
  expect(await doctorSays({}, [NODE, closed])).toMatch(/of node-1, .*no route to node-2/);
  expect(await doctorSays({}, [])).not.toContain('reaches');
  for (const KUBELET_INSECURE_TLS of ['false', 'true']) {
    const text = await doctorSays({ KUBELET_CA_FILE: '', KUBELET_INSECURE_TLS });
    expect(text).toContain('cannot tell whether what answers for node-1 is a kubelet');
    expect(text).not.toMatch(/`direct` (reaches|would work)/);
  }
});

test('a certificate is verified before the token is sent, unless the operator says not to', async () => {
  await expect(readWith('reader', { KUBELET_CA_FILE: '' })).rejects.toThrow('is not trusted');
  const { sources } = await clusterWith('reader');
  await expect(sources.kubelet.reading(nodeAt('', 'Other'))).rejects.toThrow('is not trusted');
  expect(asked).toEqual([]);
  await readWith('reader', { KUBELET_CA_FILE: '', KUBELET_INSECURE_TLS: 'true' });
  expect(asked).toHaveLength(1);
});

test('an address is never more than a host', () => {
  expect(nodeAt('::1').endpoint).toMatch(/^\[::1\]:\d+$/);
  expect(nodeAt('127.0.0.1/exec?').endpoint).toBeNull();
});

test('doctor names the rights that the token lacks, and what the other ways need', async () => {
  expect(JSON.stringify(await checkAccess(await clusterWith('narrow'), [NODE]))).toMatch(
    /may not get nodes\/stats, nodes\/configz.*`proxy` needs `get` on `nodes\/proxy`; `none` needs PROMETHEUS_URL/,
  );
});
