import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

type Env = Record<string, string | undefined>;

/** Runs the built command line with no settings but these. */
export function runCli(args: string[], env: Env = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env }, maxBuffer: 2 ** 26 };
    execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
}

/** Starts `serve` and waits until it is ready. It is killed when the test ends. */
export async function spawnBot(env: Env) {
  const child = spawn(process.execPath, [MAIN, 'serve'], {
    env: { PATH: process.env.PATH, ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const exited = once(child, 'close');
  const kill = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    return (await exited)[0] as number | null;
  };
  onTestFinished(async () => {
    await kill();
  });
  await expect.poll(() => output, { timeout: 80_000 }).toContain('"msg":"ready"');
  return { kill, exited, output: () => output };
}
