import { expect, test } from 'vitest';
import { APPROVER, MENTION, dmOf, textOf } from '../../../src/demo/slack/stand-in.ts';
import { PS } from '../analyze/samples.ts';
import { HEALTHY, LEAKING, movableClock, runApp, testBot } from '../../support/bot.ts';

const DM = { channel: dmOf(APPROVER) };
const FILE = { files: [{ name: 'notes.txt', bytes: Buffer.from('notes') }] };

/** Says something, with `@bot` for the mention, and returns the bot's answer to it. */
const sayer =
  ({ slack }) =>
  async (text, options = {}) => {
    const from = slack.messages.length;
    const { ts } = await slack.say(text.replaceAll('@bot', MENTION), options);
    const answer = () =>
      slack.messages
        .slice(from)
        .find((each) => each.threadTs === (options.threadTs ?? ts) && each.visibleTo === null);
    await expect.poll(answer, { message: text }).toBeDefined();
    return textOf(answer());
  };

/** Its clock moves on with each message, so that none counts as one too many. */
async function patientBot(options = {}) {
  const clock = movableClock();
  const bot = await testBot({ ...options, clock });
  const say = (text, where = {}) => ((clock.aheadMs += 2000), sayer(bot)(text, where));
  return { ...bot, clock, say };
}

const unitsOf = ({ restarts }) =>
  restarts.map(({ node, pod }) => `${node} ${pod.spec.containers[0].args[2]}`);

test('an emergency that can be read in two ways restarts nothing, and offers both', async () => {
  const nodes = [LEAKING, HEALTHY, { name: 'pool-x7k2' }, { name: 'db' }];
  const { ask, say, cluster } = await patientBot({ nodes, env: { RESTART_RUNTIME: 'true' } });
  const thread = { threadTs: (await ask('node-1', /is leaking/)).ts };
  const offers = (...commands) =>
    new RegExp(
      `Nothing was restarted[^]*${commands.map((each) => `restart replay/${each} --now REASON`).join('.*')}`,
    );
  for (const [typed, answer] of [
    ['--now node-2 is evicting pods', offers('node-1', 'node-2')],
    ['--now pods are evicted on `Node-2`!', offers('node-1', 'node-2')],
    ["--now it is node-2's turn", offers('node-1', 'node-2')],
    ['--now evictions on node 2', offers('node-1', 'node-2')],
    ['--now see node=db', offers('node-1', 'db')],
    ['--now evictions on x7k2', offers('node-1', 'pool-x7k2')],
    ['--now ndoe-7 is evicting', offers('node-1')],
    ['--runtime --now replay/node-2 hangs', offers('node-1 --runtime', 'node-2 --runtime')],
    ['node-1 --now node-2 too', offers('node-1', 'node-2')],
    ['node-1 --now and node-2, both evict', offers('node-1', 'node-2')],
    ['node-1 --now --containerd leaks', offers('node-1', 'node-1 --runtime')],
    ['node-1 --now it leaks —runtime', offers('node-1', 'node-1 --runtime')],
    ['node-1 --now it leaks, --runtime please', offers('node-1', 'node-1 --runtime')],
    ['node-1 --now containerd hangs', offers('node-1', 'node-1 --runtime')],
    ['node-1 --now a test --dry-run', offers('node-1')],
    ['node-1 --now=false', /and then a reason/],
    ['node-1 --now ?', /and then a reason/],
  ]) {
    expect.soft(await say(`@bot restart ${typed}`, thread), typed).toMatch(answer);
  }
  expect(cluster.restarts).toEqual([]);
});

test.each([
  ['restart --now node-1 has 3 pods evicted, 5xx on the node', 'node-1 kubelet'],
  ['restart node-2 --now the same as node-1 had', 'node-2 kubelet'],
  ['restart node-1 --now the kubelet leaks since we set its --containerd flag', 'node-1 kubelet'],
  ['restart --runtime node-2 --now containerd hangs', 'node-2 containerd'],
])("in node-1's thread, `%s` restarts %s", async (typed, unit) => {
  const { ask, say, cluster } = await patientBot({ env: { RESTART_RUNTIME: 'true' } });
  const threadTs = (await ask('node-1', /is leaking/)).ts;
  expect(await say(`@bot ${typed}`, { threadTs })).toContain(typed.split('--now ')[1]);
  await expect.poll(() => unitsOf(cluster)).toEqual([unit]);
});

test('in a thread about containerd, an emergency that names nothing asks which program', async () => {
  const leaky = { name: 'node-3', uid: 'three', recording: 'runtime-exec-leak', stretch: 75 };
  const env = { RESTART_RUNTIME: 'true' };
  const nodes = [leaky, { ...HEALTHY, uid: 'two' }];
  const { ask, say, cluster } = await patientBot({ env, nodes, withPast: true });
  for (const typed of ['node-3', 'restart node-2 --runtime']) {
    const threadTs = (await ask(typed, /\[Restart containerd\]/)).ts;
    expect(await say('@bot restart --now hurry', { threadTs })).toMatch(/--runtime --now REASON/);
  }
  expect(cluster.restarts).toEqual([]);
});

