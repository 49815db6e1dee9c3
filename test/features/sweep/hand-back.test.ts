import { describe, expect, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { HEALTHY, LEAKING, runApp, testBot } from '../../support/bot.ts';
import { testCluster } from '../../support/fleet.ts';
import { STORE_KINDS, storedValue } from '../../support/stores.ts';

/** Two replicas. The second sees the same cluster through credentials of its own. */
async function twoReplicas() {
  const bot = await testBot({ store: 'redis', env: { SWEEP_INTERVAL: '0' } });
  const other = await testCluster(bot.cluster.context, [LEAKING, HEALTHY]);
  const second = await runApp({ ...bot.env, KUBECONFIG: other.kubeconfig });
  const store = await bot.backend.open();
  return {
    ...bot,
    other,
    handedBack: () => second.logLines.filter((line) => line.includes('handed back')).length,
    askAnew: async () => {
      await store.delete('sweep:replay');
      return textOf(await bot.ask('all', /healthy|forbade/));
    },
    summary: () => storedValue(store, 'sweep:replay'),
  };
}

describe.skipIf(!STORE_KINDS.includes('redis'))('a replica whose credentials fail', () => {
  test.each([
    { refused: 'the list of nodes', match: /nodes$/ },
    { refused: 'every kubelet', match: /proxy/ },
  ])('for $refused hands the sweep back', async ({ match }) => {
    const { other, handedBack, askAnew } = await twoReplicas();
    other.fail({ match, status: 401, times: Infinity });
    for (let asked = 0; asked < 20 && handedBack() === 0; asked++) {
      expect(await askAnew()).toContain('1 leaking, 1 healthy');
    }
    expect(handedBack()).toBeGreaterThan(0);
  });

  test('says so once no replica can read the cluster', async () => {
    const { cluster, other, askAnew, summary } = await twoReplicas();
    for (const each of [cluster, other])
      each.fail({ match: /nodes$/, status: 403, times: Infinity });
    expect(await askAnew()).toContain('forbade');
    expect(await summary()).toMatchObject({ problem: { code: 'forbidden' }, measuredAtMs: null });
  });
});
