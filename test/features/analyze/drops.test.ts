import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { listenOnLoopback, sendJson } from '../../../src/demo/server/loopback.ts';
import { APPROVER, OUTSIDER, dmOf, textOf } from '../../../src/demo/slack/stand-in.ts';
import { MIB } from '../../../src/core/node/units.ts';
import { appManifest } from '../../../src/platform/slack/views/app-manifest.ts';
import { evidenceReader } from '../../../src/features/analyze/drop-command.ts';
import { download, isFileHost } from '../../../src/features/analyze/dropped-files.ts';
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
    /a: the nameless process/,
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

/** A download from real Slack's addresses, through a `fetch` that reaches no network. */
async function downloadThrough(redirects: Record<string, string>) {
  const server = await listenOnLoopback(async (_, response) =>
    sendJson(response, 200, { ok: true, file: { url_private_download: FIRST } }),
  );
  onTestFinished(server.close);
  const { client, ...wire } = openSlackWire(
    { SLACK_BOT_TOKEN: 'xoxb-1', SLACK_API_URL: `${server.url}/api/` },
    SILENT_LOG,
  );
  const asked = [];
  const fetch = async ({ href }, { headers }) => {
    asked.push(`${href} ${headers.authorization}`);
    const location = redirects[href];
    return location
      ? new Response(null, { status: 302, headers: { location } })
      : new Response('x');
  };
  const slack = { files: client.files, token: client.token, slackApiUrl: 'https://slack.com/api/' };
  const got = await download({ ...wire, client: slack, fetch }, ['F1']).then(
    ([file]) => String(file.bytes),
    String,
  );
  return { asked, got };
}
const FIRST = 'https://files.slack.com/f';

test("Enterprise Grid's redirect is followed, with the token", async () => {
  const second = 'https://files-origin.slack.com/f';
  expect(await downloadThrough({ [FIRST]: second })).toEqual({
    asked: [`${FIRST} Bearer xoxb-1`, `${second} Bearer xoxb-1`],
    got: 'x',
  });
});

test.each([
  ['https://example.org/f', 1],
  ['http://files-origin.slack.com/f', 1],
  ['https://files.slack.com.example.org/f', 1],
  ['https://team.slack.com/?redir=f', 1],
  [FIRST, 4],
])('a redirect to %s ends the download after %i requests', async (location, requests) => {
  const { asked, got } = await downloadThrough({ [FIRST]: location });
  expect(asked).toEqual(Array(requests).fill(`${FIRST} Bearer xoxb-1`));
  expect(got).toContain('HTTP 302');
});

const forward = (text, more = {}) => ({
  fields: { attachments: [{ is_share: true, text, ...more }] },
});

test('a forwarded message is read, with its files, and is never a command', async () => {
  const bot = await testBot();
  const send = sender(bot);
  await send('', [], /containerd/, forward(`look at this\n\`\`\`${PS}\`\`\``));
  const files = [{ id: bot.slack.parts.workspace.attach(heap) }];
  await send('any idea?', [], /startPodSync/, forward('', { files }));
  await send('', [], /bot is not in/, forward('', { files: [{ id: 'F0UNSEEN' }] }));
  await send('', [], /node-2.*healthy/, forward('[FIRING:1] KubeletBig\nnode = node-2'));
  await send('', [], /finds what is eating/, forward('pause'));
  await send('', [], /node-1/, forward('restart node-1 --now it is on fire'));
  expect(textOf(await bot.ask('history', /./))).not.toMatch(/paused|emergency|requested/);
});

