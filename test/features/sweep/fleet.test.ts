import { describe, expect, it } from 'vitest';
import { SYSTEM_CLOCK } from '../../../src/platform/system/clock.ts';
import { scan } from '../../../src/features/sweep/scan-cli.ts';
import {
  APPROVER,
  CHANNEL,
  NON_APPROVER,
  SECOND_CHANNEL,
  textOf,
} from '../../../src/demo/slack/stand-in.ts';
import { DAY_MS, GIB, HOUR_MS } from '../../../src/core/node/units.ts';
import { HEALTHY, LEAKING, actionsOf, testBot } from '../../support/bot.ts';
import { STORE_KINDS, kubeletOn, storageOn } from '../../support/stores.ts';
import { clustersEnv, configFile, testCluster, testFleet } from '../../support/fleet.ts';
import { times } from './samples.ts';

const named = (name: string) => ({ name });
const NO_PROFILES = { SWEEP_MAX_PROFILES: '0' };

describe('sweeps', () => {
  it('follow a leak from its alert to the all-clear, in one thread', async () => {
    const { sweep, said, asked, slack, replay, leakProfiles } = await testFleet([LEAKING, HEALTHY]);
    await sweep();
    expect(said()).toEqual([
      expect.stringMatching(/node-1 on v1.36.1 has a leak: upgrade to v1.36.3/),
    ]);
    expect(await leakProfiles.latest('prod', 'node-1')).not.toBeNull();
    expect(await leakProfiles.latest('prod', 'node-2')).toBeNull();

    // Neither metrics alone nor silence undo what the profile proved.
    expect((await sweep()).unhealthy).toMatchObject([{ leakId: 'pod-sync-context' }]);
    replay.changeNode('node-1', { failure: 'down' });
    expect((await sweep()).counts.leak).toBe(1);
    expect(asked('/heap').toSorted()).toEqual(['node-1', 'node-2']);

    const recording = 'context-leak-restarted';
    replay.changeNode('node-1', { failure: null, recording, processStartMs: Date.now() });
    await sweep();
    await sweep();
    const metrics = { 'kubelet_pod_worker_duration_seconds_count{operation_type="sync"}': 200_000 };
    replay.changeNode('node-1', { recording: 'healthy-busy', version: 'v1.36.3', metrics });
    await sweep(HOUR_MS);
    expect(said().slice(1)).toEqual([
      expect.stringContaining('Mitigated: 1 kubelet restarted'),
      expect.stringContaining('All clear: fix verified on 1 node'),
    ]);
    const { ts } = slack.messages[0]!;
    expect(slack.messages.map(({ threadTs }) => threadTs)).toEqual([null, ts, ts]);
  });

  it('post an alert that Slack refused, later and once', async () => {
    const { sweep, said, slack } = await testFleet([LEAKING]);
    slack.faults.fail('chat.postMessage', 'not_in_channel');
    await sweep();
    expect(said()).toEqual([]);
    await sweep();
    await sweep();
    expect(said()).toEqual([expect.not.stringContaining('may repeat')]);
  });

  it('cap their profiles, and spend them on the likeliest first', async () => {
    const nodes = [named('a'), { name: 'b', version: 'v1.36.1' }, { ...LEAKING, name: 'c' }];
    const { sweep, asked } = await testFleet(nodes, { SWEEP_MAX_PROFILES: '1' });
    for (let sweeps = 0; sweeps < 4; sweeps++) await sweep();
    expect(asked('/heap')).toEqual(['c', 'b', 'a']);
  });

  it('keep every reading of a large cluster, and judge a sudden change at once', async () => {
    const fleet = await testFleet(times(60, named), NO_PROFILES);
    await fleet.sweep();
    const metrics = { go_gc_heap_live_bytes: GIB, process_resident_memory_bytes: 2 * GIB };
    fleet.replay.changeNode('node-9', { metrics });
    expect((await fleet.sweep()).unhealthy).toMatchObject([{ node: 'node-9' }]);
    await fleet.sweep();
    const lengths = (await fleet.cluster.nodes.list()).map(
      async (node) => (await fleet.readingsKept(node.name)).length,
    );
    expect(new Set(await Promise.all(lengths))).toEqual(new Set([3]));
  });

  it('tell nodes that are dead from those that come and go', async () => {
    const taints = [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }];
    const nodes = [
      { name: 'dead', failure: 'down' },
      { name: 'joining', failure: 'down', ready: false, createdAtMs: Date.now() },
      { name: 'leaving', failure: 'down', taints },
    ] as const;
    const { sweep } = await testFleet([...nodes]);
    const unmeasured = async () => (await sweep()).unhealthy.map(({ node }) => node);
    expect(await unmeasured()).toEqual(['dead']);
    expect(await unmeasured()).toEqual(['dead', 'joining']);
  });

  it('do not wait for every frozen node, and give each its turn', async () => {
    const frozen = times(
      6,
      (name) => ({ name, failure: 'frozen', ready: false }) as const,
      'frozen',
    );
    const env = { ...NO_PROFILES, KUBELET_TIMEOUT: '1s', SWEEP_CONCURRENCY: '2' };
    const { sweep, asked } = await testFleet(frozen, env);
    expect((await sweep()).counts.unknown).toBe(6);
    expect(asked('/metrics').length).toBeLessThan(6);
    await sweep();
    await sweep();
    expect(new Set(asked('/metrics')).size).toBe(6);
  });

  it('remember a node that left, and forget one whose name was reused', async () => {
    const { sweep, replay, nodes, readingsKept, clock } = await testFleet([LEAKING, HEALTHY]);
    await sweep();
    replay.removeNode('node-1');
    replay.changeNode('node-2', { uid: 'another' });
    expect((await sweep()).counts).toMatchObject({ leak: 0, healthy: 1 });
    expect(await nodes.lastKnown(kubeletOn('prod', 'node-1'))).toMatchObject({
      report: { components: [{ verdict: 'leak' }] },
      leftAtMs: clock.atMs,
    });
    const history = await readingsKept('node-2');
    expect(history).toHaveLength(1);
  });

  it('keep the last figures when the cluster is out of reach', async () => {
    const { sweep, replay } = await testFleet([HEALTHY], NO_PROFILES);
    await sweep();
    replay.fail({ status: 500 });
    expect(await sweep()).toMatchObject({ problem: expect.any(Object), counts: { healthy: 1 } });
  });
});