test('a reason that names another cluster asks, and a pause narrows only to names that lead', async () => {
  const bot = await testBot();
  await bot.app.stop();
  const { context } = bot.cluster;
  await runApp({ ...bot.env, CLUSTERS: `prod=${context},test=${context}` });
  const say = sayer(bot);
  const threadTs = (await bot.ask('test/node-1', /is leaking/)).ts;
  for (const reason of ['it evicts in prod', 'prod/node-1 evicts']) {
    expect(await say(`@bot restart --now ${reason}`, { threadTs })).toMatch(
      /Nothing was restarted[^]*test\/node-1 --now.*prod\/node-1 --now/,
    );
  }
  expect(bot.cluster.restarts).toEqual([]);
  for (const [typed, clusters] of [
    ['pause prod for the incident', 'prod'],
    ['pause all restarts in `Prod`!', 'prod'],
    ['pause everything except test', 'prod, test'],
    ['pause, test is fine though', 'prod, test'],
  ]) {
    expect.soft(await say(`@bot ${typed}`), typed).toContain(`Restarts in ${clusters} are paused`);
  }
});

test('what is quoted, or does not follow the mention, changes nothing', async () => {
  const { say, ask, cluster, logLines } = await patientBot();
  const restart = 'restart node-2 --now REASON';
  for (const [text, where] of [
    [`\`/kubelet-check ${restart}\` is what @bot told me to type`],
    [`${restart} is what @bot wants`],
    [`do not type @bot ${restart}`],
    [`&gt; @bot ${restart}\nwho wrote this?`],
    [`"@bot ${restart}" did it`],
    [`@bot \`${restart}\` - is that right?`],
    [`@bot “${restart}”`],
    [`@bot\n&gt; ${restart}`],
    [`@bot \`\`\`${restart}\`\`\``],
    [`@bot ~${restart}~`],
    [`@bot /kubelet-check \`${restart}\``],
    ['@bot restart node-2 "--now is too risky"'],
    [`\`${restart}\` - what does it do?`, DM],
    [`${restart} is what @bot wants`, DM],
    ['`resume` @bot'],
    ["'resume'", DM],
    ['@bot `auto-restart pod-sync-context for 7d`'],
    ['`snooze node-1 1d`, said @bot'],
  ]) {
    expect.soft(await say(text, where), text).toMatch(/Nothing was done/);
  }
  expect(cluster.restarts).toEqual([]);
  expect(logLines.join('')).not.toMatch(/"command":"(restart|resume|auto-restart|snooze)"/);

  for (const text of [
    'node-2 @bot',
    '&gt; [FIRING:1] Big node=node-2\n@bot',
    '@bot ```node-2```',
    '@bot ```Stop and look.\nnode=node-2```',
    '@bot Big node=node-2. Pause deploys.',
    '@bot `Restart count node=node-2`',
  ]) {
    expect(await say(text), text).toMatch(/node-2: the kubelet is healthy/);
  }
  expect(await say('Hey @bot, please restart `node-2`')).toMatch(/needs approval/);
  await ask('pause', /are paused/);
  expect(await say('*resume*', DM)).toMatch(/are resumed/);
});

test('a pause counts however it is said, and past the flood guard', async () => {
  const bot = await testBot();
  const say = sayer(bot);
  const threadTs = (await bot.ask('node-1', /is leaking/)).ts;
  for (let count = 0; count < 40; count++) await bot.slack.command('help');
  await bot.seen(/a lot of requests/);
  for (const [text, where] of [
    ['@bot PAUSE!!'],
    ['@bot ok, can you please pause?', { threadTs }],
    ['@bot :rotating_light: stop', FILE],
    ['@bot `pause`'],
    ['@bot ```\npause\n```'],
    ['pause @bot'],
    [`@bot pause\n\`\`\`${PS}\`\`\``],
    ['this is going wrong @bot pause it'],
    ['@bot node-1 is worse, pause restarts'],
    ['@bot restart node-1... no wait, pause'],
    ['halt everything', DM],
  ]) {
    expect.soft(await say(text, where), text).toMatch(/are paused/);
  }
  await bot.ask('please pause.', /are paused/);
});

test('an edit that makes a pause counts once, and no other edit runs', async () => {
  const { slack, seen, ask, logLines } = await testBot();
  const edit = (text, { ts }, edited = { ts }) =>
    slack.say('', {
      ...DM,
      fields: {
        subtype: 'message_changed',
        user: undefined,
        text: undefined,
        message: { type: 'message', user: APPROVER, text, ts, edited },
      },
    });
  const typo = await slack.say('puase', DM);
  await seen(/Nothing was paused/);
  await edit('pause', typo);
  await seen(/are paused/);
  await edit('pause!', typo);
  await edit('resume', await slack.say('help', DM));
  await edit('pause', await slack.say('help', DM), { ts: `${Number(typo.ts) + 2 * 86_400}` });
  await ask('node-2', /is healthy/);
  expect(logLines.join('').match(/"command":"(pause|resume)"/g)).toHaveLength(1);
});

test('`auto-restart off` counts however it is said', async () => {
  const env = { RESTART_STANDING_MAX: '7d' };
  const { ask, say, clock } = await patientBot({ env });
  await ask('node-1', /is leaking/);
  const offer = () => {
    clock.aheadMs += 2000;
    return ask('auto-restart pod-sync-context for 7d', /needs approval/);
  };
  for (const [text, where] of [
    ['@bot auto-restart off', FILE],
    ['@bot Auto-Restart: OFF!'],
    ['@bot auto-restart off for now, node-1 is dying'],
    ['@bot auto-restart off in case it is the cause'],
    ['@bot auto-restart replay/pod-sync-context off please'],
    ['@bot please turn off the auto restart'],
    ['stop auto-restarts', DM],
    ['@bot `/kubelet-check auto-restart off`'],
  ]) {
    await offer();
    expect.soft(await say(text, where), text).toMatch(/ended \d+ standing approval/);
  }
  await offer();
  for (const typed of ['other-leak off', 'off -l pool=a']) {
    await ask(`auto-restart ${typed}`, /none was ended/);
  }
});
