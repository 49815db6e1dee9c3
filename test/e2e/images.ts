import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { run } from '../support/chart.ts';
import { lab } from './lab.ts';

const env = { STORAGE_DRIVER: 'vfs', BUILDAH_ISOLATION: 'chroot' };
const buildah = async (...args: string[]) => (await run('buildah', args, { env })).trim();
const BASE = 'localhost/node-base';

/** Builds the Dockerfile as `bot` and this machine's Valkey as `valkey`, and loads both. */
export async function loadImages(node: string, names: { bot: string; valkey: string }) {
  await run('test/lab/base-image', []);
  const npmCache = join(homedir(), '.npm');
  mkdirSync(npmCache, { recursive: true });
  const flags = ['--build-arg', `BASE=${BASE}`, '--volume', `${npmCache}:/root/.npm`];
  await Promise.all([
    buildah('build', ...flags, '--tag', names.bot, '.').then(() => load(node, names.bot)),
    buildValkey(names.valkey).then(() => load(node, names.valkey)),
  ]);
}

async function buildValkey(name: string) {
  const program = (await run('sh', ['-c', 'command -v valkey-server'])).trim();
  const libraries = (await run('ldd', [program])).match(/\/\S+/g)!;
  const container = await buildah('from', 'scratch');
  try {
    const root = await buildah('mount', container);
    for (const folder of ['bin', 'lib', 'lib64']) mkdirSync(join(root, folder));
    copyFileSync('/bin/busybox', join(root, 'bin/sh'));
    copyFileSync(program, join(root, 'bin/valkey-server'));
    for (const library of libraries) {
      const folder = library.includes('/ld-') ? 'lib64' : 'lib';
      copyFileSync(library, join(root, folder, basename(library)));
    }
    await buildah('config', '--env', 'PATH=/bin', '--env', 'LD_LIBRARY_PATH=/lib', container);
    await buildah('commit', container, name);
  } finally {
    await buildah('rm', container);
  }
}

async function load(node: string, name: string) {
  const archive = join(tmpdir(), `${name.replaceAll(/\W/g, '-')}.tar`);
  try {
    await buildah('push', name, `docker-archive:${archive}:${name}`);
    const input = readFileSync(archive);
    await lab(['exec', node, 'ctr', '-n', 'k8s.io', 'images', 'import', '-'], { input });
  } finally {
    rmSync(archive, { force: true });
    await buildah('rmi', name);
  }
}
