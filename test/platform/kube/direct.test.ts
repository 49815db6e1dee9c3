import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { toNodeInfo } from '../../../src/core/node/node.ts';
import { loadRecording } from '../../../src/demo/cluster/recording.ts';
import { listenOnLoopback, sendJson } from '../../../src/demo/server/loopback.ts';
import { checkAccess } from '../../../src/features/doctor/check-access.ts';
import { certainWarning } from '../../../src/features/restarts/kube/restart-warnings.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { freePort } from '../../support/free-port.ts';
import { loopbackCertificate } from '../../support/loopback-certificate.ts';

const folder = mkdtempSync(join(tmpdir(), 'direct-'));
const { certFile, keyFile } = loopbackCertificate(folder);

const claims = Buffer.from('{"sub":"system:serviceaccount:shop:ci"}').toString('base64url');
const ADMIN_OF_SHOP = `header.${claims}.signature`;
const RIGHTS = {
  reader: ['get nodes/metrics', 'get nodes/stats', 'get nodes/configz'],
  podReader: ['get nodes/metrics', 'get nodes/pods'],
  narrow: ['get nodes/metrics'],
  restarter: ['get nodes/metrics', 'create pods/ in kubelet-check-restarts'],
  proxier: ['get nodes/proxy'],
  snooper: ['get nodes/metrics', 'get secrets/'],
  debugger: ['get nodes/metrics', 'create pods/exec in kube-system'],
  [ADMIN_OF_SHOP]: ['get nodes/metrics', 'list secrets/ in shop'],
};
const api = await listenOnLoopback(async (request, response) => {
  const {
    verb,
    resource,
    subresource = '',
    namespace,
  } = (await json(request)).spec.resourceAttributes;
  const right = `${verb} ${resource}/${subresource}`;
  const allowed = RIGHTS[request.headers.authorization.replace('Bearer ', '')]?.some((held) =>
    [right, `${right} in ${namespace}`].includes(held),
  );
  sendJson(response, allowed === undefined ? 401 : 201, { status: { allowed } });
});

const SUMMARY = '/stats/summary?only_cpu_and_memory=true';
const RSS = 'process_resident_memory_bytes 1e+08\n';
const pagesOf = (nodeName: string) => ({
  '/metrics': `kubelet_node_name{node="${nodeName}"} 1\n${RSS}`,
  [SUMMARY]: JSON.stringify({ node: { nodeName, memory: { availableBytes: 5e8 } } }),
  '/configz': '{"kubeletconfig":{"cpuManagerPolicy":"static"}}',
});
let pages = {};
const asked: string[] = [];
const kubelet = createServer(
  { cert: readFileSync(certFile), key: readFileSync(keyFile) },
  ({ url, headers }, response) => {
    asked.push(`${headers.authorization} ${url}`);
    if (pages[url]) response.end(pages[url]);
    else response.writeHead(403).end('Forbidden (user=reader)');
  },
);
await once(kubelet.listen(0, '127.0.0.1'), 'listening');
beforeEach(() => {
  asked.splice(0);
  pages = { '/metrics': pagesOf('node-1')['/metrics'] };
});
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
  (await clusterWith(...settings)).source.reading(NODE);

test("a check asks for three paths with the reader's token, and says what it lacks", async () => {
  const { parts, gaps } = await (await clusterWith('reader')).source.measure(NODE);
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
    'no-kubelet-access',
  ]);
});

test('with nodes/pods it sees OOM kills, and an older kubelet leaves a gap that says why', async () => {
  const cluster = await clusterWith('podReader');
  const { gaps } = await cluster.source.measure(NODE);
  expect(gaps.find(({ part }) => part === 'pods').problem.next).toContain('From Kubernetes 1.33');

  const terminated = { reason: 'OOMKilled', exitCode: 137, finishedAt: new Date() };
  const pod = {
    metadata: { namespace: 'shop', name: 'cart-0' },
    spec: { containers: [{ name: 'main' }] },
    status: { containerStatuses: [{ name: 'main', restartCount: 1, lastState: { terminated } }] },
  };
  pages = { ...pagesOf('node-1'), '/pods': JSON.stringify({ kind: 'PodList', items: [pod] }) };
  const { parts } = await cluster.source.measure(NODE);
  const { incidents } = await cluster.source.survey(NODE, 'close');
  expect([parts.incidents, incidents]).toMatchObject([[{ pod: 'shop/cart-0' }], parts.incidents]);
  expect(JSON.stringify(await checkAccess(cluster, [NODE]))).toContain('It sees OOM kills');
});

test.each([0, 1])(
  "a glance gives the node's totals without its pods, from a summary indented by %d",
  async (indent) => {
    const { summary } = loadRecording('healthy-busy');
    const node = { ...summary.node, nodeName: 'node-1' };
    pages = { [SUMMARY]: JSON.stringify({ ...summary, node }, null, indent) };
    const { source } = await clusterWith('reader');
    const { memory } = await source.survey(NODE, 'account');
    expect(memory.pods).toHaveLength(summary.pods.length);
    expect(await source.survey(NODE, 'glance')).toEqual({ memory: { ...memory, pods: [] } });
  },
);

