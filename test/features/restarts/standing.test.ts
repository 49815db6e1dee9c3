import { expect, test } from 'vitest';
import {
  APPROVER,
  APPROVER_GROUP,
  NON_APPROVER,
  SECOND_APPROVER,
  SECOND_CHANNEL,
  textOf,
} from '../../../src/demo/slack/stand-in.ts';
import { DAY_MS, GIB, MIB, MINUTE_MS } from '../../../src/core/node/units.ts';
import { runCli } from '../../support/bot-process.ts';
import { HEALTHY, LEAKING, movableClock, testBot } from '../../support/bot.ts';
import type { FaultyNode } from '../../support/faulty-cluster.ts';
import { eventually } from '../../support/time.ts';

const APPROVE = 'standing.approve';
const ASK = 'auto-restart pod-sync-context for 10d';

/** It has leaked 250 MiB in three days, so 290 MiB last it two more, and 3 GiB a month. */
const leaking = (name: string, availableBytes: number, more: Partial<FaultyNode> = {}) => ({
  ...LEAKING,
  name,
  uid: name,
  stretch: 75,
  capacityBytes: 8 * GIB,
  availableBytes,
  ...more,
});
const SOON = leaking('soon', 290 * MIB);
const LATER = leaking('later', 3 * GIB);

async function standingBot(nodes: FaultyNode[], env = {}) {
  const clock = movableClock();
  const bot = await testBot({
    nodes,
    clock,
    withPast: true,
    env: { RESTART_STANDING_MAX: '30d', ...env },
  });
  return {
    ...bot,
    clock,
    restarted: () => bot.cluster.restarts.map(({ node }) => node),
    grant: async (command = ASK) => {
      const offer = await bot.ask(command, /needs approval/);
      await bot.slack.click(offer, APPROVE);
      return offer;
    },
  };
}

test('a plan says who will not last, what that takes, and what it cannot tell', async () => {
  const { ask } = await standingBot([SOON, LATER, HEALTHY, { name: 'down', failure: 'down' }]);
  const plan = textOf(await ask('plan for 2 weeks', /1 of 4 nodes in replay will not last/));
  expect(plan).toMatch(/Getting there takes about [34] restarts[^]*soon evictions from/);
  expect(plan).toMatch(/Not measured: down[^]*auto-restart replay\/pod-sync-context until DATE/);
  await ask('plan replay for 1h', /❓ It is not known whether/);
  await ask('plan for 1h -l kubernetes.io/hostname in (later, node-2)', /✅ Every node/);
  await ask('plan', /Until when\?/);
  await ask('plan until 01/02', /either number could be the month/);
  await ask('plan elsewhere until friday', /elsewhere/);
});

test('a plan is not green over a leaking node in trouble, and names what stands in the way', async () => {
  const nodes = [
    { ...SOON, cordoned: true },
    { ...LATER, memoryPressure: true },
  ];
  const { ask } = await standingBot(nodes);
  await ask('plan for 1h', /❓ It is not known whether[^]*In trouble now: later/);
  await ask('plan for 2 weeks', /🔴 1 of 2 nodes[^]*a gate keeps the bot from restarting them/);
  await ask('pause', /paused/);
  await ask('plan for 60 days', /Restarts in replay are paused/);
});

test('a standing approval that could restart nothing is refused', async () => {
  const { ask } = await standingBot([{ ...SOON, version: 'v1.36.1+k3s1' }], {
    RESTART_UNIT: 'k3s-agent',
  });
  await ask(ASK, /could restart none of the nodes[^]*On k3s this also restarts/);
});

test('there is no standing approval until the operator allows it, nor a longer one', async () => {
  await (await standingBot([SOON], { RESTART_STANDING_MAX: '0' })).ask(ASK, /RESTART_STANDING_MAX/);
  const { ask } = await standingBot([SOON], { RESTART_STANDING_MAX: '7d' });
  await ask(ASK, /lasts 7 days at most/);
  await ask('auto-restart pod-sync for 2d', /The leaks here: pod-sync-context/);
});

test('two approvers let it restart what is due, quietly and on the record, until anyone ends it', async () => {
  const other = leaking('other', 150 * MIB, { recording: 'held-log-streams' });
  const env = { RESTART_SECOND_APPROVER: 'true' };
  const { slack, ask, press, cluster, clock, backend, restarted } = await standingBot(
    [SOON, LATER, other],
    env,
  );
  const offer = await ask(ASK, /covers 2 nodes now, of which 1 would not last/);
  await press(offer, APPROVE, /not an approver/, { user: NON_APPROVER });
  const call = await press(offer, APPROVE, /standing approval in replay needs a second approver/);
  expect(call.text).toContain(`<@${SECOND_APPROVER}>`);
  await press(offer, APPROVE, /it takes two people/);
  expect(restarted()).toEqual([]);

  const from = slack.messages.length;
  await slack.click(offer, APPROVE, { user: SECOND_APPROVER });
  await eventually(() => textOf(offer)).toMatch(/So far: 1 restart, which freed 2\d\d MiB/);
  expect([restarted(), slack.messages.slice(from)]).toEqual([['soon'], []]);
  const trail = JSON.parse((await runCli(['audit', '--json'], backend.env)).stdout);
  const { requestId: id } = trail.find(({ event }) => event === 'approved');
  expect(trail.find(({ event }) => event === 'started')).toMatchObject({
    grant: { id, approvers: [APPROVER, SECOND_APPROVER] },
    text: expect.stringContaining(`under standing approval ${id}`),
  });
  await ask('digest now', /Standing approval in replay: pod-sync-context until .*1 restart so far/);

  await ask('auto-restart pod-sync-context off', /ended 1 standing approval/, {
    user: NON_APPROVER,
  });
  cluster.changeNode('later', { availableBytes: 110 * MIB });
  await ask('later', /critical/);
  clock.aheadMs += 20 * MINUTE_MS;
  await ask('auto-restart', /There is no standing approval/);
  await eventually(() => textOf(offer)).toMatch(/has ended[^]*<@U0TEAMMATE1> ended it/);
  expect(restarted()).toEqual(['soon']);
});