test('pasted cells are read, in an attachment or in the message, and so is a snippet', async () => {
  const send = sender(await testBot());
  const csv = panel({ kubelet: (hour) => 100 + 100 * hour });
  const rich = (text) => ({
    type: 'rich_text',
    elements: [{ type: 'rich_text_section', elements: [{ type: 'text', text }] }],
  });
  const [headings, ...rows] = csv
    .replaceAll('"', '')
    .trim()
    .split('\n')
    .map((row) => row.split(','));
  const cells = rows.map(([time, size]) => [
    { type: 'raw_text', text: time },
    { type: 'raw_number', value: Number(size) },
  ]);
  const blocks = [
    null,
    { type: 'divider' },
    { type: 'table', rows: [headings.map(rich), ...cells] },
  ];
  const leaking = /kubelet is leaking/;
  await send('', [], leaking, { fields: { attachments: [{ fallback: '[no preview]', blocks }] } });
  await send('is this bad?', [], leaking, { fields: { blocks } });
  const fields = { mode: 'snippet', mimetype: 'text/plain' };
  await send('', [{ name: 'Untitled', bytes: Buffer.from(csv), fields }], leaking);
});

test('a screenshot is answered with what to send, and a node beside it is checked', async () => {
  const bot = await testBot();
  const send = sender(bot);
  const picture = [{ name: 'a.png', bytes: Buffer.alloc(9), fields: { mimetype: 'image/png' } }];
  await send('what is going on here?', picture, /cannot read a screenshot.*Download CSV/s);
  await bot.app.answered();
  expect(bot.slack.messages.map(textOf).join()).not.toContain('no node named');
  await send('node-2', picture, /node-2.*healthy/);
  expect(bot.slack.calls.filter(({ method }) => method === 'download')).toEqual([]);
});

test('a sentence with a figure that no reader knows is looked up as an alert', async () => {
  const send = sender(await testBot());
  await send('Memory of node-2 is at 95 percent\nsince 10 minutes', [], /node-2.*healthy/);
  await send('12 34\n56 78', [], /the pasted text/);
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
  ['https://slack.com/api/', 'https://files.slack.com', true],
  ['https://slack-gov.com/api/', 'https://files.slack-gov.com', true],
  ['https://slack-gov.com/api/', 'https://files.slack.com', false],
  ['https://notslack.com/api/', 'https://notslack.com', true],
])('the files of %s come from %s: %s', (api, origin, does) => {
  expect(isFileHost(new URL(origin), api)).toBe(does);
});

test.each([
  [PS, true],
  [PS.split('\n')[2], true],
  [panel({ kubelet: () => 100 }), true],
  [rssLine('', 90), true],
  ['node-1\nnode-2\nnode-3', false],
  ['```node-1```', false],
  ['10.0.3.7:9100 ip-10-0-3-7', false],
  ['```[FIRING:1] KubeletBig 3 times\nnode = node-1 for 5 minutes```', false],
  [`restart node-1 --now see\n${rssLine('', 90)}`, false],
  ['[FIRING:1] KubeletBig\nexpr: process_resident_memory_bytes > 1e9\nnode = node-1', false],
])('%j goes to the readers: %s', (text, isEvidence) => {
  const sent = {
    text,
    isCommand: text.startsWith('restart'),
    files: [],
    forwarded: [],
    tables: [],
  };
  expect(evidenceIn(sent) !== null).toBe(isEvidence);
});

test("one message's files are in memory at a time, and few may wait", async () => {
  const steps = [];
  const info = async ({ file }) => {
    steps.push(`load ${file}`);
    return { file: { url_private_download: 'http://127.0.0.1/file' } };
  };
  const wire = {
    client: { slackApiUrl: 'http://127.0.0.1/api/', files: { info } },
    fetch: async () => new Response('content'),
  };
  const conversation = { log: SILENT_LOG, withProgress: (_, work) => work };
  const read = evidenceReader(wire, async (_, node) => {
    await Promise.resolve();
    steps.push(`judge ${node}`);
    if (node === '0') throw new Error('bad');
  });
  const results = await Promise.allSettled(
    '012345'
      .split('')
      .map((id) =>
        read({ text: `--node ${id}`, files: [{ id }], forwarded: [], tables: [] })(conversation),
      ),
  );
  expect(steps).toEqual('01234'.split('').flatMap((id) => [`load ${id}`, `judge ${id}`]));
  expect(results.at(-1).reason.problem.code).toBe('busy');
});
