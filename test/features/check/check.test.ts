import { describe, expect, test } from 'vitest';
import {
  CHANNEL_WITHOUT_BOT,
  DM_BETWEEN_PEOPLE,
  NON_APPROVER,
  buttonsOf,
  textOf,
} from '../../../src/demo/slack/stand-in.ts';
import { HEALTHY, LEAKING, actionsOf, testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

describe('a check', () => {
  test('names a leak, its culprit and its cure, and clears a healthy node', async () => {
    const podBytes = { 'batch/hungry': 9e9 };
    const { ask } = await testBot({
      nodes: [LEAKING, { ...HEALTHY, podBytes, memoryPressure: true }],
    });
    const leak = await ask('node-1', /leaking memory/);
    expect(textOf(leak)).toMatch(/v1\.36\.1 to v1\.36\.3[^]*RSS: \d+ MiB[^]*startPodSync/);
    expect(actionsOf(leak)).toEqual([
      'restart.approve',
      'restart.decline',
      'check.again',
      'check.details',
    ]);

    const healthy = await ask('node-2', /the node is short of memory/);
    expect(textOf(healthy)).toMatch(
      /short of memory, because of batch\/hungry\nbatch\/hungry holds 8.4 GiB/,
    );
    expect(actionsOf(healthy)).not.toContain('restart.approve');
  });

  test('gives the cause and the next step of every failure', async () => {
    const failures = ['forbidden', 'profiling-off', 'debugging-off', 'down', 'frozen'] as const;
    const { ask, cluster } = await testBot({
      nodes: failures.map((failure) => ({ name: failure, failure })),
      env: { KUBELET_TIMEOUT: '4s' },
    });
    await ask('forbidden', /not be measured[^]*forbidden[^]*Grant get on nodes\/proxy/);
    await ask('profiling-off', /RSS: \d+ MiB[^]*Profiling is off[^]*enableProfilingHandler/);
    await ask('debugging-off', /RSS: \d+ MiB[^]*Debug endpoints are disabled/);
    await ask('down', /not be measured[^]*kubelet is down[^]*journalctl/);
    await ask('frozen', /⏳ Reading/);
    await ask('frozen', /not be measured[^]*frozen[^]*systemctl status/);
    await ask('nowhere', /no node named nowhere[^]*search the nodes/);
    await cluster.close();
    await ask('down', /API server at 127.0.0.1:\d+ cannot be reached[^]*doctor/);
  });

  test('understands names as people type them, and asks when it cannot be sure', async () => {
    const nodes = ['web-1', 'web-2', 'ip-10-0-1-5.ec2.internal', 'all'].map((name) => ({ name }));
    const { slack, ask, press, cluster } = await testBot({ nodes });
    await ask('  `Node/WEB-1`, ', /web-1: the kubelet is healthy/);
    await ask(
      '<http://ip-10-0-1-5.ec2.internal|ip-10-0-1-5.ec2.internal>',
      /internal: the kubelet/,
    );
    await ask('replay/ip-10', /internal: the kubelet/);
    await ask('check all', /all: the kubelet/);

    const choice = await ask('web', /fits 2 nodes/);
    await press(choice, 'check.again.1', /web-2: the kubelet/);
    await ask('ip-1', /no node named ip-1/);
    const typo = await ask('wbe-1', /Did you mean/);
    expect(buttonsOf(typo)[0]!.text).toBe('web-1');
    await ask('web-1 web-2 ip-10 all nope', /4 kubelets checked[^]*nope: there is no such node/);

    const help = await ask('', /Find a node/);
    const { options } = await slack.suggest(help, 'check.pick', { value: 'EC2' });
    expect(options.map(({ text }) => text)).toEqual(['ip-10-0-1-5.ec2.internal']);

    await ask('../../secrets web-1:22 <!channel>', /no (node|cluster) named/);
    expect(cluster.requests.filter(({ path }) => /secrets|:22|%/.test(path))).toEqual([]);
  });

  test('shares one fetch among repeats, and refuses a flood politely', async () => {
    // A clock that stands still lets no allowance build up again on a slow machine.
    const nowMs = Date.now();
    const clock = { nowMs: () => nowMs, sleep: () => Promise.resolve() };
    const { slack, seen, ask, cluster } = await testBot({ clock });
    cluster.fail({ match: /proxy\/metrics/, delayMs: 4000 });
    await Promise.all(Array.from({ length: 25 }, () => slack.command('node-2')));
    const count = (pattern: RegExp) =>
      slack.messages.map(textOf).filter((text) => pattern.test(text)).length;
    await eventually(() => count(/is healthy/)).toBe(20);
    await seen(/a lot of requests/);
    expect(cluster.requests.filter(({ path }) => path.endsWith('/heap'))).toHaveLength(1);
    await ask('pause', /are paused/);
    await ask('node-2', /is healthy/, { user: NON_APPROVER });
  });

  test.each([CHANNEL_WITHOUT_BOT, DM_BETWEEN_PEOPLE])(
    'answers and restarts in %s',
    async (channel) => {
      const { slack, ask, cluster } = await testBot();
      const summary = await ask('node-1', /leaking[^]*\/invite @kubelet-check/, { channel });
      await slack.click(summary, 'restart.approve');
      await eventually(() => textOf(summary)).toMatch(/kubelet restarted/);
      expect(cluster.restartCount('node-1')).toBe(1);
    },
  );
});

describe('Details', () => {
  const names = (slack: { files: ReadonlyMap<string, { name: string }> }) =>
    [...slack.files.values()].map(({ name }) => name).toSorted();

  test('adds text first, then pictures, a report and the raw profiles to the thread', async () => {
    const { slack, ask, press } = await testBot();
    const summary = await ask('node-1', /leaking/);
    const details = await press(summary, 'check.details', /Top functions by bytes[^]*by objects/);
    expect(details.threadTs).toBe(summary.ts);
    await eventually(() =>
      slack.messages
        .filter(({ threadTs }) => threadTs === summary.ts)
        .flatMap(({ files }) => files),
    ).toHaveLength(4);
    expect(names(slack)).toEqual(['flame-graph.png', 'goroutine.pb.gz', 'heap.pb.gz', 'report.md']);
  });

  test('keeps the profiles back when told to, and explains blocked uploads', async () => {
    const { slack, ask, press } = await testBot({ env: { SHARE_PROFILES: 'false' } });
    const summary = await ask('node-1', /leaking/);
    await slack.click(summary, 'check.details');
    await eventually(() => slack.messages.flatMap(({ files }) => files)).toHaveLength(2);
    expect(names(slack)).toEqual(['flame-graph.png', 'report.md']);
    slack.faults.blockUploads();
    // So soon after the first, a click on the same button would be half of a double click.
    const next = await ask('node-1', /leaking/);
    await press(next, 'check.details', /could not be uploaded[^]*admin has blocked[^]*--report/);
  });
});
