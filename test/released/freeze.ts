// Usage: npx tsx test/released/freeze.ts COMMIT
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliCompressSync, constants } from 'node:zlib';
import Database from 'libsql';
import { RECORDS } from '../../src/features/doctor/index.ts';
import { startRedis } from '../support/redis.ts';
import { buildOf, hasCommit } from './builds.ts';
import { dumpRedis } from './redis-dump.ts';
import { playScenario } from './scenario.ts';
import { readSurface } from './surface.ts';

// The CSV starts with a byte order mark, which would be invisible.
const toJson = (value: unknown) =>
  `${JSON.stringify(value, null, 1).replaceAll('\ufeff', '\\ufeff')}\n`;

/** The same profile is stored many times, further apart than gzip looks back. */
const compress = (content: string | Buffer) =>
  brotliCompressSync(content, {
    params: { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 9 },
  });

function requireEveryKind(keys: readonly string[]) {
  const missing = Object.values(RECORDS)
    .map(({ name }) => name)
    .filter((name) => !keys.some((key) => key.startsWith(`kubelet-check:value:${name}:`)));
  if (missing.length > 0) throw new Error(`scenario.ts leaves no record of: ${missing.join(', ')}`);
}

async function freezeSqlite(build: string) {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-freeze-'));
  try {
    const world = await playScenario(build, { DATA_DIR: folder });
    const file = join(folder, 'kubelet-check.db');
    // The newest writes may still be in the write-ahead log, which is another file.
    const database = new Database(file);
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    database.close();
    return { 'sqlite.db.br': compress(readFileSync(file)), 'sqlite-world.json': toJson(world) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function freezeRedis(build: string) {
  const redis = await startRedis();
  try {
    const world = await playScenario(build, { REDIS_URL: redis.url });
    const dump = await dumpRedis(redis.url);
    requireEveryKind(dump.map(({ key }) => key));
    return { 'redis.json.br': compress(toJson(dump)), 'redis-world.json': toJson(world) };
  } finally {
    await redis.stop();
  }
}

const [commit = ''] = process.argv.slice(2);
if (!/^[\da-f]{7,40}$/.test(commit) || !hasCommit(commit)) {
  throw new Error('Give the hash of the released commit: npx tsx test/released/freeze.ts COMMIT');
}
const target = fileURLToPath(new URL(commit, import.meta.url));
if (existsSync(target)) throw new Error(`${commit} is frozen already, and stays as it is`);

const build = await buildOf(commit);
const files = {
  ...(await freezeRedis(build)),
  ...(await freezeSqlite(build)),
  'surface.json': toJson(await readSurface(build)),
};
mkdirSync(target);
for (const [name, content] of Object.entries(files)) writeFileSync(join(target, name), content);
console.log(`Wrote ${Object.keys(files).join(', ')} to ${target}`);
