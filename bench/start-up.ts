import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { type Figure, median, ratioFigure } from './fleet/figure.ts';

const ROUNDS = 21;
const MAIN = 'dist/cli/main.js';
const LEAK = 'recordings/context-leak';
const HEAP = `${LEAK}/${readdirSync(LEAK).toSorted().at(-1)}/heap.pb.gz`;

const COMMANDS = [
  { name: '`--version`', args: [MAIN, '--version'], status: 0, limit: 2 },
  { name: '`--help`', args: [MAIN, '--help'], status: 0, limit: 2 },
  { name: '`analyze` of one heap profile', args: [MAIN, 'analyze', HEAP], status: 1, limit: 4.5 },
];

function wallMs({ args, status }: { args: string[]; status: number }): number {
  const startMs = performance.now();
  const ended = spawnSync(process.execPath, args, { env: {} });
  if (ended.status !== status) throw new Error(`${args.join(' ')}: ${String(ended.stderr)}`);
  return performance.now() - startMs;
}

export async function startUp(): Promise<Figure[]> {
  const all = [{ args: ['-e', '0'], status: 0 }, ...COMMANDS];
  const rounds = Array.from({ length: ROUNDS }, () => all.map(wallMs));
  const typical = (at: number) => median(rounds.map((round) => round[at]!));
  return COMMANDS.map(({ name, limit }, at) =>
    ratioFigure(
      `${name}, against \`node -e 0\` on the clock`,
      [typical(at + 1), typical(0)],
      limit,
    ),
  );
}
