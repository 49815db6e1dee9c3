import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { GIB, MINUTE_MS } from '../../src/core/node/units.ts';
import { movableClock } from '../support/bot.ts';
import { labBot } from './lab-bot.ts';
import { FULL, kubectl, kubeletStarts, onNode } from './lab.ts';

const NODE = 'node-1';
const CONFIG = '/etc/kubernetes/kubelet.yaml';
const ASK = 'auto-restart pod-sync-context for 1d';

/** Puts a soft eviction threshold just below what is free. Its grace period outlasts the test. */
async function bringEvictionsNear() {
  const summary = JSON.parse(
    await kubectl('get', '--raw', `/api/v1/nodes/${NODE}/proxy/stats/summary`),
  );
  const threshold = summary.node.memory.availableBytes - GIB / 2;
  const lines = `evictionSoft: {memory.available: "${threshold}"}\\nevictionSoftGracePeriod: {memory.available: 24h}\\n`;
  await onNode(NODE, `printf '${lines}' >>${CONFIG}; systemctl restart kubelet`);
  onTestFinished(async () => {
    await onNode(NODE, `sed -i /^evictionSoft/d ${CONFIG}; systemctl restart kubelet`);
  });
}

// It waits minutes for the leak to grow enough to be worth a restart.
test.runIf(FULL)(
  'a granted leak is restarted with no click, and after `off` it is not',
  { timeout: 30 * MINUTE_MS },
  async () => {
    await bringEvictionsNear();
    const clock = movableClock();
    const { slack, ask } = await labBot(
      { RESTART_STANDING_MAX: '7d', SWEEP_INTERVAL: '20s' },
      'sqlite',
      clock,
    );
    async function grant() {
      const offer = await ask(ASK, /needs approval/);
      await slack.click(offer, 'standing.approve');
      await expect.poll(() => textOf(offer)).toMatch(/Restarting whenever needed/);
      return offer;
    }
    // A forecast takes a quarter of an hour of readings, so the bot's clock runs fast until there is one.
    const isDueNow = (plan: string) =>
      Date.parse(/the first on (.*? UTC)/.exec(plan)?.[1] ?? '') <= clock.nowMs();
    const isDue = async () => {
      await sleep(15_000);
      clock.aheadMs += MINUTE_MS;
      const summary = textOf(await ask(NODE, /RSS|measured/));
      return (
        /leaking[^]*pod evictions/.test(summary) &&
        isDueNow(textOf(await ask('plan for 3d', /last/)))
      );
    };
    await expect.poll(isDue, { timeout: 25 * MINUTE_MS }).toBe(true);
    const before = await kubeletStarts(NODE);

    // The cordon keeps the first approval from acting before it is ended.
    await kubectl('cordon', NODE);
    const ended = await grant();
    await ask('auto-restart pod-sync-context off', /ended 1/);
    await kubectl('uncordon', NODE);
    // Past the quarter of an hour after which it would have tried the node again.
    for (let minutes = 0; minutes < 16; minutes += 1.25) await isDue();
    await expect.poll(isDue, { timeout: 10 * MINUTE_MS }).toBe(true);
    expect(textOf(ended)).toMatch(/has ended[^]*It made 0 restarts/);
    expect(await kubeletStarts(NODE)).toBe(before);

    const standing = await grant();
    await expect.poll(() => textOf(standing)).toMatch(/So far: 1 restart|suspended/);
    console.info(textOf(standing));
    expect(textOf(standing)).toMatch(/So far: 1 restart[^]*70 of 70 pods ready/);
    expect(await kubeletStarts(NODE)).toBe(before + 1);
  },
);
