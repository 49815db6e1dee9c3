import { afterAll, expect, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { testBot } from '../support/bot.ts';
import { runCli } from '../support/bot-process.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';

const NODES = [
  { name: 'leaking', recording: 'context-leak', version: 'v1.36.1' },
  {
    name: 'young',
    recording: 'context-leak-restarted',
    version: 'v1.36.1',
    labels: { pool: 'young' },
  },
  { name: 'fixed', version: 'v1.36.3', labels: { pool: 'fixed' } },
  { name: 'closed', version: 'v1.36.3', failure: 'profiling-off', diskPressure: true },
];
const cluster = await startFaultyCluster({ nodes: NODES });
afterAll(() => cluster.close());
const cli = (line: string) => runCli(line.split(' '), { KUBECONFIG: cluster.kubeconfig });

test('versions says who is affected, what to upgrade to, and how far the proof has got', async () => {
  const { status, stdout } = await cli('versions --json');
  expect([status, JSON.parse(stdout)[0].versions]).toMatchObject([
    0,
    [
      {
        version: 'v1.36.1',
        upgradeTo: 'v1.36.3',
        nodes: ['leaking', 'young'],
        proof: { leaking: 1, tooEarly: 1 },
        knownLeaks: [{ id: 'pod-sync-context' }],
      },
      {
        version: 'v1.36.3',
        upgradeTo: null,
        proof: { verified: 1, cannotTell: 1 },
        knownLeaks: [],
      },
      { name: 'containerd', upgradeTo: 'v1.6.36', proof: null },
    ],
  ]);
});

test('so does the command in Slack, and the overview has a line of it', async () => {
  const { ask } = await testBot({ nodes: NODES });
  expect(textOf(await ask('versions', /run a version with a known leak/))).toMatch(
    /kubelet v1.36.1 on 2 nodes[^]*Upgrade to v1.36.3[^]*leaking, young[^]*1 verified fixed, 1 impossible to tell/,
  );
  await ask('all', /Versions with a known leak: kubelet v1.36.1 on 2 nodes \(upgrade to v1.36.3\)/);
});

test('the CSV has the upgrade of a node that does not leak yet', async () => {
  expect((await cli('scan -l pool=young --csv')).stdout).toMatch(
    /"young","healthy".*,"v1.36.3","too-early"/,
  );
});

test.each([
  ['scan -l pool=young', 0],
  ['scan -l pool=young --fail-on suspect,unverified', 1],
  ['scan -l pool=fixed --fail-on unverified,node,others', 0],
  ['check closed --fail-on node', 1],
  ['check young --fail-on affected', 1],
  ['analyze recordings/runtime-exec-leak --fail-on others', 1],
  ['scan --fail-on everything', 2],
])('%s exits with %i', async (line, status) => {
  expect((await cli(line)).status).toBe(status);
});
