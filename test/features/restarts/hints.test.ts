import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/demo/slack/stand-in.ts';
import { restartHint } from '../../../src/features/restarts/rules/restart-command.ts';
import { parseCommand } from '../../support/commands.ts';
import { testBot } from '../../support/bot.ts';
import { eventually } from '../../support/time.ts';

test('every hint parses back to the restart that it is about', () => {
  const words = fc.constantFrom('now', 'runtime', 'containerd', 'a--now', 'restart', 'pause');
  const request = fc.record({
    cluster: fc.oneof(words, fc.stringMatching(/^\w[\w.@:-]{0,30}$/)),
    node: fc.oneof(words, fc.stringMatching(/^[a-z\d]([a-z\d.-]{0,60}[a-z\d])?$/)),
    component: fc.constantFrom(undefined, 'kubelet' as const, 'runtime' as const),
    isEmergency: fc.boolean(),
  });
  fc.assert(
    fc.property(request, ({ cluster, isEmergency, ...target }) => {
      const hint = restartHint(cluster, target, { isEmergency });
      expect(parseCommand(hint.replace(/REASON`$/, 'pods are evicted`'))).toEqual({
        kind: 'restart',
        names: [`${cluster.toLowerCase()}/${target.node}`],
        emergency: isEmergency ? 'pods are evicted' : null,
        ...(target.component === 'runtime' && { component: 'runtime' }),
      });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

const hintIn = (text: string) => /restart \S+( --runtime)? --now REASON/.exec(text)?.[0] ?? text;
const ON = { RESTART_RUNTIME: 'true' };

test.each([
  ['', ' --runtime', 'containerd'],
  [' --runtime', '', 'kubelet'],
])(
  'after `restart%s`, the cooldown hint for `restart%s` restarts %s',
  async (first, next, unit) => {
    const { slack, ask, cluster } = await testBot({ env: ON });
    await ask(`restart node-2${first} --now it hangs`, /restarted, approved by/);
    const hint = hintIn(textOf(await ask(`restart node-2${next}`, /cooldown/)));
    expect(hint).toBe(`restart ${cluster.context}/node-2${next} --now REASON`);
    await slack.command(hint.replace('REASON', 'it hangs again'));
    await eventually(() => cluster.restarts.length).toBe(2);
    expect(cluster.restarts[1]!.pod.spec!.containers[0]!.args![2]).toBe(unit);
  },
);

const LEAKY = {
  name: 'node-3',
  uid: 'three',
  recording: 'runtime-exec-leak',
  stretch: 75,
  capacityBytes: 2 ** 32,
  availableBytes: 130 * 2 ** 20,
} as const;

test("a standing approval's hints name its cluster, and the node and program that cannot wait", async () => {
  const day = new Date(Date.now() + 5 * 86_400_000).toUTCString().slice(0, 3);
  const env = { ...ON, RESTART_STANDING_MAX: '7d', RESTART_WINDOWS: `${day} 09:00-17:00` };
  const { slack, ask, seen, cluster } = await testBot({ env, nodes: [LEAKY], withPast: true });
  const [command] = /auto-restart \S+/.exec(textOf(await ask('plan for 7d', /will not last/)))!;
  expect.soft(command).toContain(` ${cluster.context}/`);
  await slack.click(await ask(`${command} for 7d`, /with no click/), 'standing.approve');
  expect(hintIn(textOf(await seen(/gives it its turn/)))).toBe(
    `restart ${cluster.context}/node-3 --runtime --now REASON`,
  );
});
