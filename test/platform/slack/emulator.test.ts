import { createEmulator } from 'emulate';
import { expect, onTestFinished, test } from 'vitest';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { loadConfig } from '../../../src/platform/config/config.ts';
import { notice } from '../../../src/platform/slack/views/blocks.ts';
import { helpView } from '../../../src/features/check/views/help.ts';
import { COMMANDS } from '../../../src/app.ts';
import { Access } from '../../../src/platform/access/access.ts';
import type { Cluster } from '../../../src/platform/kube/cluster.ts';
import { homeOf } from '../../../src/platform/slack/connection.ts';
import { Messenger } from '../../../src/platform/slack/messenger.ts';
import { SlackPeople } from '../../../src/platform/slack/slack-people.ts';
import { openSlackWire } from '../../../src/platform/slack/web-client.ts';
import { freePort } from '../../support/free-port.ts';

// Someone else's reading of Slack's API, in case the project's own stand-in shares a mistake with the bot.
test("the bot's Web API calls pass against an independent emulator", async () => {
  const port = await freePort();
  const scopes = [
    'chat:write',
    'files:write',
    'users:read',
    'channels:read',
    'channels:history',
    'im:write',
  ];
  const emulator = await createEmulator({
    service: 'slack',
    port,
    baseUrl: `http://127.0.0.1:${port}`,
    seed: {
      slack: {
        strict_scopes: true,
        users: [{ name: 'approver' }],
        channels: [{ name: 'on-call' }],
        tokens: [
          { token: 'xoxb-full', user: 'approver', scopes },
          { token: 'xoxb-mute', user: 'approver', scopes: ['users:read'] },
        ],
      },
    },
  });
  onTestFinished(() => emulator.close());
  const wireOf = (token: string) =>
    openSlackWire(
      loadConfig({ SLACK_BOT_TOKEN: token, SLACK_API_URL: `${emulator.url}/api/` }),
      SILENT_LOG,
    );
  const wire = wireOf('xoxb-full');
  const { client } = wire;
  const messenger = new Messenger(wire);
  const channel = (await client.conversations.list()).channels!.find(
    ({ name }) => name === 'on-call',
  )!.id!;
  const user = (await client.auth.test()).user_id!;

  const posted = await messenger.post(channel, helpView(COMMANDS));
  await messenger.update(posted, notice('rewritten'));
  await messenger.post(channel, notice('in the thread'), { threadTs: posted.ts });
  await messenger.upload(posted, [
    { name: 'report.md', title: 'Report', altText: null, bytes: Buffer.from('# Report') },
  ]);
  await messenger.postEphemeral(channel, user, notice('private'));

  const { messages = [] } = await client.conversations.replies(posted);
  expect(messages[0]).toMatchObject(notice('rewritten'));
  expect(messages[1]).toMatchObject({ text: 'in the thread' });
  expect(messages[2]!.files).toMatchObject([{ name: 'report.md', size: 8 }]);

  const approvers = new Access(new Map(), [], new SlackPeople(client, homeOf(wire)));
  const cluster = { name: 'lab', config: { RESTART_APPROVERS: [user] } } as unknown as Cluster;
  expect(await approvers.approverRefusal(user, cluster)).toBeNull();

  await expect(messenger.post('C404', notice('lost'))).rejects.toMatchObject({
    reason: 'channel_not_found',
  });
  await expect(
    new Messenger(wireOf('xoxb-mute')).post(channel, notice('mute')),
  ).rejects.toMatchObject({ reason: 'missing_scope' });
});
