import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { HOUR_MS, MIB, MINUTE_MS } from '../../src/core/node/units.ts';
import { WEEKDAYS } from '../../src/core/time/calendar.ts';
import { movableClock } from '../support/bot.ts';
import { kubeletOn } from '../support/stores.ts';
import { checkInLab, labBot } from './lab-bot.ts';
import { kubectl, kubeletStarts } from './lab.ts';
import { LEAKING_NODE as NODE, LEAKING_PODS, recordedReadings } from './leaking-node.ts';
import { FULL } from './rotation.ts';

/** A forecast takes a quarter of an hour of readings, so for the bot the kubelet ages this much faster. */
const PACE = 4;
const PATIENCE = { timeout: 30 * MINUTE_MS };

/** Open now, and next in a week, by when the leak would have filled the node. So it cannot wait. */
function weeklyWindow(nowMs: number) {
  const [from, to] = [new Date(nowMs - HOUR_MS), new Date(nowMs + 6 * HOUR_MS)];
  const timeOf = (date: Date) => date.toISOString().slice(11, 16);
  return `${WEEKDAYS[from.getUTCDay()]} ${timeOf(from)}-${timeOf(to)}`;
}

/** A bot that has watched the kubelet since its start, once a restart would free enough to be due. */
async function botWithDueLeak() {
  const leakedBytes = async () => (await checkInLab(NODE)).leak?.bytes ?? 0;
  await expect.poll(leakedBytes, { ...PATIENCE, interval: 10_000 }).toBeGreaterThan(16 * MIB);
  const recorded = recordedReadings();
  const startMs = recorded[0]!.processStartMs!;
  const aheadAt = (atMs: number) => Math.round((PACE - 1) * (atMs - startMs));
  const readings = recorded.map((each) => ({ ...each, atMs: each.atMs + aheadAt(each.atMs) }));
  const uid = await kubectl('get', 'node', NODE, '-o', 'jsonpath={.metadata.uid}');
  const clock = movableClock();
  clock.aheadMs = aheadAt(Date.now());
  const env = {
    RESTART_STANDING_MAX: '7d',
    RESTART_WINDOWS: weeklyWindow(clock.nowMs()),
    SWEEP_INTERVAL: '20s',
  };
  const past = [{ target: kubeletOn('lab', NODE), uid, readings }];
  const { slack, ask } = await labBot(env, 'sqlite', clock, past);

  /** The clock keeps its pace only here, so that a restart's own deadlines pass in real time. */
  async function expectDue() {
    const plan = async () => {
      clock.aheadMs = aheadAt(Date.now());
      await ask(NODE, /RSS|measured/);
      return textOf(await ask('plan for 3d', /last/));
    };
    const isNow = (text: string) =>
      Date.parse(/the first on (.*? UTC)/.exec(text)?.[1] ?? '') <= clock.nowMs();
    await expect.poll(plan, { timeout: 10 * MINUTE_MS, interval: 15_000 }).toSatisfy(isNow);
  }
  async function grant() {
    const offer = await ask('auto-restart pod-sync-context for 1d', /needs approval/);
    await slack.click(offer, 'standing.approve');
    await expect.poll(() => textOf(offer)).toMatch(/Restarting whenever needed/);
    return offer;
  }
  await expectDue();
  return { ask, grant, expectDue };
}

test.runIf(FULL)('after `off`, a granted leak is not restarted', PATIENCE, async () => {
  const { ask, grant, expectDue } = await botWithDueLeak();
  const before = await kubeletStarts(NODE);
  // The cordon keeps the approval from acting before it is ended.
  await kubectl('cordon', NODE);
  const ended = await grant();
  await ask('auto-restart pod-sync-context off', /ended 1/);
  await kubectl('uncordon', NODE);
  // Past the quarter of an hour after which it would have tried the node again.
  for (let minutes = 0; minutes < 17; minutes++) await sleep(MINUTE_MS / PACE).then(expectDue);
  expect(textOf(ended)).toMatch(/has ended[^]*It made 0 restarts/);
  expect(await kubeletStarts(NODE)).toBe(before);
});

test('a granted leak is restarted with no click', PATIENCE, async () => {
  const { grant } = await botWithDueLeak();
  const before = await kubeletStarts(NODE);
  const standing = await grant();
  await expect.poll(() => textOf(standing)).toMatch(/So far: 1 restart|suspended/);
  console.info(textOf(standing));
  expect(textOf(standing)).toContain('So far: 1 restart');
  expect(textOf(standing)).toContain(`${LEAKING_PODS} of ${LEAKING_PODS} pods ready`);
  expect(await kubeletStarts(NODE)).toBe(before + 1);
});
