import { expect } from 'vitest';
import { MINUTE_MS } from '../../../src/core/node/units.ts';
import { demoFleet } from '../../../src/demo/fleet.ts';
import { textOf } from '../../../src/demo/slack/message.ts';
import { testBot } from '../../support/bot.ts';
import { eventually, useTestTime } from '../../support/time.ts';

const API_TOKEN = 'a-token-that-is-long-enough-for-the-api';
const STATUS_BY_MARK = {
  '🚨': 'trouble',
  '🔴': 'trouble',
  '🟠': 'trouble',
  '🟡': 'watch',
  '❓': 'unknown',
  '🟢': 'ok',
};

/** A bot on some of the demo's nodes, with what can befall them and each way to ask about them. */
export async function demoBot(names: readonly string[]) {
  const time = useTestTime();
  const specs = demoFleet(time.nowMs()).filter(({ name }) => names.includes(name));
  const bot = await testBot({
    nodes: specs,
    withPast: true,
    env: { API_TOKEN, RESTART_RUNTIME: 'true' },
  });
  const { ask, slack, cluster } = bot;
  const url = `http://127.0.0.1:${bot.app.port}`;
  const get = (path: string) =>
    fetch(url + path, { headers: { authorization: `Bearer ${API_TOKEN}` } });
  const replayed = (name: string) => cluster.state.nodes.get(name)!;
  let isDown = false;
  let machines = 0;
  cluster.fail({ match: { test: () => isDown } as RegExp, status: 500, times: Infinity });

  return {
    ...bot,
    /** Long enough for the next `all` to sweep anew. */
    wait: () => void (time.skippedMs += 5 * MINUTE_MS),
    setOutage: (isOn: boolean) => void (isDown = isOn),
    restartKubelet: (name: string) => replayed(name).comeBack(null),
    restartRuntime: (name: string) => replayed(name).freeRuntime(),
    replace(name: string) {
      cluster.removeNode(name);
      cluster.addNode({ name, uid: `new-${++machines}`, version: 'v1.36.3' });
    },

    async check(name: string) {
      const text = textOf(await ask(name, new RegExp(`^\\S+ ${name}: `)));
      return { text, status: STATUS_BY_MARK[text.split(' ')[0]!] };
    },
    /** With the rows of its CSV by node. */
    async all() {
      const from = slack.messages.length;
      const text = textOf(await ask('all', /(Kubelets|Nodes|kubelets?) in replay/));
      const file = () =>
        slack.messages
          .slice(from)
          .flatMap(({ files }) => files)
          .find(({ name }) => name.endsWith('.csv'));
      await eventually(file).toBeDefined();
      return { text, rows: rowsOf(Buffer.from(file()!.bytes).toString()) };
    },
    /** When evictions could start on each node that will not last, in seconds. */
    async plan() {
      const { blocks } = await ask('plan for 60 days', /will not last|Every node|No forecast/);
      const dates = JSON.stringify(blocks).matchAll(
        /"(node-\d+)"[^\]]*?evictions from [^\]]*?"timestamp":(\d+)/g,
      );
      const soonestLast = [...dates].reverse();
      return Object.fromEntries(soonestLast.map(([, node, seconds]) => [node, Number(seconds)]));
    },
    versions: async () => textOf(await ask('versions', /kubelet v/)),
    history: async (name: string) =>
      textOf(await ask(`history ${name}`, /History, newest first|nothing on that/)),
    async api(query = '') {
      const response = await get(`/api/v1/diagnoses${query}`);
      expect(response.status).toBe(200);
      return Object.fromEntries((await response.json()).map((each) => [each.node, each]));
    },
    metrics: async () => (await get('/metrics')).text(),
  };
}

function rowsOf(csv: string) {
  const cellsOf = (line: string) =>
    [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, text, bare]) => text ?? bare,
    );
  const [header = [], ...rows] = csv.trim().split('\r\n').map(cellsOf);
  const named = rows.map((cells) =>
    Object.fromEntries(header.map((name, at) => [name, cells[at]])),
  );
  return Object.fromEntries(named.map((row) => [row.node, row]));
}
