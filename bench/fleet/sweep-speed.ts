import { Agent, get } from 'node:https';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import pMap from 'p-map';
import { consume } from '../../src/platform/system/consume.ts';
import { KIB } from '../../src/core/node/units.ts';
import { type Cost, type Figure, costOf, median, ratioFigure } from './figure.ts';
import { type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';

const ROUNDS = 5;

export async function sweepSpeed({ redis }: { redis: boolean }): Promise<Figure[]> {
  const fleet = await startSimulatedFleet({ size: 5000, redis });
  const agent = new Agent({ keepAlive: true, ca: fleet.ca });
  const [sweeps, downloads, thrifty]: Cost[][] = [[], [], []];
  try {
    await fleet.age();
    for (let round = 0; round <= ROUNDS; round++) {
      downloads.push(await costOf(() => download(fleet, agent, sizeOf)));
      thrifty.push(await costOf(() => download(fleet, agent, (page) => consume(page, sizeOf))));
      await fleet.advance();
      sweeps.push(await costOf(() => fleet.sweep()));
    }
  } finally {
    agent.destroy();
    await fleet.close();
  }

  // The first round opens the connections.
  const typical = (costs: Cost[], of: keyof Cost) => median(costs.slice(1).map((cost) => cost[of]));
  const compare = (what: string, of: keyof Cost, limit: number): Figure => {
    const against = (costs: Cost[]) =>
      ratioFigure(what, [typical(sweeps, of), typical(costs, of)], limit);
    const figure = against(downloads);
    const freed = `if the download frees each page as the sweep does, ${against(thrifty).measured}`;
    return { ...figure, measured: `${figure.measured}; ${freed}` };
  };
  return [
    compare('CPU of a sweep of 5,000, against only downloading and inflating', 'cpuMs', 1.25),
    compare('The same on the clock', 'wallMs', 1.5),
  ];
}

const inflate = promisify(gunzip);
const sizeOf = (page: Buffer) => page.length;

/** The least that any sweep must do. It lists no nodes. */
async function download(
  { url, names, concurrency }: SimulatedFleet,
  agent: Agent,
  use: (page: Buffer) => number,
) {
  const fetchBody = (name: string) =>
    new Promise<Buffer>((resolve, reject) => {
      get(`${url}/api/v1/nodes/${name}/proxy/metrics`, { agent }, (response) => {
        const chunks: Buffer[] = [];
        response.on('data', (chunk) => chunks.push(chunk));
        response.on('end', () => resolve(Buffer.concat(chunks)));
      }).on('error', reject);
    });
  await pMap(
    names,
    async (name) => use(await inflate(await fetchBody(name), { chunkSize: 256 * KIB })),
    { concurrency },
  );
}
