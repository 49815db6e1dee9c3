// The yardstick of a sweep, in a process of its own: it downloads, inflates and frees each node's page.
import { Agent, get } from 'node:https';
import { MessageChannel } from 'node:worker_threads';
import { gunzipSync } from 'node:zlib';
import pMap from 'p-map';

const { url, ca, size, concurrency } = JSON.parse(process.argv[2]);
const agent = new Agent({ keepAlive: true, ca });
// What is transferred to a closed port is freed at once, on Node 20 too.
const { port1: nowhere } = new MessageChannel();
nowhere.close();

const download = (index) =>
  new Promise((resolve, reject) => {
    get(`${url}/api/v1/nodes/node-${index}/proxy/metrics`, { agent }, (response) => {
      const chunks = [];
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('end', () => {
        const page = gunzipSync(Buffer.concat(chunks), { chunkSize: 256 * 1024 });
        resolve(nowhere.postMessage(null, [page.buffer]));
      });
    }).on('error', reject);
  });

process.on('message', async () => {
  const [startMs, start] = [performance.now(), process.cpuUsage()];
  await pMap(Array(size).keys(), download, { concurrency });
  const { user, system } = process.cpuUsage(start);
  process.send({ wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 });
});
process.on('disconnect', () => process.exit());
