import { expect, test } from 'vitest';
import { runCli } from '../../support/bot-process.ts';
import { runApp, testBot } from '../../support/bot.ts';
import { passTime } from '../../support/time.ts';

const API_TOKEN = 'a-token-for-scripts';

test('gives what the bot knows, filtered, and asks and changes nothing', async () => {
  const { app, ask, cluster, env } = await testBot({ env: { API_TOKEN } });
  const call = (query = '', { token = API_TOKEN, method = 'GET', port = app.port } = {}) =>
    fetch(`http://127.0.0.1:${port}/api/v1/diagnoses${query}`, {
      method,
      headers: { authorization: `Bearer ${token}` },
    });
  const list = async (query?) => (await call(query)).json();
  const nodesIn = async (query) => (await list(query)).map(({ node }) => node);
  expect(await list()).toEqual([]);
  await ask('all', /Kubelets in replay/);
  await ask('node-1', /is leaking/);
  await ask('snooze node-1 1h upgrading tonight', /snoozed/);
  const [scanned] = JSON.parse(
    (await runCli(['scan', '--json'], { KUBECONFIG: env.KUBECONFIG })).stdout,
  );

  const requests = cluster.requests.length;
  expect(await nodesIn('')).toEqual(['node-1', 'node-2']);
  expect(await nodesIn('?verdict=leak,suspect&cluster=replay')).toEqual(['node-1']);
  expect(await nodesIn('?node=node-2&node=node-9')).toEqual(['node-2']);
  const [leaking] = await list('?node=node-1');
  expect(Object.keys(leaking)).toEqual([...Object.keys(scanned), 'triedAt', 'history', 'readings']);
  expect(leaking.leak).toEqual(scanned.leak);
  expect(leaking.history.slice(-2).map(({ event }) => event)).toEqual(['proven', 'snoozed']);
  expect(leaking.readings.at(-1).rssBytes).toBe(leaking.rssBytes);
  expect(cluster.requests).toHaveLength(requests);

  const dead = { failure: 'down', ready: false } as const;
  cluster.addNode({ name: 'node-3', ...dead });
  for (const name of ['node-1', 'node-2']) cluster.changeNode(name, dead);
  // The list of nodes is kept for two seconds.
  await passTime(3000);
  for (const name of ['node-1', 'node-2', 'node-3']) await ask(name, new RegExp(`${name}: `));
  const nodeProblems = [{ code: 'not-ready' }];
  expect(await list()).toMatchObject([
    { node: 'node-1', verdict: 'leak', nodeProblems },
    { node: 'node-2', verdict: 'unknown', nodeProblems, rssBytes: null },
    { node: 'node-3', verdict: 'unknown', nodeProblems },
  ]);

  const off = await runApp({ ...env, API_TOKEN: undefined });
  const refused = await Promise.all([
    ...['?verdict=leaky', '?nodes=node-1', '?node=', '?cluster=eu'].map((query) => call(query)),
    call('', { token: 'another-token-entirely' }),
    call('', { method: 'DELETE' }),
    call('', { port: off.app.port }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([400, 400, 400, 400, 401, 405, 404]);
});
