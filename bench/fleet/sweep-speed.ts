import { Agent, get } from 'node:https';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import pMap from 'p-map';
import { KIB } from '../../src/model/units.ts';
import { type Cost, type Figure, costOf, median } from './figure.ts';
import { type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';

/** After these, the nodes' turns to be judged are spread as in a bot that has run for long. */
const WARM_UP_SWEEPS = 12;
const ROUNDS = 3;

export async function sweepSpeed({ redis }: { redis: boolean }): Promise<Figure[]> {
  const large = await startSimulatedFleet({ size: 5000, redis });
  const small = await startSimulatedFleet({ size: 500, redis });
  const agent = new Agent({ keepAlive: true, ca: large.ca });
  const timeSweep = async (fleet: SimulatedFleet) => {
    await fleet.advance();
    return costOf(() => fleet.sweep());
  };
  const rounds: Record<'bare' | 'large' | 'small', Cost>[] = [];
  try {
    for (let sweep = 0; sweep < WARM_UP_SWEEPS; sweep++) {
      await Promise.all([large.fastForward(), small.fastForward()]);
    }
    await timeSweep(small);
    await download({ ...large, names: small.names }, agent);
    for (let round = 0; round < ROUNDS; round++) {
      rounds.push({
        bare: await costOf(() => download(large, agent)),
        large: await timeSweep(large),
        small: await timeSweep(small),
      });
    }
  } finally {
    agent.destroy();
    await Promise.all([large.close(), small.close()]);
  }

  const compare = (what: string, other: 'bare' | 'small', limit: number): Figure => {
    const ratio = (of: keyof Cost) => median(rounds.map((r) => r.large[of] / r[other][of]));
    const seconds = (of: 'large' | typeof other) =>
      `${(median(rounds.map((round) => round[of].wallMs)) / 1000).toFixed(2)} s`;
    return {
      what,
      measured: `${ratio('wallMs').toFixed(2)}× (${seconds('large')} and ${seconds(other)}); CPU ${ratio('cpuMs').toFixed(2)}×`,
      target: `${limit}× or less`,
      holds: ratio('wallMs') <= limit,
    };
  };
  return [
    compare('A sweep of 5,000 against downloading and inflating', 'bare', 1.5),
    compare('A sweep of 5,000 against one of 500', 'small', 11),
  ];
}

const inflate = promisify(gunzip);

/** The least that any sweep must do, done as cheaply as Node can. It lists no nodes. */
async function download({ url, names, concurrency }: SimulatedFleet, agent: Agent) {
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
    async (name) => (await inflate(await fetchBody(name), { chunkSize: 256 * KIB })).length,
    { concurrency },
  );
}
