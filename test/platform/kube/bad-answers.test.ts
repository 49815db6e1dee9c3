import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { MIB } from '../../../src/core/node/units.ts';
import { listenOnLoopback } from '../../../src/demo/server/loopback.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { openClusters } from '../../../src/platform/open-clusters.ts';
import { send } from '../../../src/platform/system/http.ts';
import { repetitiveHeap } from '../../core/profile/oversized.ts';
import { run } from '../../support/chart.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';

async function setUp() {
  const cluster = await startFaultyCluster({ nodes: [{ name: 'a' }, { name: 'b' }] });
  const [kube] = await openClusters(loadConfig({ KUBECONFIG: cluster.kubeconfig }));
  onTestFinished(async () => {
    kube.api.close();
    await cluster.close();
  });
  /** The built program, with half of the image's heap. */
  const cli = (...args: string[]) =>
    run(process.execPath, ['--max-old-space-size=256', 'dist/cli/main.js', ...args, '--json'], {
      env: { KUBECONFIG: cluster.kubeconfig },
    }).catch(({ message }) => message);
  return { cluster, kube, cli };
}

test.each([
  '{}',
  'null',
  '[]',
  '{"status":"ok","items":[]}',
  '{"kind":"Status","status":"Success"}',
  '{"kind":"NodeList"}',
  '{"kind":"NodeList","items":[{}]}',
  '{"kind":"Node"}',
])('a 200 of %s is no list, node or pod', async (body) => {
  const { cluster, kube } = await setUp();
  cluster.fail({ body, times: Infinity });
  const failure = { problem: { code: 'api-unreachable' } };
  await expect(kube.nodes.list()).rejects.toMatchObject(failure);
  await expect(kube.nodes.get('a')).rejects.toMatchObject(failure);
  await expect(kube.api.list({ path: '/api/v1/pods' }, String)).rejects.toMatchObject(failure);
  const path = '/api/v1/namespaces/default/pods/p';
  await expect(kube.api.find({ path })).rejects.toMatchObject(failure);
});

test('a list that is empty is taken, and one that never ends is not', async () => {
  const { cluster, kube } = await setUp();
  cluster.fail({ body: '{"kind":"NodeList","items":[]}' });
  expect(await kube.nodes.list()).toEqual([]);
  const body = '{"kind":"NodeList","items":[],"metadata":{"continue":"x"}}';
  cluster.fail({ body, times: 1000 });
  await expect(kube.nodes.list()).rejects.toThrow(/ends within/);
});

test('a kubelet with a huge metrics page is unknown, and the others are judged', async () => {
  const { cluster, cli } = await setUp();
  const body = Buffer.alloc(20 * MIB, 'process_resident_memory_bytes 1e8\n');
  cluster.fail({ match: /nodes\/a\/proxy\/metrics/, body, times: Infinity });
  const printed = await cli('scan', '--profiles', '0');
  expect(printed).toMatch(/"node": "a",[^{]*"verdict": "unknown"[^]*over 16 MiB/);
  expect(printed).toMatch(/"node": "b",[^{]*"verdict": "healthy"/);
});

test('a kubelet with a heap profile of millions of records is judged without it', async () => {
  const { cluster, cli } = await setUp();
  cluster.fail({ match: /pprof\/heap/, body: repetitiveHeap({ samples: 1_900_000 }) });
  expect(await cli('check', 'a')).toMatch(/"verdict": "healthy"[^]*file-too-large/);
});

test('a gzipped answer is held to its limit, whatever size it states', async () => {
  const stating = (size: number, bytes: number) => {
    const zipped = gzipSync(Buffer.alloc(bytes));
    zipped.writeUInt32LE(size, zipped.length - 4);
    return zipped;
  };
  const bodies = [
    stating(MIB, MIB),
    stating(MIB + 1, MIB + 1),
    stating(5, 30 * MIB),
    stating(2 ** 31, 5),
  ];
  const server = await listenOnLoopback(async (request, response) => {
    response
      .writeHead(200, { 'content-encoding': 'gzip' })
      .end(bodies[Number(request.url!.slice(1))]);
  });
  onTestFinished(() => server.close());
  const answers = bodies.map((_, at) =>
    send(new URL(`/${at}`, server.url), { maxBytes: MIB }).then(
      ({ body }) => body.length,
      ({ message }) => message,
    ),
  );
  const over = 'it is over 1.0 MiB';
  expect(await Promise.all(answers)).toEqual([MIB, over, over, 'incorrect length check']);
});

test('answers that together pass the budget as they arrive give way, and small ones do not', async () => {
  const large = Buffer.alloc(30 * MIB);
  const unfinished = [];
  const server = await listenOnLoopback(async (request, response) => {
    response.write(request.url === '/large' ? large : 'small');
    unfinished.push(response);
  });
  onTestFinished(() => server.close());
  const outcomes: (number | string)[] = [];
  const fetchAll = (paths: string[]) =>
    paths.map((path) =>
      send(new URL(path, server.url), {}).then(
        ({ body }) => outcomes.push(body.length),
        ({ message }) => outcomes.push(message),
      ),
    );
  const fetches = fetchAll(['/small', ...Array<string>(5).fill('/large')]);
  // Three of them fit, and none can end before the server lets it.
  await expect.poll(() => outcomes).toEqual(Array(2).fill(expect.stringMatching(/largest/)));
  for (const response of unfinished) response.end();
  await Promise.all(fetches);
  expect(outcomes.slice(2)).toEqual(expect.arrayContaining(['small'.length, 30 * MIB]));
});
