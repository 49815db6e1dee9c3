import { App, LogLevel } from '@slack/bolt';
import { WebClient } from '@slack/web-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  APPROVER,
  CHANNEL,
  CHANNEL_WITHOUT_BOT,
  DM_BETWEEN_PEOPLE,
  OUTSIDER,
  TEAM,
  buttonsOf,
  dmOf,
  textOf,
} from '../../src/demo/slack/stand-in.ts';
import { startFaultySlack } from '../support/faulty-slack.ts';
import { freePort } from '../support/free-port.ts';
import { deliverTo, httpEnv } from '../support/http-slack.ts';

const plain = (text) => ({ type: 'plain_text', text });
const controls = {
  type: 'actions',
  elements: [
    { type: 'button', action_id: 'go', text: plain('Go'), value: 'id-1' },
    { type: 'external_select', action_id: 'pick', placeholder: plain('Node') },
  ],
};

async function setUp(options?) {
  const slack = await startFaultySlack(options);
  onTestFinished(() => slack.close());
  const client = new WebClient(slack.env.SLACK_BOT_TOKEN, {
    slackApiUrl: slack.env.SLACK_API_URL,
    logLevel: LogLevel.ERROR,
    rejectRateLimitedCalls: true,
    retryConfig: { retries: 0 },
  });
  return { slack, client };
}

async function startBolt(slack, port?) {
  const seen = [];
  const app = new App({
    token: slack.env.SLACK_BOT_TOKEN,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl: slack.env.SLACK_API_URL },
    ...(port
      ? { signingSecret: httpEnv(slack).SLACK_SIGNING_SECRET }
      : { socketMode: true, appToken: slack.env.SLACK_APP_TOKEN }),
  });
  app.command('/kubelet-check', async ({ ack, body }) => {
    seen.push(body);
    await ack({ text: `got ${body.text}`, blocks: [controls], response_type: 'in_channel' });
  });
  app.action(/go|pick/, async ({ ack, body }) => {
    seen.push(body);
    await ack();
  });
  app.options('pick', ({ ack, body }) =>
    ack({ options: [{ text: plain(`${body.value}-1`), value: 'key' }] }),
  );
  await (port ? app.start({ port, host: '127.0.0.1' }) : app.start());
  onTestFinished(() => app.stop());
  return seen;
}

async function respond(url, body) {
  const headers = { 'content-type': 'application/json' };
  return (await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })).text();
}

describe.each(['socket', 'http'])('Bolt in %s mode', (mode) => {
  it('receives commands, clicks and menus', async () => {
    const { slack } = await setUp();
    const port = mode === 'http' ? await freePort() : undefined;
    const seen = await startBolt(slack, port);
    if (port) deliverTo(slack, `http://127.0.0.1:${port}/slack/events`);

    await slack.command('node-1');
    const [message] = slack.messages;
    expect(message).toMatchObject({ channel: CHANNEL, text: 'got node-1', visibleTo: null });
    expect(textOf(message)).toBe('[Go] [Node ▾]');
    expect(buttonsOf(message)).toMatchObject([{ actionId: 'go', value: 'id-1' }]);

    await slack.click(message, 'go', { user: OUTSIDER });
    expect(seen[1]).toMatchObject({ team: { id: TEAM }, actions: [{ value: 'id-1' }] });
    expect(seen[1].user.team_id).not.toBe(TEAM);

    const { options } = await slack.suggest(message, 'pick', { value: 'node' });
    expect(options).toEqual([{ text: 'node-1', value: 'key' }]);
    await slack.select(message, 'pick', { value: 'key' });
    expect(seen[2].actions[0].selected_option.value).toBe('key');
  });
});

it('gives each payload to one of several connections, also after a refresh', async () => {
  const { slack } = await setUp();
  const bots = [await startBolt(slack), await startBolt(slack)];
  slack.faults.refreshSockets();
  await expect.poll(slack.connections).toBe(2);
  await Promise.all(['a', 'b', 'c', 'd'].map((text) => slack.command(text)));
  expect(bots.map((seen) => seen.length)).toEqual([2, 2]);
});

it('lets a response URL reply, replace and delete, five times in all', async () => {
  const { slack } = await setUp();
  const seen = await startBolt(slack);
  await slack.command('', { channel: DM_BETWEEN_PEOPLE });
  const [message] = slack.messages;
  await slack.click(message, 'go');
  const url = seen[1].response_url;

  await respond(url, { text: 'private', replace_original: false });
  expect(slack.messages[1]).toMatchObject({ text: 'private', visibleTo: APPROVER });
  await respond(url, { text: 'rewritten' });
  expect(message).toMatchObject({ text: 'rewritten', blocks: [], edits: [{ text: 'got ' }] });
  await expect(slack.click(message, 'go')).rejects.toThrow('has no go');
  await slack.click(message, 'go', { stale: true });
  expect(await respond(url, { text: 'x', blocks: [{ type: 'section' }] })).toBe('invalid_blocks');
  await respond(url, { delete_original: true });
  expect(slack.messages).not.toContain(message);
  expect(await respond(url, { text: 'fifth', replace_original: false })).toBe('ok');
  expect(await respond(url, { text: 'sixth', replace_original: false })).toBe('used_url');
  slack.faults.expireResponseUrls();
  expect(await respond(seen[0].response_url, { text: 'late' })).toBe('expired_url');
});

it('refuses what Slack refuses', async () => {
  const { slack, client } = await setUp({ scopes: ['chat:write'] });
  const post = (args) => client.chat.postMessage({ channel: CHANNEL, text: 'hello', ...args });
  await expect(post({ channel: CHANNEL_WITHOUT_BOT })).rejects.toThrow('not_in_channel');
  await expect(post({ channel: DM_BETWEEN_PEOPLE })).rejects.toThrow('channel_not_found');
  await expect(post({ token: 'xoxb-wrong' })).rejects.toThrow('invalid_auth');
  await expect(post({ blocks: Array(51).fill(controls) })).rejects.toThrow('invalid_blocks');
  await expect(client.users.info({ user: APPROVER })).rejects.toThrow('missing_scope');
  expect(slack.messages).toEqual([]);
  expect(slack.violations).toHaveLength(1);
  expect((await client.auth.test()).response_metadata.scopes).toEqual(['chat:write']);

  slack.faults.fail('chat.postMessage', { retryAfterSeconds: 7 });
  await expect(post({})).rejects.toMatchObject({ retryAfter: 7 });
  const { channel, ts } = await post({ channel: APPROVER });
  expect(channel).toBe(dmOf(APPROVER));
  slack.faults.deleteMessage(slack.messages[0]);
  await expect(client.chat.update({ channel, ts, text: 'x' })).rejects.toThrow('message_not_found');
});

it('takes uploads byte for byte', async () => {
  const { slack, client } = await setUp();
  const { ts } = await client.chat.postMessage({ channel: CHANNEL, text: 'parent' });
  const bytes = Buffer.from([0, 13, 10, 255]);
  const upload = { channel_id: CHANNEL, thread_ts: ts, file: bytes, filename: 'a.png' };
  await client.filesUploadV2(upload);
  expect(slack.messages[1]).toMatchObject({ threadTs: ts, files: [{ name: 'a.png', bytes }] });

  slack.faults.blockUploads();
  await expect(client.filesUploadV2(upload)).rejects.toThrow('file_uploads_disabled');
});
