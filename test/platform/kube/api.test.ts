import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Api } from '../../../src/platform/kube/api.ts';
import { loadKubeConfig } from '../../../src/platform/kube/kubeconfig.ts';
import { kubeletProblem } from '../../../src/platform/kube/proxy-client.ts';
import { listenOnLoopback } from '../../../src/demo/server/loopback.ts';

function tempFile(name: string, content: string) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-api-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const kubeconfig = (name: string, server: string, user = {}) =>
  tempFile(
    'kubeconfig',
    JSON.stringify({
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: 'shared' } }],
      clusters: [{ name, cluster: { server } }],
      users: [{ name: 'shared', user }],
    }),
  );

async function apiFor(handler: RequestListener, user = {}, timeoutMs = 30_000) {
  const server = await listenOnLoopback(async (request, response) => handler(request, response));
  const api = new Api(
    loadKubeConfig(kubeconfig('c', `${server.url}/prefix/`, user), null).kubeConfig,
    timeoutMs,
  );
  onTestFinished(async () => {
    api.close();
    await server.close();
  });
  return api;
}

const plugin = (script: string, ...args: string[]) => ({
  exec: { command: process.execPath, args: ['-e', script, ...args] },
});

describe('the API client', () => {
  test("closes a sweep's connections once they are idle, but for two, and none that is in use", async () => {
    const open = new Set();
    const held = [];
    const api = await apiFor((request, response) => {
      open.add(request.socket.once('close', () => open.delete(request.socket)));
      if (request.url.endsWith('/slow')) held.push(response);
      else response.end('quick');
    });
    await Promise.all(Array.from({ length: 10 }, () => api.bytes({ path: '/quick' })));
    expect(open.size).toBe(10);

    const slow = api.bytes({ path: '/slow' });
    await expect.poll(() => open.size, { timeout: 20_000 }).toBe(3);
    expect(held).toHaveLength(1);
    held[0].end('late');
    expect(String(await slow)).toBe('late');
    await expect.poll(() => open.size, { timeout: 20_000 }).toBe(2);
  });

  test('reads every page, gzipped, over one connection, under a path prefix', async () => {
    const ports = new Set();
    const api = await apiFor((request, response) => {
      ports.add(request.socket.remotePort);
      const page = Number(
        /^\/prefix\/things\?limit=\d+(?:&continue=(\d))?$/.exec(request.url!)![1] ?? 0,
      );
      const body = { items: [page], metadata: { continue: page < 2 ? String(page + 1) : '' } };
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(body)));
    });
    expect(await api.list({ path: '/things' }, (item: number) => item)).toEqual([0, 1, 2]);
    expect(ports.size).toBe(1);
  });

  test('lists again when the token for a page has expired, but not for ever', async () => {
    const statuses = [200, 410, 200, 200, 200, 410, 200, 410];
    const api = await apiFor((request, response) => {
      const isFirst = !request.url!.includes('continue');
      const body = { items: [isFirst ? 'a' : 'b'], metadata: { continue: isFirst ? 'next' : '' } };
      response.writeHead(statuses.shift()!).end(JSON.stringify(body));
    });
    expect(await api.list({ path: '/things' }, String)).toEqual(['a', 'b']);
    await expect(api.list({ path: '/things' }, String)).rejects.toMatchObject({ status: 410 });
  });

  test.each([
    ['No agent available', 'tunnel-down'],
    ['tls: failed to verify certificate: x509: certificate has expired', 'kubelet-certificate'],
    ['dial tcp 10.0.0.1:10250: connect: connection refused', 'kubelet-down'],
  ])('a 503 from the node proxy that says "%s" is %s', async (reason, code) => {
    const body = JSON.stringify({ message: `error trying to reach service: ${reason}` });
    const api = await apiFor((_, response) => response.writeHead(503).end(body));
    const error = await api.bytes({ path: '/' }).catch((caught) => caught);
    expect(kubeletProblem(error, 'node-1').code).toBe(code);
  });

  test('honours Retry-After, unless that outlasts the deadline', async () => {
    const waits = ['1', null, '3600'];
    const api = await apiFor((_, response) => {
      const wait = waits.shift();
      response.writeHead(wait ? 429 : 200, wait ? { 'retry-after': wait } : {}).end('1');
    });
    expect(await api.json({ path: '/' })).toBe(1);
    await expect(api.json({ path: '/' })).rejects.toMatchObject({ problem: { code: 'api-busy' } });
  });

  test("takes only the API server's own 404 to mean that an object is gone", async () => {
    const bodies = [JSON.stringify({ message: 'nodes "a" not found' }), '404 page not found'];
    const api = await apiFor((_, response) => response.writeHead(404).end(bodies.shift()));
    expect(await api.find({ path: '/' })).toBeNull();
    await expect(api.find({ path: '/' })).rejects.toMatchObject({ status: 404 });
  });

  test('gives up on a body that stops half-way', async () => {
    const api = await apiFor((_, response) => response.write('{'), {}, 300);
    await expect(api.json({ path: '/' })).rejects.toMatchObject({
      problem: { code: 'api-timeout' },
    });
  });

  test('runs an exec plugin once for requests in parallel', async () => {
    const runs = tempFile('runs', '');
    const script = `fs.appendFileSync(process.argv[1], 'x'); console.log('{"status":{"token":"t0ken"}}')`;
    const api = await apiFor(
      (request, response) => response.end(request.headers.authorization),
      plugin(script, runs),
    );
    const answers = await Promise.all(Array.from({ length: 5 }, () => api.bytes({ path: '/' })));
    expect(answers.map(String)).toEqual(Array(5).fill('Bearer t0ken'));
    expect(readFileSync(runs, 'utf8')).toBe('x');
  });

  test('does not repeat what a broken plugin printed, which may be a token', async () => {
    const api = await apiFor((_, response) => response.end(), plugin(`console.log('s3cret')`));
    const error = await api.bytes({ path: '/' }).catch(String);
    expect(error).toMatch(/printed no JSON/);
    expect(error).not.toContain('s3cret');
  });
});

describe('kubeconfigs', () => {
  test("merge as kubectl's do: the first file wins, and a missing one is skipped", () => {
    const paths = [
      kubeconfig('a', 'https://127.0.0.1:1'),
      '/no/such/file',
      kubeconfig('b', 'https://127.0.0.1:2'),
    ].join(delimiter);
    expect(loadKubeConfig(paths, null).context).toBe('a');
    expect(loadKubeConfig(paths, 'b').kubeConfig.getCurrentCluster()!.server).toMatch(/:2$/);
    expect(() => loadKubeConfig(paths, 'c')).toThrow(/no context `c`.*It has: a, b/);
  });

  test('that are absent or broken say so, without quoting their keys', () => {
    expect(() => loadKubeConfig('/no/such/file', null)).toThrow(
      /no kubeconfig at \/no\/such\/file/,
    );
    const broken = tempFile('kubeconfig', 'users:\n- token: s3cret\n  : [');
    expect(() => loadKubeConfig(broken, null)).toThrow(/^(?![^]*s3cret).*cannot be read/);
  });
});
