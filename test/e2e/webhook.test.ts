import { expect, onTestFinished, test } from 'vitest';
import { SECOND_CHANNEL, textOf } from '../../src/demo/slack/stand-in.ts';
import { HAS_ALERTMANAGER, startAlertmanager } from '../support/alertmanager.ts';
import { spawnBot } from '../support/bot-process.ts';
import { testSlack } from '../support/bot.ts';
import { freePort } from '../support/free-port.ts';
import { HAS_PROMETHEUS, startPrometheus } from '../support/prometheus.ts';
import { testBackend } from '../support/stores.ts';
import { labBot, labEnv, runPod } from './lab-bot.ts';
import { kubectl, kubeletScrape, sleeper } from './lab.ts';
import { hasTurn } from './rotation.ts';
import { startTripwire } from './tripwire.ts';

const NODE = 'node-2';
const TOKEN = 'a-token-for-the-lab';

test.skipIf(!HAS_PROMETHEUS || !HAS_ALERTMANAGER)(
  "Prometheus's alert on a real kubelet is answered once, although the bot is killed before it posts",
  async () => {
    const { slack, seen } = await testSlack();
    const [backend, tripwire, port] = [
      await testBackend('sqlite'),
      await startTripwire(),
      await freePort(),
    ];
    const own = { PORT: String(port), WEBHOOK_TOKEN: TOKEN, ALERT_CHANNEL: SECOND_CHANNEL };
    const env = {
      ...labEnv(),
      ...slack.env,
      ...backend.env,
      ...own,
      KUBECONFIG: tripwire.kubeconfig,
    };
    const first = await spawnBot(env);
    const measuring = tripwire.at(new RegExp(`^GET /api/v1/nodes/${NODE}/proxy/metrics`), false);

    const hook = {
      url: `http://127.0.0.1:${port}/webhooks/alertmanager`,
      http_config: { authorization: { credentials: TOKEN } },
    };
    // It sends no copy within the test, so the second bot has only the store to go by.
    const alertmanager = await startAlertmanager({
      route: { receiver: 'bot', group_wait: '0s', group_interval: '1s', repeat_interval: '4h' },
      receivers: [{ name: 'bot', webhook_configs: [hook] }],
    });
    onTestFinished(alertmanager.stop);
    const rule = { alert: 'KubeletUsesMemory', expr: 'process_resident_memory_bytes > 0' };
    const prometheus = await startPrometheus({
      scrapeConfigs: [kubeletScrape(NODE, '/metrics', '1s')],
      alerting: { rules: [rule], alertmanager: alertmanager.address },
    });
    onTestFinished(prometheus.stop);

    await measuring;
    await first.kill('SIGKILL');
    expect(slack.messages).toEqual([]);

    await spawnBot(env);
    const diagnosis = await seen(/KubeletUsesMemory fired.*node-2: /s);
    expect(textOf(diagnosis)).toMatch(/RSS: \d+ MiB/);
    const [{ labels }] = await (await fetch(`${alertmanager.url}/api/v2/alerts`)).json();
    await prometheus.stop();
    await alertmanager.resolve(labels);
    await seen(/Resolved: KubeletUsesMemory on node-2/);
    expect(slack.messages.map(({ threadTs }) => threadTs)).toEqual([null, diagnosis.ts]);
  },
);

test('a real pod leads to its node by its name and its address, and after it has gone', async () => {
  const { ask } = await labBot();
  await runPod(sleeper('e2e-paged', NODE));
  const address = await kubectl('get', 'pod', 'e2e-paged', '-o', 'jsonpath={.status.podIP}');
  await ask('e2e-paged', /default\/e2e-paged runs on node-2/);
  await ask(`${address}:8080`, /default\/e2e-paged runs on node-2/);

  await kubectl('delete', 'pod', 'e2e-paged', '--force');
  await ask('pod default/e2e-paged', /e2e-paged has gone from node-2.*node-2: /s);
});

test.runIf(hasTurn('evicted-pod'))(
  'a pod that its kubelet evicted is told of after it has been deleted',
  async () => {
    const volumes = [{ name: 'small', emptyDir: { sizeLimit: '1Mi' } }];
    const container = {
      command: ['sh', '-c', 'sleep 5; head -c 4000000 /dev/zero > /small/file; sleep 600'],
      volumeMounts: [{ name: 'small', mountPath: '/small' }],
    };
    await runPod(sleeper('e2e-evicted', NODE, { volumes }, container));
    const isEvicted = '--for=jsonpath={.status.reason}=Evicted';
    await kubectl('wait', isEvicted, '--timeout=170s', 'pod/e2e-evicted');
    await kubectl('delete', 'pod', 'e2e-evicted', '--force');
    const { ask } = await labBot();
    await ask('e2e-evicted', /e2e-evicted has gone from node-2\. It was evicted \d+ \w+ ago/);
  },
);
