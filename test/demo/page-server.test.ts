import { request } from 'undici';
import { expect, it, onTestFinished } from 'vitest';
import { startPageServer } from '../../src/demo/page-server.ts';
import { APPROVER, CHANNEL, startSlackStandIn } from '../../src/demo/slack/stand-in.ts';

async function setUp(realCluster) {
  const slack = await startSlackStandIn();
  const page = await startPageServer(slack, { realCluster, suggestions: [] });
  onTestFinished(() => Promise.all([page.close(), slack.close()]));
  return { slack, url: new URL(page.url) };
}

it('takes an action only from its own page', async () => {
  const { url } = await setUp('prod');
  const action = { kind: 'command', user: APPROVER, channel: CHANNEL, line: '/kubelet-check' };
  const post = async (search, headers, body = JSON.stringify(action)) => {
    const response = await request(`${url.origin}/act${search}`, { method: 'POST', headers, body });
    return `${response.statusCode} ${await response.body.text()}`;
  };
  const own = { origin: url.origin };
  expect(await post(url.search, own)).toMatch(/^200 .*the bot is not connected/);
  expect(await post(url.search, own, '{')).toMatch(/^200 .*did not understand/);

  const rebound = { host: `site.example:${url.port}`, origin: `http://site.example:${url.port}` };
  for (const headers of [{}, { origin: 'null' }, { origin: 'http://127.0.0.1:1' }, rebound]) {
    expect(await post(url.search, headers)).toMatch(/^403 Only the demo page/);
  }
  for (const search of ['', '?token=wrong'])
    expect(await post(search, own)).toMatch(/^403 .*token/);
});

it('hands out its token at the bare address only while the cluster is simulated', async () => {
  const visit = ({ url }) => fetch(url.origin, { redirect: 'manual' });
  const simulated = await setUp(null);
  const { headers } = await visit(simulated);
  expect(headers.get('location')).toBe(`/${simulated.url.search}`);
  expect(headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
  expect((await visit(await setUp('prod'))).status).toBe(403);
});

it('says what to do when its port is taken', async () => {
  const { slack, url } = await setUp(null);
  const scene = { realCluster: null, suggestions: [] };
  await expect(startPageServer(slack, scene, Number(url.port))).rejects.toThrow('--port');
});
