import { expect, test } from 'vitest';
import { eventually } from '../../support/time.ts';
import { demoBot } from './every-view.ts';

const HOUR_SECONDS = 3600;
const secondsOf = (iso: string) => Date.parse(iso) / 1000;

test('after containerd restarts, `all`, the check and `history` say freed and not fixed', async () => {
  const bot = await demoBot(['node-10']);
  expect((await bot.all()).rows['node-10']).toMatchObject({ status: 'trouble' });

  bot.restartRuntime('node-10');
  bot.wait();
  const { text, rows } = await bot.all();
  expect(rows['node-10']).toMatchObject({ status: 'watch', others: '' });
  expect(text).toMatch(/node-10 \(containerd\)/);
  expect(await bot.check('node-10')).toMatchObject({ status: 'watch' });

  const history = await bot.history('node-10');
  expect(history).toMatch(/freed: A restart of containerd .* no proof of a fix/);
  expect(history).not.toMatch(/ended|runtime/);
  // It will be back, so the plan keeps a date for it.
  expect(await bot.plan()).toHaveProperty('node-10');
});

test("a node's forecast in a plan is its own, whatever becomes of its neighbours", async () => {
  const bot = await demoBot([
    'node-1',
    'node-2',
    'node-3',
    'node-5',
    'node-8',
    'node-9',
    'node-11',
  ]);
  const before = (await bot.plan())['node-9'];
  bot.restartKubelet('node-1');
  bot.wait();
  const after = (await bot.plan())['node-9'];
  await bot.check('node-9');
  const { observedAt, forecast } = (await bot.api())['node-9'];

  for (const planned of [before, after]) {
    const offBy = Math.abs(planned - secondsOf(observedAt) - forecast.earliestSeconds);
    expect(offBy).toBeLessThan(6 * HOUR_SECONDS);
  }
});

test('a restarted kubelet has one deadline, in the outcome, its check and a plan', async () => {
  const bot = await demoBot(['node-1']);
  const summary = await bot.ask('node-1', /is leaking/);
  await bot.slack.click(summary, 'restart.approve');
  const promised = () =>
    /next restart by [^\]]*?"timestamp":(\d+)/.exec(JSON.stringify(summary.blocks))?.[1];
  await eventually(promised).toBeDefined();
  bot.wait();
  const planned = (await bot.plan())['node-1'];
  const { text } = await bot.check('node-1');
  const { previousLeak, observedAt } = (await bot.api())['node-1'];

  expect(Math.abs(planned - secondsOf(previousLeak.dueAt))).toBeLessThan(HOUR_SECONDS);
  expect(Math.abs(planned - Number(promised()))).toBeLessThan(HOUR_SECONDS);
  const days = Math.round((planned - secondsOf(observedAt)) / HOUR_SECONDS / 24);
  expect(text).toContain(`within ${days} days`);
});

test('while the API server is down, the API calls no node healthy, and ends no leak', async () => {
  const bot = await demoBot(['node-1', 'node-2']);
  await bot.all();
  bot.setOutage(true);
  for (let sweeps = 0; sweeps < 12; sweeps++) {
    bot.wait();
    expect((await bot.all()).text).toMatch(/1 leaking when last measured, 1 not measured/);
  }
  expect(await bot.api()).toMatchObject({
    'node-1': { status: 'trouble', verdict: 'leak' },
    'node-2': { status: 'unknown', verdict: 'unknown', rssBytes: null },
  });
  expect(Object.keys(await bot.api('?status=unknown,watch'))).toEqual(['node-2']);
  expect(await bot.api('?verdict=healthy')).toEqual({});

  bot.setOutage(false);
  bot.wait();
  await bot.all();
  expect(Object.keys(await bot.api('?status=ok'))).toEqual(['node-2']);
}, 120_000);
