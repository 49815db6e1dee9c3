import { expect, test } from 'vitest';
import { textOf } from '../../src/demo/slack/stand-in.ts';
import { testSlack } from '../support/bot.ts';
import { spawnBot } from '../support/bot-process.ts';
import { storedValue, testBackend } from '../support/stores.ts';
import { kubeletStarts, restartPods } from './lab.ts';
import { labEnv } from './lab-bot.ts';
import { hasTurn, type LongCase } from './rotation.ts';
import { startTripwire } from './tripwire.ts';

const NODE = 'node-4';
const CREATE = /^POST \S+\/pods$/;

interface Moment {
  readonly state: string;
  readonly when: string;
  readonly at: RegExp | null;
  readonly passesOn?: boolean;
  /** The moment at which a second restart is likeliest has none, and always runs. */
  readonly turn?: LongCase;
}

const MOMENTS: Moment[] = [
  { state: 'pending', when: 'before the click', turn: 'kill-before-click', at: null },
  {
    state: 'queued',
    when: 'in the last pre-flight',
    turn: 'kill-in-pre-flight',
    at: /^POST .*dryRun/,
  },
  { state: 'launching', when: 'before the pod exists', turn: 'kill-before-pod', at: CREATE },
  { state: 'launching', when: 'just after the pod is created', at: CREATE, passesOn: true },
  {
    state: 'launched',
    when: 'waiting for the kubelet',
    turn: 'kill-while-waiting',
    at: /^GET .*\/pods\/kubelet-restart-/,
  },
  {
    state: 'verifying',
    when: "reading the node's Lease",
    turn: 'kill-while-verifying',
    at: /\/kube-node-lease\//,
  },
  {
    state: 'done',
    when: 'before the pod is deleted',
    turn: 'kill-before-clean-up',
    at: /^DELETE /,
  },
];

const CASES = (['sqlite', 'redis'] as const).flatMap((store) =>
  MOMENTS.map((moment) => ({ store, ...moment })),
);

test.for(CASES)(
  'SIGKILL in $state, $when, on $store: one restart and a true message',
  async (row, { skip }) => {
    skip(row.turn !== undefined && !hasTurn(row.turn));
    const { slack, ask } = await testSlack();
    const [backend, tripwire] = [await testBackend(row.store), await startTripwire()];
    const env = { ...labEnv(), ...slack.env, ...backend.env, KUBECONFIG: tripwire.kubeconfig };
    const startsBefore = await kubeletStarts(NODE);

    const first = await spawnBot(env);
    const message = await ask(`restart ${NODE}`, /needs approval/);
    if (row.at) {
      const tripped = tripwire.at(row.at, row.passesOn ?? false);
      await slack.click(message, 'restart.approve');
      await tripped;
    }
    await first.kill('SIGKILL');
    const ledger = await storedValue(await backend.open(), 'restarts:lab');
    // Until the click there is only an approval.
    const items = row.at ? ledger!.restarts : ledger!.approvals;
    expect(items.map(({ state }) => state.kind)).toEqual([row.state]);

    await spawnBot(env);
    if (!row.at) await slack.click(message, 'restart.approve');
    await expect.poll(() => textOf(message)).toMatch(/✅ node-4: kubelet restarted/);
    await expect.poll(restartPods).toBe('');
    expect(await kubeletStarts(NODE)).toBe(startsBefore + 1);
  },
);