test.each([
  ['restarter', /may create pods/],
  ['proxier', /may get nodes\/proxy/],
  ['snooper', /may get secrets/],
  ['debugger', /may create pods\/exec/],
  [ADMIN_OF_SHOP, /may list secrets/],
  ['unknown', /does not accept the token in KUBELET_TOKEN_FILE/],
])(
  'a token that is not just a reader of this cluster (%s) reaches no kubelet',
  async (token, why) => {
    await expect(readWith(token)).rejects.toThrow(why);
    expect(asked).toEqual([]);
  },
);

test("the kubeconfig's token reaches no kubelet, however harmless it looks", async () => {
  await expect(readWith(null, {}, { token: 'reader' })).rejects.toThrow(
    /KUBELET_TOKEN_FILE is not set/,
  );
  expect(asked).toEqual([]);
});

describe.each([
  ['a certificate for the address', {}],
  ['no check of the certificate', { KUBELET_CA_FILE: '', KUBELET_INSECURE_TLS: 'true' }],
])('with %s', (_, env) => {
  const source = async () => (await clusterWith('reader', env)).source;

  test.each([
    ['on every page', {}],
    ['only in its summary', { '/metrics': RSS }],
    ['only in its metrics', { [SUMMARY]: null }],
  ])("nothing is taken from a kubelet that gives another node's name %s", async (_, change) => {
    pages = { ...pagesOf('node-2'), ...change };
    const kubelets = await source();
    const cause = expect.stringContaining('the kubelet of `node-2`');
    const { parts, gaps, raw } = await kubelets.measure(NODE);
    expect([Object.values(parts).filter(Boolean), raw]).toEqual([[], {}]);
    expect(gaps[0]).toMatchObject({ part: 'metrics', problem: { code: 'wrong-kubelet', cause } });
    const swept = [];
    await kubelets.readings([NODE], (_, reading) => void swept.push(reading));
    expect(swept).toMatchObject([{ ok: false, problem: { cause } }]);
    await expect(kubelets.config(NODE)).rejects.toThrow('node-2');
    expect((await kubelets.survey(NODE, 'close')).memory).toBeNull();
  });

  test('nor from one that gives no name', async () => {
    pages = { '/metrics': RSS, '/configz': pagesOf('')['/configz'] };
    const kubelets = await source();
    await expect(kubelets.reading(NODE)).rejects.toThrow('does not say which node');
    expect(Object.values((await kubelets.measure(NODE)).parts).filter(Boolean)).toEqual([]);
  });

  test('the right kubelet is read, by a sweep in one request', async () => {
    pages = pagesOf('node-1');
    const kubelets = await source();
    expect(await kubelets.reading(NODE)).toMatchObject({ rssBytes: 1e8 });
    expect(asked).toEqual(['Bearer reader /metrics']);
    expect(await kubelets.config(NODE)).toMatchObject({ cpuManagerPolicy: 'static' });
    pages['/metrics'] = RSS;
    expect(await kubelets.reading(NODE)).toMatchObject({ rssBytes: 1e8 });
    expect((await kubelets.measure(NODE)).parts.memory).toMatchObject({ availableBytes: 5e8 });
  });
});

test("through the proxy too, another node's kubelet gives no figures and no profile", async () => {
  const replay = await startFaultyCluster({ nodes: [{ name: 'node-1' }] });
  onTestFinished(replay.close);
  const [cluster] = await openClusters(loadConfig({ KUBECONFIG: replay.kubeconfig }));
  onTestFinished(() => cluster.api.close());
  replay.fail({ match: /metrics$/, body: pagesOf('node-2')['/metrics'], times: 2 });
  await expect(cluster.source.reading(NODE)).rejects.toThrow('node-2');
  const { parts, raw } = await cluster.source.measure(NODE);
  expect([Object.values(parts).filter(Boolean), raw]).toEqual([[], {}]);
});

test('a kubelet whose certificate is not approved yet is not taken for one out of reach', async () => {
  const bare = createServer({});
  await once(bare.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void bare.close());
  const { source } = await clusterWith('reader');
  const node = { ...NODE, endpoint: `127.0.0.1:${bare.address().port}` };
  await expect(source.reading(node)).rejects.toThrow('no certificate');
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
  const { source } = await clusterWith('reader');
  await expect(source.reading(nodeAt('', 'Other'))).rejects.toThrow('is not that of `node-1`');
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
    /may not get nodes\/stats, nodes\/configz.*kubeletPods=true.*`proxy` needs `get` on `nodes\/proxy`; `none` needs PROMETHEUS_URL/,
  );
});
