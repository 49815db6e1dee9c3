import { describe, expect, test } from 'vitest';
import { HOUR_MS } from '../../../src/core/node/units.ts';
import { APPROVER, CHANNEL } from '../../../src/demo/slack/cast.ts';
import { runCli } from '../../support/bot-process.ts';
import { HEALTHY, LEAKING, testBot } from '../../support/bot.ts';
import { testFleet } from '../../support/fleet.ts';
import { storageOn, STORE_KINDS, testBackend, testStore } from '../../support/stores.ts';

const DAMAGE = ['{"format":2,"val', '{"format":2,"value":7}', '{"format":2,"value":[{}]}', 'null'];

describe.each(STORE_KINDS)('on %s', (kind) => {
  test('a damaged ledger halts restarts, since it may have held a pause', async () => {
    const { ask, backend, logLines } = await testBot({ store: kind });
    await ask('pause', /are paused/);
    await (await backend.open()).set('restarts:replay', '{"format":2,"value":{"pau');
    await ask('restart node-1', /halted, since the record of them was damaged/);
    expect(logLines.join()).toMatch(/"record":"restarts:replay".*A damaged record was set aside/);
    await ask('resume', /are resumed/);
    await ask('restart node-1', /needs approval/);
  });
});

test.each(DAMAGE)(
  'a sweep sets aside every record that holds %s, and judges every node',
  async (text) => {
    const { sweep, store, snoozes } = await testFleet([LEAKING, HEALTHY]);
    await sweep();
    await snoozes.snooze(
      { kind: 'person', userId: APPROVER, channelId: CHANNEL },
      'node-2',
      HOUR_MS,
    );
    const keys = (await store.keys('')).filter((key) =>
      /^(node|roster|sweep|incidents|snoozes):/.test(key),
    );
    expect(new Set(keys.map((key) => key.split(':')[0])).size).toBe(5);
    for (const key of keys) await store.set(key, text);
    expect(await sweep()).toMatchObject({ problem: null, counts: { leak: 1, healthy: 1 } });
    expect(await Promise.all(keys.map((key) => `damaged:${key}`).map(store.get))).toEqual(
      keys.map(() => text),
    );
  },
);

test('the whole items of a damaged list are kept', async () => {
  const store = await testStore();
  const whole = { kind: 'node', name: 'a', fromMs: 0, untilMs: 1, userId: 'U1' };
  await store.set('snoozes:prod', JSON.stringify({ format: 2, value: [{ kind: 'node' }, whole] }));
  expect(await storageOn(store).tables.snoozes.get('prod')).toEqual([whole]);
});

test('doctor names what is damaged or set aside, and `audit` prints the rest of its trail', async () => {
  const backend = await testBackend('sqlite');
  const store = await backend.open();
  const { audit, tables } = storageOn(store);
  const entry = { at: new Date(0).toISOString(), sequence: 1, cluster: 'prod', node: null };
  await audit.append({ ...entry, requestId: null, event: 'paused', by: 'U1', text: 'Paused.' });
  await store.append('audit', 1, '{"format":1,"value":{"at":5}}');
  for (const key of ['node:prod/a', 'node:prod/b']) await store.set(key, '{"format":2,"value":{}}');
  await tables.histories.get('prod/b');

  const { stdout } = await runCli(['doctor'], { ...backend.env, KUBECONFIG: '/absent' });
  expect(stdout).toMatch(/warn +Damaged: node:prod\/a \(uid: .*audit entry 2/);
  expect(stdout).toMatch(/warn +Damaged, and set aside: damaged:node:prod\/b/);
  const trail = await runCli(['audit', '--json'], backend.env);
  expect(JSON.parse(trail.stdout)).toMatchObject([{ event: 'paused' }]);
  expect(trail.stderr).toContain('A damaged audit entry was skipped');
});
