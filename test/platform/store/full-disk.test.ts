import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, rmdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../../src/platform/store/open-store.ts';
import { SILENT_LOG } from '../../../src/platform/system/log.ts';
import { KIB, MIB } from '../../../src/core/node/units.ts';
import { runApp, testBot } from '../../support/bot.ts';

const MOUNT = ['-t', 'tmpfs', '-o', 'size=32m', 'tmpfs'];

function canMount() {
  const folder = mkdtempSync(join(tmpdir(), 'kubelet-check-disk-'));
  const isMounted = spawnSync('mount', [...MOUNT, folder]).status === 0;
  if (isMounted) execFileSync('umount', [folder]);
  rmdirSync(folder);
  return isMounted;
}

function smallDisk() {
  const DATA_DIR = mkdtempSync(join(tmpdir(), 'kubelet-check-disk-'));
  execFileSync('mount', [...MOUNT, DATA_DIR]);
  onTestFinished(() => {
    execFileSync('umount', ['--lazy', DATA_DIR]);
    rmdirSync(DATA_DIR);
  });
  const other = join(DATA_DIR, 'other');
  return {
    DATA_DIR,
    fill: () => expect(() => appendFileSync(other, Buffer.alloc(32 * MIB))).toThrow('ENOSPC'),
    free: () => rmSync(other),
    open: async () => {
      const config = { DATA_DIR, REDIS_URL: null, REDIS_PASSWORD: null, REDIS_CA_FILE: null };
      const store = await openStore(config, SILENT_LOG);
      onTestFinished(() => store.close());
      return store;
    },
  };
}

const statusOf = async ({ port }, path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;

describe.skipIf(!canMount())('SQLite on a full disk', () => {
  test('takes pauses, also while something else takes all room that is freed', async () => {
    const { DATA_DIR, fill } = smallDisk();
    const { ask, app } = await testBot({ env: { DATA_DIR } });
    for (let round = 0; round < 3; round++) {
      fill();
      await ask('pause', /are paused/);
      await ask('restart node-1', /No restart.*are paused/);
      await ask('resume', /are resumed/);
    }
    expect(await statusOf(app, '/readyz')).toBe(200);
  });

  test('lets the bot start, and take a pause', async () => {
    const { DATA_DIR, fill } = smallDisk();
    const { ask, app, env } = await testBot({ env: { DATA_DIR } });
    await app.stop();
    fill();
    await runApp(env);
    await ask('pause', /are paused/);
  });

  test('lets the ledger grow when nothing else may, and nothing can be deleted', async () => {
    const store = await smallDisk().open();
    const fillTrail = async () => {
      for (let at = 0; at < 1000; at++) await store.append('audit', at, `${at}`.repeat(8 * KIB));
    };
    await expect(fillTrail()).rejects.toThrow('full');
    expect(await store.swap('restarts:prod', null, 'x'.repeat(100 * KIB))).toBe(true);
    await expect(store.set('other', 'x'.repeat(100 * KIB))).rejects.toThrow('full');
  });

  test('keeps its reserve again once there is room', async () => {
    const { DATA_DIR, fill, free, open } = smallDisk();
    const reserved = () => statSync(join(DATA_DIR, 'kubelet-check.db-reserve')).size;
    const store = await open();
    fill();
    await store.set('a', 'x'.repeat(MIB));
    expect(reserved()).toBeLessThan(8 * MIB);
    free();
    await open();
    expect(reserved()).toBe(8 * MIB);
  });
});