describe('scheduled digests', () => {
  const daily = { channel: CHANNEL, schedule: 'daily 09:00' };

  it('make up for missed runs once, with fresh figures and the table', async () => {
    const env = { CONFIG_FILE: configFile({ digests: [daily] }), ALERT_CHANNEL: '' };
    const { sendDigests, said, clock, slack } = await testFleet([LEAKING], env);
    await sendDigests();
    expect(said()).toEqual([]);
    clock.atMs += 3 * DAY_MS;
    await Promise.all([sendDigests(), sendDigests()]);
    await sendDigests();
    expect(said()).toEqual([expect.stringContaining('Kubelets in prod: 1 leaking')]);
    expect([...slack.files.values()].map(({ name }) => name)).toEqual(['kubelets.csv']);
  });

  it('are silent while nothing changes, if asked to be', async () => {
    const env = {
      ...NO_PROFILES,
      CONFIG_FILE: configFile({ digests: [{ ...daily, changesOnly: true }] }),
    };
    const { sendDigests, said, clock, replay } = await testFleet([HEALTHY], env);
    await sendDigests();
    const counts = [];
    for (const failure of [null, 'down', 'down', null, null] as const) {
      replay.changeNode('node-2', { failure });
      clock.atMs += DAY_MS;
      await sendDigests();
      counts.push(said().length);
    }
    expect(counts).toEqual([0, 1, 1, 2, 2]);
  });

  it.each([
    [
      () => ({ DIGEST_CHANNEL: CHANNEL, DIGEST_SCHEDULE: 'often' }),
      /DIGEST_SCHEDULE: `often` is not/,
    ],
    [
      () => ({ CONFIG_FILE: configFile({ digests: [{ ...daily, cluster: 'x' }] }) }),
      /no cluster named x/,
    ],
  ])('refuse settings that could never work', async (env, error) => {
    await expect(testFleet([], env())).rejects.toThrow(error);
  });
});