test('a hazard, or a node that cannot prove the leak, asks a person in its thread', async () => {
  const picky = { metadata: { name: 'picky' }, spec: { nodeSelector: { disk: 'ssd' } } };
  const nodes = [leaking('doomed', 290 * MIB, { pods: [picky] }), leaking('blind', 110 * MIB)];
  const { ask, slack, seen, cluster, restarted } = await standingBot(nodes);
  const offer = await ask(ASK, /needs approval/);
  cluster.changeNode('blind', { failure: 'profiling-off' });
  await slack.click(offer, APPROVE);
  const call = await seen(/2 nodes in replay need a person/);
  expect(textOf(call)).toMatch(
    /blind The node itself does not prove[^]*doomed The new kubelet would kill default\/picky/,
  );
  expect([call.threadTs, call.text.includes(`<@${APPROVER}>`), restarted()]).toEqual([
    offer.ts,
    true,
    [],
  ]);
});

test('it keeps to its selector, and suspends itself when a restart frees little', async () => {
  const stubborn = {
    labels: { pool: 'web' },
    afterRestart: { metrics: { process_resident_memory_bytes: 355 * MIB } },
  };
  const nodes = [
    leaking('batch', 120 * MIB),
    leaking('web-1', 200 * MIB, stubborn),
    leaking('web-2', 290 * MIB, stubborn),
  ];
  const { grant, seen, restarted } = await standingBot(nodes);
  const offer = await grant(`${ASK} -l pool=web`);
  await seen(/has stopped[^]*The restart of web-1 freed little/);
  await eventually(() => textOf(offer)).toMatch(/is suspended/);
  expect(restarted()).toEqual(['web-1']);
});

test('it gives notice, and ends at its date', async () => {
  const { grant, seen, ask, clock } = await standingBot([LATER]);
  const offer = await grant();
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);
  clock.aheadMs += 8.5 * DAY_MS;
  await ask('resume', /./);
  const notice = await seen(/ends on .*To go on/);
  expect([notice.threadTs, notice.text.includes('<@')]).toEqual([offer.ts, false]);
  clock.aheadMs += 1.5 * DAY_MS;
  await ask('resume', /./);
  await eventually(() => textOf(offer)).toMatch(/It has reached its date/);
});

test('it ends when its approver is no longer one', async () => {
  const { grant, seen, slack, ask, clock } = await standingBot([LATER], {
    RESTART_APPROVERS: APPROVER_GROUP,
  });
  const offer = await grant();
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);
  slack.groups.set(APPROVER_GROUP, [SECOND_APPROVER]);
  clock.aheadMs += 2 * MINUTE_MS;
  await ask('pause', /paused/);
  await seen(/has stopped[^]*An approver has since lost that right/);
});

test('it ends when the fix is verified', async () => {
  const { grant, ask, cluster, clock } = await standingBot([LATER]);
  const offer = await grant();
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);
  cluster.changeNode('later', {
    recording: 'healthy-busy',
    version: 'v1.36.3',
    processStartMs: Date.now() - 60 * MINUTE_MS,
  });
  await ask('later', /healthy/);
  clock.aheadMs += 2 * MINUTE_MS;
  await ask('resume', /./);
  await eventually(() => textOf(offer)).toMatch(/The fix is verified/);
});

test('the button after a restart asks for one, and a covered alert notifies nobody', async () => {
  const env = { ALERT_CHANNEL: SECOND_CHANNEL, ALERT_MENTION: APPROVER_GROUP };
  const { slack, ask, press, seen, cluster } = await standingBot(
    [leaking('first', 3 * GIB), LATER],
    env,
  );
  const request = await ask('restart first', /needs approval/);
  await slack.click(request, 'restart.approve');
  await eventually(() => textOf(request)).toMatch(/\[Restart whenever needed…\]/);
  const offer = await press(
    request,
    'standing.ask',
    /A standing approval in replay needs approval/,
  );
  await slack.click(offer, APPROVE);
  await eventually(() => textOf(offer)).toMatch(/Restarting whenever needed/);

  cluster.changeNode('later', { availableBytes: 400 * MIB });
  await ask('later', /leaking/);
  const alert = await seen(/has a leak[^]*Covered by the standing approval/);
  expect(textOf(alert) + alert.text).not.toMatch(/\[Restart|<[@!]/);
});

test('a plan knows that a restarted kubelet will leak again, at its earlier rate', async () => {
  const { slack, ask } = await standingBot([SOON]);
  const request = await ask('restart soon', /needs approval/);
  await slack.click(request, 'restart.approve');
  await eventually(() => textOf(request)).toMatch(/kubelet restarted/);
  // It has about 440 MiB of room now, and leaked 64 to 85 MiB a day.
  await ask('plan for 3 days', /✅ Every node/);
  await ask('plan for 8 days', /1 of 1 node in replay will not last[^]*about [12] restart/);
  await ask(ASK, /covers 1 node now, of which 1 would not last/);
});
