// Installs the last commit as users do, from `npm pack` and from a git URL, and tries its commands.
// Needs git and kubectl.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const NPM_FLAGS = ['--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error'];
const scratch = mkdtempSync(join(tmpdir(), 'kubelet-check-package-'));
const clone = join(scratch, 'clone');
const gitUrl = `git+${pathToFileURL(clone).href}`;

function run(program, args, { status = 0, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const settings = { cwd: scratch, timeout: 600_000, ...options };
    execFile(program, args, settings, (error, stdout, stderr) => {
      const actual = error ? (error.code ?? error.signal) : 0;
      if (actual === status) resolve(stdout);
      else reject(new Error(`${program} ${args.join(' ')}: ${actual}\n${stdout}${stderr}`));
    });
  });
}

async function tryDemo(options) {
  const demo = spawn('kubelet-check', ['demo', '--port', '0'], {
    ...options,
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 120_000,
  });
  const exit = once(demo, 'exit');
  try {
    const url = await new Promise((resolve, reject) => {
      let output = '';
      demo.stdout.on('data', (chunk) => {
        const found = /http:\/\/(127\.0\.0\.1|localhost):\d+\S*(?=\s)/.exec((output += chunk));
        if (found) resolve(found[0]);
      });
      exit.then(() => reject(new Error(`The demo ended early:\n${output}`)), reject);
    });
    const page = await (await fetch(url)).text();
    const assets = [...page.matchAll(/(?:src|href)="([^":]+\.(?:js|css))"/g)];
    assert.ok(assets.length > 0, 'the page has no script');
    for (const [, path] of assets)
      assert.equal((await fetch(new URL(path, url))).status, 200, path);
  } finally {
    demo.kill();
    await exit;
  }
}

async function tryCommands(bin, root) {
  const { startReplayCluster } = await import(
    pathToFileURL(join(root, 'dist/demo/cluster/replay-cluster.js'))
  );
  const cluster = await startReplayCluster({
    nodes: [{ name: 'well' }, { name: 'sick', recording: 'context-leak' }],
  });
  const PATH = bin + delimiter + process.env.PATH;
  const options = { cwd: scratch, env: { ...process.env, PATH, KUBECONFIG: cluster.kubeconfig } };
  const verdict = async (program, args, status) =>
    JSON.parse(await run(program, [...args, '--json'], { ...options, status })).verdict;
  try {
    assert.match(await run('kubelet-check', ['--version'], options), /^\d+\.\d+\.\d+/);
    assert.equal(await verdict('kubelet-check', ['check', 'well'], 0), 'healthy');
    assert.equal(await verdict('kubectl', ['kubelet-check', 'check', 'sick'], 1), 'leak');
    const recording = join(root, 'recordings/context-leak');
    assert.equal(await verdict('kubelet-check', ['analyze', recording], 1), 'leak');
    await tryDemo(options);
  } finally {
    await cluster.close();
  }
}

async function globallyFromGitUrl() {
  const prefix = join(scratch, 'global-from-git');
  const globally = ['install', '--global', '--prefix', prefix, ...NPM_FLAGS, gitUrl];
  await assert.rejects(run('npm', globally), /add --install-links/);
  await run('npm', [...globally, '--install-links']);
  await tryCommands(join(prefix, 'bin'), join(prefix, 'lib/node_modules/kubelet-check'));
}

async function fromGitUrl() {
  const project = join(scratch, 'project');
  mkdirSync(project);
  await run('npm', ['install', '--prefix', project, ...NPM_FLAGS, gitUrl]);
  await tryCommands(
    join(project, 'node_modules/.bin'),
    join(project, 'node_modules/kubelet-check'),
  );
}

async function fromTarball() {
  await run('npm', ['ci', '--ignore-scripts', ...NPM_FLAGS], { cwd: clone });
  const packed = await run('npm', ['pack', '--silent'], { cwd: clone });
  const tarball = join(clone, packed.trim().split('\n').at(-1));
  const prefix = join(scratch, 'global');
  await run('npm', ['install', '--global', '--prefix', prefix, ...NPM_FLAGS, tarball]);
  await tryCommands(join(prefix, 'bin'), join(prefix, 'lib/node_modules/kubelet-check'));
}

try {
  await run('git', ['clone', '--quiet', process.cwd(), clone]);
  await fromTarball();
  console.log('The package works from a tarball.');
  await fromGitUrl();
  console.log('The package works from a git URL.');
  // Only on request: on a busy machine npm itself can fail this install, with ENOTEMPTY.
  if (process.env.E2E_FULL === 'true') {
    await globallyFromGitUrl();
    console.log('The package works from a git URL, with -g.');
  } else {
    console.log('SKIPPED: the install from a git URL with -g, which E2E_FULL=true adds.');
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
