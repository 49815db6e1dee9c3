import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { listenOnLoopback, sendJson } from '../../../src/demo/server/loopback.ts';
import { APPROVER, OUTSIDER, dmOf, textOf } from '../../../src/demo/slack/stand-in.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { appManifest } from '../../../src/platform/slack/views/app-manifest.ts';
import { DropQueue } from '../../../src/features/analyze/drop-queue.ts';
import { downloader, fileOriginOf } from '../../../src/features/analyze/dropped-files.ts';
import { evidenceIn } from '../../../src/features/analyze/evidence-in-message.ts';
import { openSlackWire } from '../../../src/platform/slack/web-client.ts';
import { CONTEXT_ROWS, PS, panel, printed, rssLine, tarGz } from './samples.ts';
import { LAST_LEAKING, recorded } from '../../core/profile/build.ts';
import { actionsOf, runApp, testBot, testSlack } from '../../support/bot.ts';

const heap = { name: 'heap.pb.gz', bytes: recorded(`${LAST_LEAKING}/heap.pb.gz`) };

const sender =
  ({ slack, seen }) =>
  async (text, files, pattern, options = {}) => {
    const from = slack.messages.length;
    await slack.mention(text, { files, ...options });
    return seen(pattern, from);
  };

test('a file gets its diagnosis, flame graph and report, and touches no node', async () => {
  const bot = await testBot();
  const send = sender(bot);
  // node-2 is healthy in the cluster, and the archive says that it leaks.
  const bytes = await tarGz({ heap: heap.bytes, rss: rssLine('{node="node-2"}', 900) });
  const answer = await send(
    'restart node-2',
    [{ name: 'a.tgz', bytes }],
    /node-2: the kubelet is leaking/,
  );
  expect(textOf(answer)).toContain('startPodSync');
  expect(actionsOf(answer)).toEqual([]);
  const shared = () => bot.slack.messages.flatMap(({ files }) => files.map(({ name }) => name));
  await expect.poll(shared).toEqual(['flame-graph.png', 'report.md']);

  await send('restart', [], /Say which node/, { threadTs: answer.threadTs });
  const metrics = await (await fetch(`http://127.0.0.1:${bot.app.port}/metrics`)).text();
  expect(metrics).not.toMatch(/node-2|verdict="leak".* [1-9]/);
  await bot.ask('node-2', /node-2: the kubelet is healthy/);
  expect(bot.cluster.pods).toEqual([]);
});

test("a paste in a DM is read through Slack's links, and `--node` picks", async () => {
  const bot = await testBot();
  const linked = printed(CONTEXT_ROWS, 400).replaceAll(/k8s\.io[\w/.]+/g, '<http://$&|$&>');
  await bot.slack.say(`what is this?\n\`\`\`${linked}\`\`\``, { channel: dmOf(APPROVER) });
  await bot.seen(/The kubelet is leaking.*a context leaks.*only a part/s);
  const lines = rssLine('{node="a"}', 900) + rssLine('{node="<!here>"}', 90);
  const answer = await sender(bot)(
    `\`\`\`${lines.replace('<!here>', '&lt;!here&gt;')}\`\`\``,
    [],
    /a: the kubelet/,
  );
  expect(textOf(answer)).toMatch(/Also in the input.*<!here>/s);
  await sender(bot)(`—node b \`\`\`${lines}\`\`\``, [], /node named .?b/);
});

