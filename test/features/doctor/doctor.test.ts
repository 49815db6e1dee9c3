import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as cast from '../../../src/demo/slack/cast.ts';
import { doctor } from '../../../src/features/doctor/doctor-cli.ts';
import { examine as startChecks } from '../../../src/features/doctor/index.ts';
import { emptyLedger } from '../../../src/features/restarts/rules/ledger.ts';
import { startFaultyCluster } from '../../support/faulty-cluster.ts';
import { startFaultySlack } from '../../support/faulty-slack.ts';
import { freePort } from '../../support/free-port.ts';
import { findProgram } from '../../support/programs.ts';
import { HAS_PROMETHEUS, kubeletSeries, startPrometheus } from '../../support/prometheus.ts';
import { startRedis } from '../../support/redis.ts';
import { storageOn } from '../../support/storage.ts';
import { testBackend } from '../../support/stores.ts';

const RESTARTS = { RESTART_APPROVERS: `${cast.APPROVER},${cast.APPROVER_GROUP}` };

async function setUp({ scopes, nodes = [{ name: 'node-1' }] } = {}) {
  const slack = await startFaultySlack({ scopes });
  const cluster = await startFaultyCluster({ nodes });
  const backend = await testBackend('sqlite');
  onTestFinished(slack.close);
  onTestFinished(cluster.close);
  const base = { ...slack.env, ...backend.env, KUBECONFIG: cluster.kubeconfig };
  async function examine(env = {}) {
    let text = '';
    const out = { write: (chunk) => (text += chunk) };
    const status = await doctor(
      await startChecks({ ...base, ALERT_CHANNEL: cast.CHANNEL, ...env }),
      out,
    );
    // Each result with its fix, on one line.
    const lines = text.replaceAll(/\n {8}/g, ' ').split('\n');
    const marked = (mark) => lines.filter((line) => line.startsWith(`  ${mark}`));
    return { status, text, failures: marked('FAIL'), warnings: marked('warn') };
  }
  return { slack, cluster, examine, backend, folder: backend.env.DATA_DIR };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('a sound set-up passes, and nothing is shown, left open or created', async () => {
  const { slack, cluster, examine } = await setUp();
  expect(await examine()).toMatchObject({ status: 0, failures: [], warnings: [] });
  const result = await examine({ ...RESTARTS, DIGEST_CHANNEL: cast.SECOND_CHANNEL });
  expect(result).toMatchObject({ status: 0, failures: [] });
  expect(result.text).toContain(`can post in the digest channel ${cast.SECOND_CHANNEL}`);
  expect(result.text).toContain('A dry run of the restart pod passes');
  // The replayed cluster has no admission policy.
  expect(result.warnings).toEqual(matching(/root on every node.*restarts.policy.enabled/));
  expect(slack.messages.filter(({ visibleTo }) => visibleTo !== cast.BOT_USER)).toEqual([]);
  expect([slack.connections(), cluster.pods, cluster.restarts]).toEqual([0, [], []]);
  expect(slack.files.size).toBe(0);
});

test('says where restarts are halted or paused', async () => {
  const { backend, examine } = await setUp();
  const { ledgers } = storageOn(await backend.open()).tables;
  await ledgers.set('a', { ...emptyLedger('a'), halt: { node: 'node-1' } });
  await ledgers.set('b', { ...emptyLedger('b'), pause: { by: cast.APPROVER, atMs: 0 } });
  await ledgers.set('c', emptyLedger('c'));
  expect((await examine()).warnings).toEqual(
    matching(/Restarts in a are halted.*resume a/, /Restarts in b are paused/),
  );
});

test('names the right that a witness needs, without failing', async () => {
  const { cluster, examine } = await setUp();
  cluster.denied.add('update leases');
  const { status, warnings } = await examine(RESTARTS);
  expect([status, warnings[0]]).toEqual([
    0,
    expect.stringMatching(
      /may not update leases in kubelet-check-restarts. Standing approvals are refused/,
    ),
  ]);
});

test.each([
  [{ SWEEP_INTERVAL: '5' }, /SWEEP_INTERVAL is "5".*Fix:/],
  [{ SLACK_BOT_TOKEN: '' }, /SLACK_BOT_TOKEN is not set/],
  [{ SLACK_BOT_TOKEN: 'xoxb-old' }, /refuses SLACK_BOT_TOKEN: invalid_auth.*OAuth/],
  [{ SLACK_APP_TOKEN: 'xapp-old' }, /refuses SLACK_APP_TOKEN.*connections:write/],
  [{ DIGEST_CHANNEL: cast.CHANNEL_WITHOUT_BOT }, /digest channel.*not_in_channel.*\/invite/],
  [{ DIGEST_CHANNEL: cast.CHANNEL, DIGEST_SCHEDULE: 'often' }, /not a schedule/],
  [{ RESTART_APPROVERS: cast.GUEST }, /is a guest/],
  [{ RESTART_APPROVERS: cast.OUTSIDER }, /another organisation/],
  [{ RESTART_APPROVERS: 'U0NOBODY' }, /user_not_found/],
  [{ RESTART_APPROVERS: 'S0NOBODY' }, /no_such_subteam/],
  [{ KNOWN_LEAKS_FILE: 'absent.yaml' }, /absent\.yaml/],
  [{ DATA_DIR: '/dev/null/data' }, /cannot be used.*DATA_DIR/],
  [{ CLUSTERS: 'typo,replay' }, /no context `typo`.*It has: replay/],
])('%j is one failure', async (env, pattern) => {
  const { examine } = await setUp();
  expect(await examine(env)).toMatchObject({ status: 2, failures: matching(pattern) });
});

test.each([
  ['sockets', async (faults) => faults.moveSockets(await freePort()), /host 127.*wss-primary/],
  ['uploads', (faults) => faults.blockUploads(), /file_uploads_disabled.*admin/],
  ["a file's bytes", (faults) => faults.fail('upload', { status: 403 }), /files\.slack\.com/],
  ['rich text', (faults) => faults.rejectBlock('rich_text'), /refuses the blocks/],
  ['buttons', (faults) => faults.rejectBlock('button'), /refuses the blocks/],
])('it is one failure when Slack refuses %s', async (_, refuse, pattern) => {
  const { slack, examine } = await setUp();
  await refuse(slack.faults);
  const result = await examine();
  expect(result).toMatchObject({ status: 2, failures: matching(pattern) });
  expect(result.text).not.toContain(slack.parts.sockets.path);
});

test('warns where Slack has no native chart, or cannot validate blocks', async () => {
  const { slack, examine } = await setUp();
  slack.faults.rejectBlock('data_visualization');
  expect(await examine()).toMatchObject({ status: 0, warnings: matching(/native chart/) });
  slack.faults.fail('blocks.validate', 'unknown_method');
  expect(await examine()).toMatchObject({ status: 0, warnings: matching(/did not say/) });
});

test("opens no socket, which could be given a running bot's command", async () => {
  const { slack, examine } = await setUp();
  let opened = 0;
  slack.parts.sockets.server.on('connection', () => opened++);
  expect((await examine()).text).toMatch(/sockets' host \S+ answers/);
  expect(opened).toBe(0);
});

test('warns of a misspelt variable and of alerts that go nowhere', async () => {
  const { examine } = await setUp();
  const env = { ALERT_CHANNEL: '', ALERT_CHANEL: cast.CHANNEL, HOME: '/', HOSTS: 'x' };
  expect(await examine(env)).toMatchObject({
    status: 0,
    warnings: matching(/ALERT_CHANEL.*meant ALERT_CHANNEL/, /go nowhere/),
  });
});

test('finds a channel that is bound to no served cluster', async () => {
  const { examine, folder } = await setUp();
  const CONFIG_FILE = join(folder, 'config.yaml');
  writeFileSync(CONFIG_FILE, `channels: {${cast.CHANNEL}: [replay, prod]}`);
  expect((await examine({ CONFIG_FILE })).failures).toEqual(
    matching(/cluster prod.*Use one of: replay/),
  );
});

test('asks only for the scopes that these settings use', async () => {
  const { examine } = await setUp({ scopes: ['commands', 'chat:write', 'files:write'] });
  expect(await examine()).toMatchObject({
    status: 0,
    warnings: matching(/app_mentions:read would add commands by a mention.*im:history would add/),
  });
  expect((await examine(RESTARTS)).failures[0]).toContain('scopes: users:read, usergroups:read');
});

test('goes on when Slack, Redis and Prometheus are all down', async () => {
  const { examine } = await setUp();
  const nowhere = `127.0.0.1:${await freePort()}`;
  const { failures, text } = await examine({
    SLACK_API_URL: `http://${nowhere}/api/`,
    REDIS_URL: `redis://:hunter2@${nowhere}`,
    PROMETHEUS_URL: `http://me:hunter2@${nowhere}`,
  });
  expect(failures).toEqual(
    matching(/Slack did not answer.*ECONNREFUSED/, /Redis at/, /Prometheus/),
  );
  expect(text).toContain('gives metrics and profiles');
  expect(text).not.toContain('hunter2');
});

test('says that restarts are held even when Prometheus is down too', async () => {
  const { examine } = await setUp();
  const nowhere = `http://127.0.0.1:${await freePort()}`;
  const env = { PROMETHEUS_URL: nowhere, ALERTMANAGER_URL: nowhere, RESTART_BLOCKING_ALERTS: 'A' };
  expect((await examine(env)).failures).toEqual(matching(/Prometheus at/, /Restarts are held/));
});

test('names each right that is lacking, with the value that grants it', async () => {
  const { cluster, examine } = await setUp();
  for (const right of ['get leases', 'delete pods']) cluster.denied.add(right);
  expect((await examine()).status).toBe(0);
  expect((await examine(RESTARTS)).failures).toEqual(
    matching(/leases in kube-node-lease, delete pods in kubelet-check-restarts.*restarts.enabled/),
  );
  cluster.denied.add('list nodes');
  expect((await examine()).failures).toEqual(matching(/forbade/, /may not list nodes/));
});

test("repeats admission's reason as harmless text, without secrets", async () => {
  const { slack, cluster, examine } = await setUp();
  cluster.denyPods(`violates PodSecurity \u001b[2J ${slack.env.SLACK_BOT_TOKEN}`);
  expect((await examine(RESTARTS)).failures).toEqual(
    matching(/violates PodSecurity +\[2J \[secret\].*allow privileged pods/),
  );
});

test('passes over one dead kubelet, and warns where profiling is off', async () => {
  const { cluster, examine } = await setUp({
    nodes: [
      { name: 'a', failure: 'down' },
      { name: 'b', failure: 'profiling-off' },
    ],
  });
  expect(await examine()).toMatchObject({
    status: 0,
    warnings: matching(/b: Profiling is off.*enableProfilingHandler/),
  });
  cluster.changeNode('b', { failure: 'down' });
  expect((await examine()).failures).toEqual(matching(/kubelet is down/));
});

test('warns when no node could be restarted', async () => {
  const { examine } = await setUp({ nodes: [{ name: 'a', version: 'v1.34.3+k3s1' }] });
  expect((await examine(RESTARTS)).warnings[0]).toMatch(/No node can be restarted.*RESTART_UNIT/);
});

test('says where there is no kubeconfig', async () => {
  const { cluster, examine } = await setUp();
  rmSync(cluster.kubeconfig);
  expect((await examine()).failures).toEqual(matching(/There is no kubeconfig/));
});

describe.skipIf(!findProgram('redis-server'))('Redis', () => {
  test.each([
    [[], []],
    [['--appendonly', 'no'], [/append-only.*appendonly yes/]],
    [['--maxmemory-policy', 'volatile-lru'], [/evicts keys \(volatile-lru\).*noeviction/]],
    [['--requirepass', 'secret'], [/NOAUTH.*REDIS_PASSWORD/]],
    [['--rename-command', 'CONFIG', ''], []],
  ])('started with %j', async (args, failures) => {
    const [{ examine }, redis] = [await setUp(), await startRedis({ args })];
    onTestFinished(() => redis.stop());
    expect(await examine({ REDIS_URL: redis.url })).toMatchObject({
      failures: matching(...failures),
      warnings: [],
    });
  });
});

test.skipIf(!HAS_PROMETHEUS)('compares what Prometheus has with the cluster', async () => {
  const { cluster, examine } = await setUp({ nodes: [{ name: 'a' }, { name: 'b' }] });
  const reading = { ...cluster.history('a').at(-1), atMs: Date.now(), processStartMs: null };
  const stored = ['a', 'foreign'].flatMap((node) => kubeletSeries(node, [reading]));
  const prometheus = await startPrometheus({ stored });
  onTestFinished(() => prometheus.stop());
  const env = { KUBELET_ACCESS: 'none', PROMETHEUS_URL: prometheus.url };
  expect(await examine(env)).toMatchObject({
    status: 0,
    warnings: matching(
      /may get nodes\/proxy/,
      /lacks b\./,
      /lacks process_start_time_seconds.*keep-list/,
      /lacks node_memory_working_set_bytes.*resourcePath/,
      /lacks container_memory_working_set_bytes of pods.*metrics\/cadvisor/,
      /containerd.service.*runtime is not judged.*cAdvisorMetricRelabelings/,
    ),
  });
  expect((await examine({ ...env, ...RESTARTS })).failures).toEqual(
    matching(/no restart could be proven/),
  );
  expect((await examine({ ...env, PROMETHEUS_SELECTOR: 'node="foreign"' })).failures).toEqual(
    matching(/none of this cluster's: it names foreign/),
  );
  expect(cluster.requests.filter(({ path }) => path.includes('/proxy'))).toEqual([]);
});
