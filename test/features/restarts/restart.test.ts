import { describe, expect, test } from 'vitest';
import {
  APPROVER,
  APPROVER_GROUP,
  GUEST,
  NON_APPROVER,
  OUTSIDER,
  SECOND_APPROVER,
  SECOND_CHANNEL,
  buttonsOf,
  dmOf,
  textOf,
} from '../../../src/demo/slack/stand-in.ts';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { HEALTHY, LEAKING, actionsOf, movableClock, testBot } from '../../support/bot.ts';
import { runCli } from '../../support/bot-process.ts';
import type { FaultyNode } from '../../support/faulty-cluster.ts';
import { STORE_KINDS } from '../../support/stores.ts';
import { eventually, useTestTime } from '../../support/time.ts';

const APPROVE = 'restart.approve';
const IMPATIENT = { RESTART_TIMEOUT: '4s', RESTART_CLOCK_SKEW: '1s' };

describe.each(STORE_KINDS)('on %s', (store) => {
  test('ten clicks at once, on two messages, make one proven and recorded restart', async () => {
    const { slack, ask, press, cluster, backend, logLines } = await testBot({ store });
    const messages = [
      await ask('node-1', /leaking/),
      await ask('restart node-1', /needs approval/),
    ];
    await Promise.all(
      Array.from({ length: 10 }, (_, i) => slack.click(messages[i % 2]!, APPROVE, { stale: true })),
    );
    for (const message of messages) {
      await eventually(() => textOf(message)).toMatch(
        /kubelet restarted, approved by <@U0APPROVER1>/,
      );
      expect(textOf(message)).toMatch(
        /RSS 3\d\d MiB → 1\d\d MiB · back in \d+ s · 70 of 70 pods ready/,
      );
    }
    expect(cluster.restarts).toHaveLength(1);
    await eventually(() => cluster.pods).toEqual([]);
    await eventually(() => cluster.events.map(({ reason }) => reason)).toEqual([
      'KubeletRestartStarted',
      'KubeletRestarted',
    ]);

    const trail = JSON.parse((await runCli(['audit', '--json'], backend.env)).stdout);
    const events = trail.map(({ event }: { event: string }) => event);
    expect(events.filter((event: string) => event !== 'denied')).toEqual([
      'requested',
      'approved',
      'started',
      'restarted',
    ]);
    expect(events).toHaveLength(13);
    expect(logLines.filter((line) => line.includes('"event":"approved"'))).toHaveLength(1);
    expect(logLines.join('')).not.toMatch(/xoxb-|xapp-|\/response\//);

    await ask('history node-1', /node-1 restarted: RSS/);
    await slack.click(messages[0]!, 'restart.profile');
    await eventually(() => [...slack.files.values()].map(({ name }) => name)).toEqual([
      'heap.pb.gz',
      'goroutine.pb.gz',
    ]);
    await press(messages[0]!, APPROVE, /request is over/, { stale: true });
    await ask('restart node-1', /cooldown lasts[^]*--now REASON/);
  });
});

describe('who may approve', () => {
  test('members of a group may; others, guests and outsiders are refused in private', async () => {
    const env = { RESTART_APPROVERS: `${APPROVER_GROUP},${GUEST},${OUTSIDER}` };
    const { slack, ask, press, cluster } = await testBot({ env });
    const summary = await ask('node-1', /leaking/);
    const before = textOf(summary);
    const refusal = await press(summary, APPROVE, /not an approver/, { user: NON_APPROVER });
    expect(refusal.visibleTo).toBe(NON_APPROVER);
    await press(summary, APPROVE, /Guests and people from other/, { user: GUEST });
    await press(summary, APPROVE, /Guests and people from other/, { user: OUTSIDER });
    slack.faults.fail('usergroups.users.list', 'missing_scope');
    await press(summary, APPROVE, /did not confirm[^]*missing_scope/);
    slack.faults.fail('users.info', { status: 500 });
    await press(summary, APPROVE, /did not confirm/);
    slack.groups.set(APPROVER_GROUP, [SECOND_APPROVER]);
    await press(summary, APPROVE, /not an approver/);
    expect([textOf(summary), cluster.restarts]).toEqual([before, []]);

    await slack.click(summary, APPROVE, { user: SECOND_APPROVER });
    await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
    await ask('history', /denied \(<@U0TEAMMATE1>\)/);
  });

  test('with no approvers there is no button', async () => {
    const { ask } = await testBot({ env: { RESTART_APPROVERS: '' } });
    expect(actionsOf(await ask('node-1', /are off[^]*RESTART_APPROVERS/))).not.toContain(APPROVE);
  });

  test('the second-person rule takes two different people', async () => {
    const { slack, ask, press, cluster } = await testBot({
      env: { RESTART_SECOND_APPROVER: 'true' },
    });
    const summary = await ask('node-1', /leaking/);
    await slack.click(summary, APPROVE);
    await eventually(() => textOf(summary)).toMatch(/needs a second approver/);
    await press(summary, APPROVE, /takes two people/);
    expect(cluster.restarts).toEqual([]);
    await slack.click(summary, APPROVE, { user: SECOND_APPROVER });
    await eventually(() => textOf(summary)).toMatch(/restarted, approved by <@\w+1> and <@\w+2>/);
  });
});

describe('an old button', () => {
  test('does not approve an emergency that was declared after it was shown', async () => {
    const { slack, ask, press, cluster } = await testBot({
      env: { RESTART_SECOND_APPROVER: 'true' },
    });
    const summary = await ask('node-1', /leaking/);
    const { value } = buttonsOf(summary)[0]!;
    const emergency = await ask('restart node-1 --now evictions', /Emergency[^]*second approver/);
    await press(summary, APPROVE, /emergency restart of this node/, {
      user: SECOND_APPROVER,
      value,
      stale: true,
    });
    expect(cluster.restarts).toEqual([]);
    await slack.click(emergency, APPROVE, { user: SECOND_APPROVER });
    await eventually(() => cluster.restarts).toHaveLength(1);
  });

  test('restarts nothing once declined, expired, or its kubelet or node is another', async () => {
    const clock = movableClock();
    const nodes = ['declined', 'restarted', 'replaced', 'expired'].map((name) => ({ name }));
    const { slack, ask, press, cluster } = await testBot({ nodes, clock });
    const [declined, restarted, replaced, expired] = await Promise.all(
      nodes.map(({ name }) => ask(`restart ${name}`, new RegExp(`${name}: a kubelet restart`))),
    );
    await slack.click(declined!, 'restart.decline', { user: NON_APPROVER });
    await eventually(() => textOf(declined!)).toMatch(/restart declined/);
    await press(declined!, APPROVE, /request is over/, { stale: true });

    cluster.changeNode('restarted', { processStartMs: useTestTime().nowMs() });
    cluster.changeNode('replaced', { uid: 'another' });
    for (const message of [restarted!, replaced!]) {
      await slack.click(message, APPROVE);
      await eventually(() => textOf(message)).toMatch(/The bot did not restart it/);
    }
    clock.aheadMs = 13 * HOUR_MS;
    await press(expired!, APPROVE, /request is over/, { stale: true });
    await eventually(() => textOf(expired!)).toMatch(/Nobody approved it in time/);
    expect(cluster.restarts).toEqual([]);
  });
});

describe('gates', () => {
  test('each refusal gives its reason, and no button', async () => {
    const cases: [Partial<FaultyNode>, RegExp][] = [
      [
        { labels: { 'node-role.kubernetes.io/control-plane': '' } },
        /control-plane node[^]*RESTART_ALLOW/,
      ],
      [{ cordoned: true }, /is cordoned/],
      [{ ready: false }, /not Ready/],
      [
        { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] },
        /being removed/,
      ],
      [{ annotations: { 'kubelet-check/no-restart': 'true' } }, /opted out/],
      [{ version: 'v1.33.1+k3s1' }, /also restarts containerd[^]*RESTART_UNIT/],
      [{ osImage: 'Talos (v1.9.0)' }, /talosctl/],
      [{ operatingSystem: 'windows' }, /Restart-Service/],
    ];
    const nodes = [...cases.map(([spec], i) => ({ name: `n${i}`, ...spec })), HEALTHY];
    const { ask, cluster } = await testBot({ nodes });
    for (const [i, [, reason]] of cases.entries()) {
      expect(buttonsOf(await ask(`restart n${i}`, reason))).toEqual([]);
    }
    cluster.denyPods('violates PodSecurity "baseline"');
    await ask('restart node-2', /would not accept the restart pod[^]*PodSecurity/);
    await ask('restart node', /needs the node's whole name[^]*\[node-2\]/);
    await ask('restart node --now why', /Nothing was asked for/);
  });

  test('are checked again just before acting', async () => {
    const { slack, ask, cluster } = await testBot();
    const summary = await ask('node-1', /leaking/);
    cluster.changeNode('node-1', { cordoned: true });
    await slack.click(summary, APPROVE);
    await eventually(() => textOf(summary)).toMatch(/not restarted[^]*is cordoned/);
    expect(cluster.restarts).toEqual([]);
  });

  test('too few Ready nodes refuse it', async () => {
    const { ask } = await testBot({ nodes: [LEAKING, { ...HEALTHY, ready: false }] });
    await ask('node-1', /Only 1 of the cluster's 2 nodes are Ready/);
  });

  test('outside a window it waits and can be cancelled; an emergency does not wait', async () => {
    const hour = (new Date().getUTCHours() + 3) % 24;
    const env = { RESTART_WINDOWS: `${hour}:00-${hour + 1}:00`, RESTART_DAILY_CAP: '1' };
    const clock = movableClock();
    const { slack, ask, seen, cluster } = await testBot({ env, clock });
    const first = await ask('node-1', /wait for the next maintenance window/);
    await slack.click(first, APPROVE);
    await eventually(() => textOf(first)).toMatch(/restart waiting/);
    await slack.click(first, 'restart.decline', { user: NON_APPROVER });
    await eventually(() => textOf(first)).toMatch(/restart cancelled/);

    await ask('restart node-1 --now evictions', /not an approver/, { user: NON_APPROVER });
    await ask('restart node-1 --now', /and then a reason/);
    await ask(
      "restart node-1 —now can't wait",
      /kubelet restarted[^]*Emergency, says <@\w+>: can't wait/,
    );
    await ask('restart node-1 --now again', /daily cap/);

    const second = await ask('restart node-2', /needs approval/);
    await slack.click(second, APPROVE);
    await seen(/node-2: restart waiting/);
    expect(cluster.restartCount('node-2')).toBe(0);
    clock.aheadMs = 3 * HOUR_MS + 1000 - (Date.now() % HOUR_MS);
    await seen(/node-2: kubelet restarted/);
  });

  test('anyone can pause, and only an approver can resume', async () => {
    const { slack, ask, press } = await testBot();
    const summary = await ask('node-1', /leaking/);
    await ask('pause for the incident', /are paused/, { user: NON_APPROVER });
    await press(summary, APPROVE, /are paused[^]*resume replay/);
    await ask('restart node-1 --now evictions', /are paused/);
    await ask('resume', /not an approver/, { user: NON_APPROVER });
    await ask('resume REPLAY', /are resumed/);
    await slack.click(summary, APPROVE);
    await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
  });
});

describe('pre-flight', () => {
  const picky = {
    metadata: { name: 'picky', namespace: 'shop' },
    spec: { nodeSelector: { disk: 'ssd' } },
  };

  test('a pod that becomes doomed after the button was shown takes a new, explicit confirmation', async () => {
    const { slack, ask, press, cluster } = await testBot({
      nodes: [{ ...LEAKING, labels: { disk: 'ssd' }, pods: [picky] }],
    });
    const summary = await ask('node-1', /leaking/);
    cluster.changeNode('node-1', { labels: { disk: 'hdd' } });
    await slack.click(summary, APPROVE);
    await eventually(() => textOf(summary)).toMatch(
      /would kill 1 pod[^]*shop\/picky: it needs the node label disk=ssd/,
    );
    expect(actionsOf(summary)).toEqual(['restart.override', 'restart.decline']);
    expect(JSON.stringify(summary.blocks)).toMatch(/"confirm".*will kill shop\/picky/);
    await press(summary, APPROVE, /takes a confirmation/, { stale: true });
    expect(cluster.restarts).toEqual([]);
    await slack.click(summary, 'restart.override');
    await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
  });

  test('warnings are text, and approval stays one click', async () => {
    const pod = (name: string, container: object, volumes: object[] = []) => ({
      metadata: { name, namespace: 'shop' },
      spec: { containers: [{ name: 'main', ...container }], volumes: volumes as never[] },
    });
    const pods = [
      pod('gpu', { resources: { requests: { 'nvidia.com/gpu': '1' } } }),
      pod('files', {}, [{ name: 'v', persistentVolumeClaim: { claimName: 'shared' } }]),
      pod('lonely', { readinessProbe: {} }),
    ];
    const { ask, cluster } = await testBot({
      nodes: [
        { name: 'old', version: 'v1.34.3', pods, config: { cpuManagerPolicy: 'static' } },
        { name: 'new', version: 'v1.35.0', pods },
      ],
    });
    cluster.objects.set('/api/v1/namespaces/shop/persistentvolumeclaims/shared', {
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'shared' },
      spec: { volumeName: 'pv' },
    });
    cluster.objects.set('/api/v1/persistentvolumes/pv', {
      kind: 'PersistentVolume',
      metadata: { name: 'pv' },
      spec: { nfs: {} },
    });
    const old = await ask('restart old', /needs approval/);
    expect(textOf(old)).toMatch(
      /device plugin.*shop\/gpu[^]*Before Kubernetes 1.35.*shop\/lonely[^]*CPU manager[^]*NFS: shop\/files/,
    );
    expect(actionsOf(old)).toContain(APPROVE);
    expect(JSON.stringify(old.blocks)).not.toContain('"confirm"');
    expect(textOf(await ask('restart new', /needs approval/))).not.toMatch(/lonely|CPU manager/);
  });
});

describe('outcomes', () => {
  test('a kubelet that does not come back halts the cluster, loudly, until someone resumes', async () => {
    const { slack, ask, seen, cluster } = await testBot({
      nodes: [{ ...LEAKING, restart: 'never-returns' }, HEALTHY],
      env: { ...IMPATIENT, ALERT_CHANNEL: SECOND_CHANNEL, RESTART_MIN_READY: '0' },
    });
    const [first, second] = [
      await ask('node-1', /leaking/),
      await ask('restart node-2', /needs approval/),
    ];
    await slack.click(first, APPROVE);
    await seen(/restarting the kubelet/);
    await slack.click(second, APPROVE);
    const alarm = await seen(/needs a person now/);
    expect([alarm.channel, alarm.text]).toEqual([
      SECOND_CHANNEL,
      expect.stringContaining(`<@${APPROVER}>`),
    ]);
    await eventually(() => textOf(second)).toMatch(/not restarted[^]*are halted/);
    await eventually(() => cluster.pods).toEqual([]);
    await ask('resume', /are resumed[^]*lifts the halt after node-1/);
    await ask('restart node-2', /needs approval/);
  });

  test('a node that vanishes halts nothing', async () => {
    const { slack, ask, seen, cluster } = await testBot({
      nodes: [{ ...LEAKING, restart: 'never-returns' }, HEALTHY],
    });
    await slack.click(await ask('node-1', /leaking/), APPROVE);
    await eventually(() => cluster.pods).toHaveLength(1);
    cluster.removeNode('node-1');
    await seen(/has left the cluster/);
    await ask('restart node-2', /needs approval/);
  });

  test('the outcome goes to a DM when the message is gone', async () => {
    const { slack, ask, seen } = await testBot({ env: { RESTART_SETTLE: '2s' } });
    const summary = await ask('node-1', /leaking/);
    await slack.click(summary, APPROVE);
    slack.faults.deleteMessage(summary);
    slack.faults.expireResponseUrls();
    expect((await seen(/kubelet restarted/)).channel).toBe(dmOf(APPROVER));
  });
});

describe('a rolling restart', () => {
  const nodes = ['a', 'b', 'c'].map((name) => ({ name }));

  test('skips a node that is no longer fit, and says when memory did not fall', async () => {
    const afterRestart = { metrics: { process_resident_memory_bytes: 5e8 } };
    const { slack, ask, seen, cluster } = await testBot({
      nodes: [...nodes, { name: 'd', afterRestart }],
    });
    const offer = await ask('restart a, b, c', /Restart 3 kubelets/);
    cluster.changeNode('b', { cordoned: true });
    await slack.click(offer, APPROVE);
    await eventually(() => textOf(offer)).toMatch(
      /done: 2 of 3 kubelets[^]*b This node is cordoned/,
    );
    expect(cluster.restarts.map(({ node }) => node).toSorted()).toEqual(['a', 'c']);

    await slack.click(await ask('restart d', /needs approval/), APPROVE);
    await seen(/Memory did not fall/);
  });

  test('can be stopped by anyone', async () => {
    const { slack, ask, cluster } = await testBot({ nodes, env: { RESTART_SETTLE: '6s' } });
    const offer = await ask('restart a b c', /Restart 3 kubelets/);
    await slack.click(offer, APPROVE);
    await eventually(() => cluster.restarts).toHaveLength(1);
    await eventually(() => actionsOf(offer)).toEqual(['restart.stop']);
    await slack.click(offer, 'restart.stop', { user: NON_APPROVER });
    await eventually(() => textOf(offer)).toMatch(/stopped: 1 of 3/);
    expect(cluster.restarts).toHaveLength(1);
  });
});
