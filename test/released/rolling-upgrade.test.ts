import { describe, expect, onTestFinished, test } from 'vitest';
import { APPROVER, SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { WEEKDAYS } from '../../src/model/calendar.ts';
import { MINUTE_MS } from '../../src/model/units.ts';
import { testSlack } from '../support/bot.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';
import { STORE_KINDS, testBackend } from '../support/stores.ts';
import { CURRENT_BUILD, type ServingBuild, buildOf, hasCommit, serveBuild } from './builds.ts';
import { RELEASES } from './fixtures.ts';
import { GARBLED, auditTrail, podsAskedFor, troubleIn, untilSwept } from './observing.ts';

const APPROVE = 'restart.approve';
const LEAKING = { recording: 'context-leak', version: 'v1.36.1' } as const;

function isInHistory(release: string) {
  if (hasCommit(release)) return true;
  const line = `!!! SKIPPED: the rolling upgrade from ${release}, for want of that commit`;
  if (process.env.CI === 'true') throw new Error(`A skip fails under CI:\n${line}`);
  console.warn(line);
  return false;
}

async function setUp() {
  const chat = await testSlack();
  const nodes = ['web-1', 'web-2', 'web-3'].map((name) => ({ name }));
  const cluster = await startFaultyCluster({ nodes, downtimeMs: 200 });
  onTestFinished(() => cluster.close());
  const backend = await testBackend('redis');
  const env = {
    // In HTTP mode, the test can choose the replica that Slack reaches.
    ...chat.slack.httpEnv,
    ...backend.env,
    KUBECONFIG: cluster.kubeconfig,
    PORT: '0',
    SWEEP_INTERVAL: '1s',
    ALERT_CHANNEL: SECOND_CHANNEL,
    ALERT_MIN_SEVERITY: 'low',
    RESTART_APPROVERS: APPROVER,
    RESTART_SETTLE: '0',
  };
  return {
    ...chat,
    cluster,
    backend,
    start: async (build: string, more = {}) => {
      const bot = await serveBuild(build, { ...env, ...more });
      onTestFinished(async () => {
        await bot.stop('SIGKILL');
      });
      return bot;
    },
    via: ({ url }: ServingBuild) => {
      chat.slack.deliverTo(`${url}/slack/events`);
      return chat;
    },
  };
}

describe.each(RELEASES)('a rolling upgrade from %s', (release) => {
  test.skipIf(!isInHistory(release) || !STORE_KINDS.includes('redis'))(
    'alerts once, restarts once, and can be rolled back',
    { timeout: 5 * MINUTE_MS },
    async () => {
      const releasedBuild = await buildOf(release);
      const { slack, seen, cluster, backend, start, via } = await setUp();
      const [old, fresh] = await Promise.all([start(releasedBuild), start(CURRENT_BUILD)]);

      for (const name of ['leak-1', 'leak-2']) cluster.addNode({ name, ...LEAKING });
      await seen(/have the same leak/);
      for (const bot of [old, fresh]) {
        await via(bot).ask('leak-2', /is leaking/);
        await via(bot).ask('all', /2 leaking, 3 healthy/);
      }

      // Both get a click on the release's button, at once.
      const summary = await via(old).ask('leak-1', /is leaking/);
      await Promise.all([old, fresh].map((bot) => via(bot).slack.click(summary, APPROVE)));
      await expect.poll(() => textOf(summary)).toMatch(/kubelet restarted/);

      // Each obeys the other's pause, and approves the other's request.
      for (const [one, other, node] of [
        [old, fresh, 'web-1'],
        [fresh, old, 'web-2'],
      ] as const) {
        const request = await via(one).ask(`restart ${node}`, /needs approval/);
        await via(one).ask('pause', /are paused/);
        await via(other).press(request, APPROVE, /are paused/);
        await via(other).ask('resume', /are resumed/);
        await via(other).slack.click(request, APPROVE);
        await expect.poll(() => textOf(request)).toMatch(/kubelet restarted/);
      }

      // Alone, the current build is sure to be the last to write each kind of record.
      expect(await old.stop()).toBe(0);
      await untilSwept(cluster, 'web-3');
      await via(fresh).ask('leak-2', /is leaking/);
      await via(fresh).ask('snooze web-3 1d', /snoozed/);
      await via(fresh).ask('digest 0 9 29 2 *', /Next:/);
      await via(fresh).ask('pause', /are paused/);
      expect(await fresh.stop()).toBe(0);

      const rolledBack = await start(releasedBuild);
      const { ask } = via(rolledBack);
      await ask('all', /1 leaking, 4 healthy/);
      await ask('leak-2', /is leaking/);
      await ask('history', /web-2 restarted/);
      await ask('snooze', /web-3 in replay/);
      await ask('digest', /0 9 29 2/);
      await ask('restart web-3', /are paused/);
      await untilSwept(cluster, 'web-3');
      expect(await rolledBack.stop()).toBe(0);

      const alerts = slack.messages.filter(({ channel }) => channel === SECOND_CHANNEL);
      expect(alerts.map(textOf)).toEqual([expect.stringMatching(/have the same leak/)]);
      const nodes = ['leak-1', 'web-1', 'web-2'];
      expect(cluster.restarts.map(({ node }) => node)).toEqual(nodes);
      expect(podsAskedFor(cluster)).toEqual(nodes);
      const outcomes = (await auditTrail(backend.env)).filter(({ event }) => event === 'restarted');
      expect(outcomes.map(({ node }) => node)).toEqual(nodes);

      const logLines = [old, fresh, rolledBack].flatMap((bot) => bot.output().split('\n'));
      expect(troubleIn(logLines)).toEqual([]);
      const versions = slack.messages.flatMap((message) => [message, ...message.edits]);
      const tables = [...slack.files.values()].map(({ bytes }) => bytes.toString());
      expect([...versions.map(textOf), ...tables].join('\n')).not.toMatch(GARBLED);
    },
  );

  test.skipIf(!isInHistory(release) || !STORE_KINDS.includes('redis'))(
    "never takes an approved restart of containerd for the kubelet's",
    { timeout: 5 * MINUTE_MS },
    async () => {
      const releasedBuild = await buildOf(release);
      const { cluster, start, via } = await setUp();
      const units = () =>
        cluster.restarts.map(({ node, pod }) => [node, pod.spec!.containers[0]!.args![2]]);
      const farDay = WEEKDAYS[(new Date().getUTCDay() + 3) % 7];

      const first = await start(CURRENT_BUILD, {
        RESTART_RUNTIME: 'true',
        RESTART_WINDOWS: `${farDay} 09:00-10:00`,
      });
      const request = await via(first).ask('restart web-1 --runtime', /needs approval/);
      await via(first).slack.click(request, APPROVE);
      await expect.poll(() => textOf(request)).toMatch(/restart waiting/);
      expect(await first.stop()).toBe(0);

      // With no windows it would run all that it can see, as it does this request of its own.
      const old = await start(releasedBuild);
      const own = await via(old).ask('restart web-2', /needs approval/);
      await via(old).slack.click(own, APPROVE);
      await expect.poll(() => textOf(own)).toMatch(/kubelet restarted/);
      expect(await old.stop()).toBe(0);
      expect(units()).toEqual([['web-2', 'kubelet']]);

      await start(CURRENT_BUILD, { RESTART_RUNTIME: 'true' });
      await expect.poll(() => textOf(request)).toMatch(/containerd restarted/);
      expect(units().slice(1)).toEqual([['web-1', 'containerd']]);
    },
  );
});
