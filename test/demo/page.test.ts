import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startDemo } from '../../src/demo/start-demo.ts';
import { PS } from '../features/analyze/samples.ts';
import { LAST_LEAKING, recorded } from '../core/profile/build.ts';
import { startFaultyCluster } from '../support/faulty-cluster.ts';
import { findProgram } from '../support/programs.ts';
import { button, launchChromium, type } from './browser.ts';

/** Neither end of the element is scrolled away or covered. */
function expectOnScreen(locator) {
  const isSeen = (element) => {
    const { left, right, top, bottom } = element.getClientRects()[0];
    const isOnTop = (x) => element.contains(document.elementFromPoint(x, (top + bottom) / 2));
    return isOnTop(left + 2) && isOnTop(right - 2);
  };
  return expect.poll(() => locator.evaluate(isSeen)).toBe(true);
}

describe.skipIf(!findProgram('chromium'))('the demo page', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });

  async function open(options, viewport) {
    const demo = await startDemo(options);
    onTestFinished(demo.stop);
    const page = await browser.newPage({ viewport });
    onTestFinished(() => page.close());
    const complaints = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    // A request to another site would show here, as a breach of the content security policy.
    page.on('console', (entry) => entry.type() === 'error' && complaints.push(entry.text()));
    await page.goto(demo.url);
    const message = (hasText) => page.getByRole('article').filter({ hasText });
    return { ...demo, page, message, complaints };
  }

  it('takes a dropped file', async () => {
    const { page, message, complaints } = await open({}, { width: 1280, height: 800 });
    const bytes = [...recorded(`${LAST_LEAKING}/heap.pb.gz`)];
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(content)], 'heap.pb.gz'));
      return transfer;
    }, bytes);
    await page.getByRole('main').dispatchEvent('drop', { dataTransfer });
    await message('The kubelet is leaking').waitFor();
    await page.getByRole('img', { name: /^Flame graph.*startPodSync/ }).waitFor();

    await page
      .getByLabel('Attach a file')
      .setInputFiles({ name: 'ps', mimeType: 'text/plain', buffer: Buffer.from(PS) });
    await message('the kubelet is fine').waitFor();
    expect(complaints).toEqual([]);
  });

  it('goes through a check, Details, a refused click, approval and the digest', async () => {
    const { page, message, replay, slack, complaints } = await open(
      {},
      { width: 1280, height: 800 },
    );
    await page.getByText('are simulated').waitFor();

    await type(page, 'node-1');
    const summary = message('node-1: the kubelet is leaking');
    await summary.getByRole('img', { name: /Line chart/ }).waitFor();
    expect(await summary.innerText()).toContain('v1.36.3');
    await expectOnScreen(summary.getByText('node-1: the kubelet is leaking'));
    await expectOnScreen(button(summary, 'Restart kubelet'));

    await button(summary, 'Details').dblclick();
    const thread = page.getByRole('region', { name: 'Thread' });
    for (const name of [/^Flame graph.*startPodSync/, /^Line chart.*1 restart; pod evictions/]) {
      const image = thread.getByRole('img', { name });
      await expect.poll(() => image.evaluate((element) => element.naturalWidth)).toBeGreaterThan(0);
    }
    const report = await thread
      .getByRole('link', { name: /report\.md/ })
      .evaluate(({ href }) => href);
    expect(await (await fetch(report)).text()).toContain('# Kubelet report for `node-1`');

    expect(await thread.getByRole('link', { name: /report\.md/ }).count()).toBe(1);

    await button(page, 'non-approver').click();
    await button(summary, 'Restart kubelet').click();
    await message('not an approver').getByText('Only visible to you').waitFor();
    expect([replay.pods, replay.restarts]).toEqual([[], []]);

    await button(page, 'approver').click();
    await message('not an approver').waitFor({ state: 'detached' });
    await button(summary, 'Restart kubelet').click();
    expect(await message('node-1: kubelet restarted').innerText()).toMatch(
      /@approver.*360 MiB → 105 MiB/s,
    );
    expect(replay.restarts.map(({ node }) => node)).toEqual(['node-1']);

    await type(page, 'digest now');
    expect(await message('Nodes in demo').innerText()).toMatch(/node-4.*1 restarted.*node-6/s);
    expect([complaints, slack.violations]).toEqual([[], []]);
  });

  it("fires an alert, takes a mention in an alert's thread, and remembers its place", async () => {
    const { page, message, slack, complaints } = await open({}, { width: 1280, height: 800 });
    // Three alerts, the digest and its file: whatever came later would rightly scroll the page.
    await expect.poll(() => slack.messages.some(({ files }) => files.length > 0)).toBe(true);
    const posted = slack.messages.filter(({ threadTs, visibleTo }) => !threadTs && !visibleTo);
    expect(posted.map(({ text }) => text)).toContainEqual(
      expect.stringMatching(/^High · node-1 · evictions in \d+ \w+\. .* <@\w+>$/),
    );
    await button(page, 'non-approver').click();
    await page.getByRole('button', { name: `#alerts ${posted.length}` }).click();
    await expectOnScreen(page.getByRole('article').first().locator('header'));

    await page.reload();
    expect(await button(page, 'non-approver').getAttribute('aria-pressed')).toBe('true');
    const alert = page
      .locator('main > div')
      .filter({ hasText: /node-1 on .*leak.*To quiet this/s });
    await button(alert, 'Reply in thread').click();
    await page.getByRole('textbox', { name: 'Command' }).press('Enter');
    const thread = alert.getByRole('region', { name: 'Thread' });
    await thread.getByText('non-approver wrote @kubelet-check').waitFor();
    await thread.getByText('node-1: the kubelet is leaking').waitFor();
    await expectOnScreen(button(thread, 'Restart kubelet'));

    await page.getByRole('button', { name: 'Fire an alert' }).click();
    const fired = message('NodeMemoryHighUtilization fired');
    await expectOnScreen(fired.getByText('node-6: the kubelet is leaking'));
    await page.getByRole('button', { name: 'Resolve the alert' }).click();
    await message('Resolved: NodeMemoryHighUtilization').waitFor();

    await page.setViewportSize({ width: 320, height: 640 });
    await expectOnScreen(page.getByRole('heading', { level: 1 }));
    expect([complaints, slack.violations]).toEqual([[], []]);
  });

  it('fits a phone, with the node picker and a confirmation', async () => {
    const { page, message, replay, complaints } = await open({}, { width: 360, height: 740 });
    await type(page, '');
    await page.getByText('Find a node').click();
    await page.getByRole('textbox', { name: 'Search' }).fill('5');
    const dialog = page.getByRole('dialog');
    await button(dialog, 'node-1').waitFor({ state: 'detached' });
    await button(dialog, 'node-5').click();

    const risky = message('node-5: the kubelet is leaking').getByRole('button', {
      name: /kill 1 pod/,
    });
    await risky.click();
    expect(await dialog.innerText()).toContain('shop/ledger-0');
    await button(dialog, 'Cancel').click();
    for (const part of ['html', 'main']) {
      expect(await page.locator(part).evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    }
    expect(replay.restarts).toEqual([]);

    await risky.click();
    await dialog.getByRole('button').last().click();
    await message('69 of 70 pods ready').waitFor();
    expect(replay.restartCount('node-5')).toBe(1);
    expect(complaints).toEqual([]);
  });

  it('says that restarts are real when it is given a cluster', async () => {
    const cluster = await startFaultyCluster({ context: 'prod-eu', nodes: [{ name: 'own-node' }] });
    onTestFinished(cluster.close);
    // Were this setting taken over, the demo would not start.
    const env = { KUBECONFIG: cluster.kubeconfig, REDIS_URL: 'not for the demo' };
    const { page, message } = await open({ real: { env } }, { width: 1280, height: 800 });
    await page.getByText(/Restarts are real.*prod-eu/).waitFor();
    await type(page, 'own-node');
    await message('own-node: the kubelet is healthy').waitFor();
  });
});
