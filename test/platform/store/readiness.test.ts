import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { SQLITE_FILE } from '../../../src/platform/store/sqlite-store.ts';
import { testBot } from '../../support/bot.ts';

test('/readyz fails for as long as the store takes no write, unless that is excluded', async () => {
  const { app, backend, ask } = await testBot();
  const statuses = () =>
    Promise.all(
      ['/readyz', '/readyz?exclude=store', '/healthz'].map(
        async (path) => (await fetch(`http://127.0.0.1:${app.port}${path}`)).status,
      ),
    );
  const database = new Database(join(backend.config.DATA_DIR, SQLITE_FILE));
  onTestFinished(() => void database.close());
  database.exec('PRAGMA busy_timeout = 3000');
  for (const change of ['INSERT', 'UPDATE']) {
    database.exec(
      `CREATE TRIGGER no_${change} BEFORE ${change} ON entries BEGIN SELECT raise(FAIL, 'no'); END`,
    );
  }
  await ask('pause', /cannot be used/);
  expect(await statuses()).toEqual([503, 200, 200]);
  database.exec('DROP TRIGGER no_INSERT; DROP TRIGGER no_UPDATE');
  expect(await statuses()).toEqual([200, 200, 200]);
});
