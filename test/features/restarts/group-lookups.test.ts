import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as cast from '../../../src/demo/slack/stand-in.ts';
import { Access } from '../../../src/platform/access/access.ts';
import { LEAKING, runApp, testBot } from '../../support/bot.ts';
import { clustersEnv, testCluster } from '../../support/fleet.ts';
import { eventually } from '../../support/time.ts';

const { APPROVER, APPROVER_GROUP, CHANNEL, NON_APPROVER, SECOND_APPROVER, dmOf, textOf } = cast;
const LIST = 'usergroups.users.list';

/** Four clusters with one group of approvers, all bound to a channel. */
async function fourClusters() {
  const bot = await testBot();
  await bot.app.stop();
  const names = ['a', 'b', 'c', 'd'];
  const CONFIG_FILE = join(bot.backend.env.DATA_DIR, 'config.yaml');
  writeFileSync(CONFIG_FILE, `channels: {${CHANNEL}: [${names.join()}]}`);
  const clusters = await Promise.all(names.map((name) => testCluster(name, [LEAKING])));
  await runApp({
    ...bot.env,
    CONFIG_FILE,
    ...clustersEnv(...clusters),
    RESTART_APPROVERS: APPROVER_GROUP,
  });
  const lookupsIn = async (work: () => Promise<unknown>) => {
    const from = bot.slack.calls.length;
    await work();
    return bot.slack.calls.slice(from).filter(({ method }) => method === LIST).length;
  };
  return { ...bot, lookupsIn };
}

test('a click in a DM, or a `resume`, asks for a group once, and the next asks anew', async () => {
  const { ask, press, slack, lookupsIn } = await fourClusters();
  const request = await ask('restart d/node-1', /needs approval/, { user: NON_APPROVER });
  const inDm = { ...request, channel: dmOf(APPROVER) };
  await ask('pause', /are paused/);
  expect.soft(await lookupsIn(() => press(inDm, 'restart.approve', /are paused/))).toBe(1);
  expect.soft(await lookupsIn(() => ask('resume', /are resumed/))).toBe(1);
  slack.groups.set(APPROVER_GROUP, [SECOND_APPROVER]);
  await press(inDm, 'restart.approve', /bound to no cluster/);
  await ask('resume', /not an approver/);
});

test('a restart is called off from a DM while Slack will not list groups', async () => {
  const { ask, slack } = await fourClusters();
  const request = await ask('restart d/node-1', /needs approval/);
  slack.faults.fail(LIST, { retryAfterSeconds: 60 }, Infinity);
  await slack.click({ ...request, channel: dmOf(APPROVER) }, 'restart.decline');
  await eventually(() => textOf(request)).toMatch(/declined/);
});

/** Each question about the group waits until the test answers it. */
function waitingAccess() {
  const questions: ((members: string[]) => void)[] = [];
  const cluster = { name: 'a', config: { RESTART_APPROVERS: [APPROVER_GROUP] } };
  const access = new Access(new Map(), [cluster], {
    membersOf: () => new Promise((resolve) => questions.push(resolve)),
    isFullMember: async () => true,
  });
  return { questions, cluster, access };
}

test('the recounts of one launch share a question, and the next launch asks anew', async () => {
  const { questions, cluster, access } = waitingAccess();
  const recount = () =>
    Promise.all([APPROVER, SECOND_APPROVER].map((by) => access.stillApproves(by, cluster)));
  const first = recount();
  expect(questions).toHaveLength(1);
  questions[0]!([APPROVER, SECOND_APPROVER]);
  expect(await first).toEqual([true, true]);
  const second = recount();
  questions[1]!([SECOND_APPROVER]);
  expect(await second).toEqual([false, true]);
});

test('a request never uses what Slack told an earlier one that is still under way', async () => {
  const { questions, cluster, access } = waitingAccess();
  const request = () => access.during(APPROVER, () => access.approverRefusal(APPROVER, cluster));
  const [earlier, later] = [request(), request()];
  questions[0]!([APPROVER]);
  questions[1]!([]);
  expect([await earlier, (await later)?.code]).toEqual([null, 'not-approver']);
});
