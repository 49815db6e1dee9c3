// Makes the README's picture from the demo: `npm run build && npx tsx scripts/screenshot.ts`.
// With the Lato font installed, it looks most like Slack.
import { startDemo } from '../src/demo/start-demo.ts';
import { button, launchChromium, type } from '../test/demo/browser.ts';

const path = 'docs/images/summary.png';

const browser = await launchChromium();
const demo = await startDemo();
try {
  const page = await browser.newPage({
    viewport: { width: 1000, height: 1200 },
    deviceScaleFactor: 2,
    locale: 'en-US',
  });
  await page.goto(demo.url);
  // The digest follows the first sweep, which supplies the comparison with the node's peers.
  await page.getByRole('button', { name: '#alerts' }).click();
  await page.getByText('Nodes in demo').waitFor();
  await page.getByRole('button', { name: '#on-call' }).click();
  await type(page, 'node-1');
  await page
    .getByRole('article')
    .filter({ has: button(page, 'Details') })
    .screenshot({ path });
  console.log(`Wrote ${path}`);
} finally {
  await browser.close();
  await demo.stop();
}