describe('commands', () => {
  it('`all` answers with causes, a button and the table', async () => {
    const nodes = [{ ...LEAKING, labels: { pool: 'a' } }, HEALTHY];
    const { ask, slack } = await testBot({ nodes });
    const answer = await ask('all', /1 leaking, 1 healthy.*upgrade to v1.36.3/s);
    expect(actionsOf(answer)).toEqual(['restart.approve']);
    await expect
      .poll(() => [...slack.files.values()][0]?.bytes?.toString())
      .toMatch(/"node-1","leak".*"node-2","healthy"/s);
    await ask(
      '-l pool notin (a, b)',
      /The one kubelet in replay with pool notin \(a, b\) is healthy/,
    );
    await ask('all -l pool=z', /There are no nodes/);
    await ask('all -l pool=(', /selector|parse/i);
    await ask('all -l', /needs a selector/);
    await ask('all elsewhere', /no cluster named elsewhere/);
  });

  it('`digest now` knows of a restart that the last sweep does not', async () => {
    const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
    let nowMs = Date.now();
    const { ask, cluster, backend } = await testBot({ nodes: [LEAKING], clock });
    await ask('all', /1 leaking/);
    cluster.changeNode('node-1', { recording: 'context-leak-restarted', processStartMs: nowMs });
    await ask('all', /1 leaking/);
    const entry = { at: new Date(++nowMs).toISOString(), cluster: 'replay', node: 'node-1' };
    const rest = { sequence: 1, requestId: null, by: null, text: '' };
    await storageOn(await backend.open()).audit.append({ ...entry, ...rest, event: 'restarted' });
    await ask('digest now', /1 restarted but not fixed\nRestarts: 1 restarted/);
  });

  it.skipIf(!STORE_KINDS.includes('redis'))('`all` answers while Redis is down', async () => {
    const { ask, backend } = await testBot({ nodes: [LEAKING], store: 'redis' });
    await backend.redis!.kill();
    await ask('all', /1 leaking.*without history/s);
  });

  it('`digest` and `snooze` need an approver to change anything', async () => {
    const clock = { nowMs: () => Date.parse('2027-03-27T12:00Z'), sleep: async () => {} };
    const { ask } = await testBot({ nodes: [HEALTHY], clock });
    const teammate = { user: NON_APPROVER };
    await ask('digest daily 9am', /approver/i, teammate);
    await ask('digest', /has no digest/, teammate);
    await ask('digest daily 25:00', /is not a schedule/);
    await ask('digest daily -l pool=(', /selector|parse/i);
    await ask('digest daily 09:00 Europe/Berlin', /Next: Sun,? 28 Mar, 09:00 CEST.*07:00 UTC/);
    await ask(
      'digest 0 9 * * 1 replay changes-only -l a=b',
      /changed.*for replay, for nodes with a=b, only when/s,
    );
    await ask('digest now', /no nodes in replay with a=b/, teammate);
    await ask('digest off', /approver/i, teammate);
    await ask('digest off', /turned this channel's digest off/);

    await ask('snooze node-2 4h', /approver/i, teammate);
    await ask('snooze node-2', /For how long/);
    await ask('snooze node-2 1y', /not a duration/);
    await ask('snooze node-2 60d', /30 days at most/);
    await ask('snooze nobody 1h', /No node, cluster or leak is named nobody/);
    await ask(
      'snooze node-2 for 4 hours',
      /snoozed alerts for node-2 in replay until 2027-03-27 16:00/,
    );
    await ask('snooze replay/pod-sync-context 1d', /the leak pod-sync-context/);
    await ask('snooze node-2 off', /ended the snooze/);
    const listed = await ask('snooze', /Snoozed:\nthe leak pod-sync-context/, teammate);
    expect(textOf(listed)).not.toContain('node-2');
  });

  it('show a channel only its clusters, and one out of reach hides no other', async () => {
    const [open, secret, away] = await Promise.all(
      ['open', 'secret', 'away'].map((name) => testCluster(name, [named(`${name}-1`)])),
    );
    away!.fail({ status: 500, times: Infinity });
    const CONFIG_FILE = configFile({ channels: { [CHANNEL]: ['open', 'away'] } });
    const env = {
      ...clustersEnv(open, secret, away),
      ...NO_PROFILES,
      CONFIG_FILE,
      RESTART_APPROVERS: '',
    };
    const { ask } = await testBot({ nodes: [], env });
    await ask('all', /2 clusters: 1 healthy, 1 cluster could not be read.*away/s);
    await ask('digest now', /2 clusters: 1 healthy/);
    await ask('all secret', /no cluster named secret/);
    await ask('snooze secret-1 1h', /No node, cluster or leak/);
    await ask('digest daily secret', /A cluster may follow: open, away/);
    await ask('all', /bound/, { channel: SECOND_CHANNEL, user: APPROVER });
    expect(secret!.requests).toEqual([]);
  });
});

describe('scan', () => {
  function terminal(isTTY = false) {
    const it = { isTTY, text: '', write: (text: string) => (it.text += text) };
    return it;
  }

  it('prints every node, worst first, and a bar only on a terminal', async () => {
    const nodes = [named('a'), { name: 'b', failure: 'down' }, { ...LEAKING, name: 'c' }] as const;
    const { clusters, catalogue, clock } = await testFleet([...nodes]);
    const [stdout, stderr] = [terminal(), terminal(true)];
    expect(await scan({ clusters, catalogue, clock, profiles: 1, stdout, stderr })).toBe(1);
    expect(stdout.text).toMatch(/^NODE.*\nc +leak.*\nb +unknown.*\na +healthy.*\n\n1 leaking/);
    expect(stderr.text).toMatch(/█+ 100%.*1 node by metrics alone/s);
  });

  it('exits with 0 only if all that was asked for is healthy', async () => {
    const { clusters, catalogue, clock, replay } = await testFleet([
      { name: 'a', labels: { pool: 'a' } },
    ]);
    const run = async (selector: string) => {
      const [stdout, stderr] = [terminal(), terminal()];
      const status = await scan({
        clusters,
        catalogue,
        clock,
        selector,
        json: true,
        stdout,
        stderr,
      });
      return [status, JSON.parse(stdout.text).map(({ verdict }) => verdict), stderr.text];
    };
    expect(await run('pool=a')).toEqual([0, ['healthy'], '']);
    expect(await run('pool=b')).toEqual([2, [], 'prod: no node matches the selector.\n']);
    replay.fail({ status: 500 });
    expect(await run('pool=a')).toEqual([2, [], expect.stringMatching(/^prod: .*500/)]);
  });
});
