import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { meanBy } from 'es-toolkit/math';
import { SECOND_CHANNEL } from '../../src/demo/slack/cast.ts';
import { MEMORY_ENV, THIS_BUILD } from './bot-process.ts';
import { type Cost, type Figure, ratioFigure } from './figure.ts';
import { startSweeper } from './running-bot.ts';
import { type FleetOptions, type SimulatedFleet, startSimulatedFleet } from './simulated-fleet.ts';

/** Nodes get a glance at every fourth sweep, many in the same one. A median would leave that out. */
const ROUNDS = 4;
const env = { SWEEP_MAX_PROFILES: '0', ALERT_CHANNEL: SECOND_CHANNEL };

type Shape = Pick<FleetOptions, 'size' | 'redis'>;

/** The mean costs of some pieces of work, done in turn. The first round warms them up. */
async function inTurn(...works: (() => Promise<Cost>)[]): Promise<Cost[]> {
  const costs = works.map((): Cost[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [at, work] of works.entries()) costs[at]!.push(await work());
  }
  return costs.map(([, ...warm]) => ({
    cpuMs: meanBy(warm, ({ cpuMs }) => cpuMs),
    wallMs: meanBy(warm, ({ wallMs }) => wallMs),
  }));
}

/** On each of these Nodes. */
export async function sweepSpeed(shape: Shape, execPaths: readonly string[]): Promise<Figure[]> {
  const fleet = await startSimulatedFleet(shape);
  const figures: Figure[] = [];
  try {
    await fleet.age();
    for (const execPath of execPaths) figures.push(...(await againstDownload(fleet, execPath)));
  } finally {
    await fleet.close();
  }
  return figures;
}

async function againstDownload(fleet: SimulatedFleet, execPath: string): Promise<Figure[]> {
  const version = execFileSync(execPath, ['-p', 'process.versions.node'], { encoding: 'utf8' });
  const major = Number.parseInt(version);
  const { url, ca, names, concurrency } = fleet;
  const task = JSON.stringify({ url, ca: String(ca), size: names.length, concurrency });
  const yardstick = fork(new URL('download.mjs', import.meta.url), [task], {
    execPath,
    execArgv: [],
    env: MEMORY_ENV,
  });
  const bot = await startSweeper(fleet, { env, execPath });
  try {
    const [sweep, download] = await inTurn(bot.sweep, async () => {
      yardstick.send('download');
      return (await once(yardstick, 'message'))[0];
    });
    return [
      ratioFigure(
        `CPU of a sweep of ${names.length} on Node ${major}, against downloading, inflating and freeing each page`,
        [sweep!.cpuMs, download!.cpuMs],
        major === 20 ? 1.9 : 1.4,
      ),
      ratioFigure('The same on the clock', [sweep!.wallMs, download!.wallMs], 1.5),
    ];
  } finally {
    yardstick.kill();
    await bot.close();
  }
}

/** The other commit is built with this one's packages. It fills its own store, in its own format. */
export async function sweepAgainst(shape: Shape, commit: string): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-bench-'));
  const other = pathToFileURL(`${folder}/`);
  const sides = [];
  try {
    const unpack = 'git archive "$1" | tar -x -C "$2" && ln -s "$PWD/node_modules" "$2"';
    execFileSync('sh', ['-c', unpack, 'unpack', commit, folder], { cwd: THIS_BUILD });
    execFileSync('npm', ['run', '-s', 'build'], { cwd: folder, stdio: 'inherit' });
    for (const build of [THIS_BUILD, other]) {
      const theirs = await import(new URL('bench/fleet/simulated-fleet.ts', build).href);
      const fleet: SimulatedFleet = await theirs.startSimulatedFleet(shape);
      await fleet.age();
      const bot = await startSweeper(fleet, { env, build });
      sides.push({ fleet, bot });
      await bot.swept();
    }
    const [ours, theirs] = await inTurn(...sides.map(({ bot }) => bot.sweep));
    const what = `CPU of a sweep of ${shape.size}, against that of ${commit}`;
    return [ratioFigure(what, [ours!.cpuMs, theirs!.cpuMs], 1.1)];
  } finally {
    for (const { fleet, bot } of sides) await bot.close().then(fleet.close);
    rmSync(folder, { recursive: true });
  }
}
