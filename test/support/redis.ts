import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { freePort } from './free-port.ts';
import { findProgram } from './programs.ts';

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

/** A real server on a free port of loopback. Its data survives `kill` and `restart`. */
export async function startRedis({
  args = [] as string[],
  tls = false,
  program = findProgram('redis-server'),
} = {}) {
  if (!program) throw new Error('redis-server is not on PATH');
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-redis-'));
  let server: ChildProcess | undefined;
  const killAtExit = () => server?.kill('SIGKILL');
  process.once('exit', killAtExit);

  async function start() {
    const ports = tls ? ['--port', '0', '--tls-port', `${port}`] : ['--port', `${port}`];
    const storage = [
      '--dir',
      folder,
      '--appendonly',
      'yes',
      '--appendfsync',
      'always',
      '--save',
      '',
    ];
    // A Sentinel needs a file to write to, and takes none of the settings for data.
    const settings = args.includes('--sentinel') ? [emptyFile(folder)] : storage;
    const child = spawn(program!, [...settings, '--bind', '127.0.0.1', ...ports, ...args]);
    server = child;
    let output = '';
    await new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (chunk) => {
        output += chunk;
        if (/ready to accept connections|Sentinel ID is/i.test(output)) resolve();
      });
      child.once('error', reject);
      child.once('exit', () => reject(new Error(`Redis did not start:\n${output}`)));
    });
  }

  async function kill() {
    const child = server;
    server = undefined;
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }

  await start();
  return {
    url: `${tls ? 'rediss' : 'redis'}://127.0.0.1:${port}`,
    port,
    /** An outage, until `restart`. */
    kill,
    /** On the same port, whether it is running or not. */
    async restart({ empty = false } = {}) {
      await kill();
      if (empty) rmSync(join(folder, 'appendonlydir'), { recursive: true, force: true });
      await start();
    },
    /** Keeps connections open and answers nothing, until `thaw`. */
    freeze: () => void server?.kill('SIGSTOP'),
    thaw: () => void server?.kill('SIGCONT'),
    /** For good: the data is deleted. */
    stop: async () => {
      await kill();
      process.off('exit', killAtExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function emptyFile(folder: string) {
  const path = join(folder, 'sentinel.conf');
  writeFileSync(path, '');
  return path;
}

/** Sends one command as an operator would, on a connection of its own. */
export async function tell(
  { port }: { port: number },
  command: string,
  ...args: (string | number)[]
) {
  const client = new Redis({ host: '127.0.0.1', port });
  try {
    return await client.call(command, ...args);
  } finally {
    client.disconnect();
  }
}

/** A number from INFO. */
export async function infoOf(redis: { port: number }, field: string) {
  return Number(new RegExp(`^${field}:(\\d+)`, 'm').exec(String(await tell(redis, 'INFO')))![1]);
}
