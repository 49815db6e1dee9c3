import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { until } from './driving.ts';

export type Env = Record<string, string | undefined>;

/** A build is a folder with a `dist`. This one is the checkout's. */
export const CURRENT_BUILD = fileURLToPath(new URL('../../', import.meta.url));

/** Below node_modules, so that a released build finds the installed packages. */
const CACHE = join(CURRENT_BUILD, 'node_modules/.cache/released-builds');

const run = (program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd: CURRENT_BUILD });

/** False in a shallow clone or an unpacked archive. */
export function hasCommit(commit: string) {
  const args = ['cat-file', '-e', `${commit}^{commit}`];
  return spawnSync('git', args, { cwd: CURRENT_BUILD }).status === 0;
}

/** Compiles a commit once. The folder appears whole, so several processes may ask at once. */
export async function buildOf(commit: string) {
  const build = join(CACHE, commit);
  if (existsSync(build)) return build;
  await mkdir(CACHE, { recursive: true });
  const draft = await mkdtemp(`${build}-`);
  try {
    const archive = join(draft, 'source.tar');
    await run('git', 'archive', '--output', archive, commit);
    // Without its tests, which no test runner should come across.
    await run('tar', '-xf', archive, '-C', draft, '--exclude=*.test.ts');
    await rm(archive);
    // It was type-checked when it was released, and a newer compiler may be stricter.
    await run(join(CURRENT_BUILD, 'node_modules/.bin/tsc'), '-p', draft, '--noCheck');
    // Below node_modules, tsc takes imported JSON for a library's and does not copy it.
    const filter = (path: string) => !/\.tsx?$/.test(path);
    await cp(join(draft, 'src'), join(draft, 'dist'), { recursive: true, filter });
    await rename(draft, build).catch((error) => {
      if (!existsSync(build)) throw error;
    });
    return build;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

function start(build: string, args: string[], env: Env) {
  const child = spawn(process.execPath, [join(build, 'dist/cli/main.js'), ...args], {
    env: { PATH: process.env.PATH, ...env },
  });
  const printed = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (printed.stderr += text));
  const status = once(child, 'close').then(([code]) => code as number | null);
  return { child, printed, status };
}

/** Runs a build's command line with no settings but these. */
export async function runBuild(build: string, args: string[], env: Env = {}) {
  const { printed, status } = start(build, args, env);
  return { status: await status, ...printed };
}

export type ServingBuild = Awaited<ReturnType<typeof serveBuild>>;

/** Starts a build's bot and waits until it is ready. The caller must `stop` it. */
export async function serveBuild(build: string, env: Env) {
  if (!env.SLACK_API_URL) throw new Error('Without SLACK_API_URL the bot would call Slack itself');
  const { child, printed, status } = start(build, ['serve'], env);
  const output = () => printed.stdout + printed.stderr;
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return status;
  };
  try {
    const [, port] = await until('the bot to be ready', () => {
      if (child.exitCode !== null) throw new Error(`The bot did not start:\n${output()}`);
      return /"port":(\d+).*"msg":"ready"/.exec(output());
    });
    return { url: `http://127.0.0.1:${port}`, output, stop };
  } catch (error) {
    await stop('SIGKILL');
    throw error;
  }
}