test('the token goes only to Slack, and what is too large is refused', async () => {
  const bot = await testBot();
  const send = sender(bot);
  const asked = [];
  const elsewhere = await listenOnLoopback(async (request, response) => {
    asked.push(request.url);
    response.end();
  });
  onTestFinished(elsewhere.close);
  const like = (fields) => [{ ...heap, fields }];
  await send('', like({ is_external: true }), /not kept by Slack/);
  await send('', like({ url_private_download: `${elsewhere.url}/f` }), /not kept by Slack/);
  await send('', like({ size: 17 * MIB }), /16 MiB in all/);
  expect(bot.slack.calls.filter(({ method }) => method === 'download')).toEqual([]);
  await send(
    '',
    [{ name: 'f', bytes: Buffer.alloc(17 * MIB), fields: { size: 1 } }],
    /16 MiB in all/,
  );
  await send(
    '',
    [{ name: 'f.gz', bytes: gzipSync(Buffer.alloc(65 * MIB), { level: 1 }) }],
    /f\.gz.*too large/,
  );
  await send('', [heap], /another organisation/, { user: OUTSIDER });
  expect(asked).toEqual([]);
});

test('a download follows no redirect', async () => {
  const asked = [];
  const server = await listenOnLoopback(async ({ url }, response) => {
    asked.push(url);
    if (url === '/file') response.writeHead(302, { location: '/elsewhere' }).end();
    else
      sendJson(response, 200, { ok: true, file: { url_private_download: `${server.url}/file` } });
  });
  onTestFinished(server.close);
  const wire = openSlackWire(
    { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_API_URL: `${server.url}/api/` },
    SILENT_LOG,
  );
  await expect(downloader(wire)(['F1'])).rejects.toThrow('HTTP 302');
  expect(asked).toEqual(['/api/files.info', '/file']);
});

test('an app may read files only if that is asked for', () => {
  const manifest = (files) => JSON.stringify(appManifest({ command: '/kubelet-check', files }));
  expect([false, true].map((files) => manifest(files).includes('files:read'))).toEqual([
    false,
    true,
  ]);
});

test('without the scope a file is explained, and a paste still works', async () => {
  const chat = await testSlack({ scopes: ['commands', 'chat:write', 'app_mentions:read'] });
  const { env, app } = await testBot();
  await app.stop();
  await runApp({ ...env, ...chat.slack.env });
  await sender(chat)('', [heap], /files:read/);
  await sender(chat)(PS, [], /containerd.*the kubelet is fine/);
});

test.each([
  ['https://slack.com/api/', 'https://files.slack.com'],
  ['https://slack-gov.com/api/', 'https://files.slack-gov.com'],
  ['https://notslack.com/api/', 'https://notslack.com'],
])('the files of %s come from %s', (api, origin) => {
  expect(fileOriginOf(api)).toBe(origin);
});

test.each([
  [PS, true],
  [PS.split('\n')[2], true],
  [panel({ kubelet: () => 100 }), true],
  [rssLine('', 90), true],
  ['node-1\nnode-2\nnode-3', false],
  ['```node-1```', false],
  ['```[FIRING:1] KubeletBig 3 times\nnode = node-1 for 5 minutes```', false],
  [`restart node-1 --now see\n${rssLine('', 90)}`, false],
  ['[FIRING:1] KubeletBig\nexpr: process_resident_memory_bytes > 1e9\nnode = node-1', false],
])('%j is evidence: %s', (text, isEvidence) => {
  expect(evidenceIn({ text, files: [] }) !== null).toBe(isEvidence);
});

test('a screenshot beside a command is not evidence', () => {
  expect(evidenceIn({ text: 'node-1', files: [{ id: 'F1', mimetype: 'image/png' }] })).toBeNull();
});

test("one message's files are in memory at a time, and few may wait", async () => {
  const steps = [];
  const queue = new DropQueue(async (_, node) => {
    await Promise.resolve();
    steps.push(`judge ${node}`);
    if (node === '0') throw new Error('bad');
  });
  const results = await Promise.allSettled(
    '012345'.split('').map((id) => queue.analyze(async () => (steps.push(`load ${id}`), []), id)),
  );
  expect(steps).toEqual('01234'.split('').flatMap((id) => [`load ${id}`, `judge ${id}`]));
  expect(results.at(-1).reason.problem.code).toBe('busy');
});
