import { describe, expect, test } from 'vitest';
import { ProblemError } from '../../src/core/node/problem.ts';
import { reportJson } from '../../src/core/words/report-json.ts';
import { RECORDS } from '../../src/features/doctor/index.ts';
import { migrating } from '../../src/migration/migrate.ts';
import { decodeRecord } from '../../src/platform/store/kind.ts';
import type { Store } from '../../src/platform/store/store.ts';
import { SYSTEM_CLOCK } from '../../src/platform/system/clock.ts';
import { createLog } from '../../src/platform/system/log.ts';
import { storageOn, STORE_KINDS, storedValue, testStore } from '../support/stores.ts';
import { RELEASES, restoreStore } from './fixtures.ts';

const UNAVAILABLE = new ProblemError({ code: 'store-unavailable', cause: '', next: '' });

function migrator(clusters: string[], nowMs = Date.now()) {
  const errors: string[] = [];
  const log = createLog({ level: 'warn', destination: { write: (line) => errors.push(line) } });
  const clock = { ...SYSTEM_CLOCK, nowMs: () => nowMs };
  return { errors, open: (store: Store) => migrating(store, { clusters, clock, log }) };
}

async function contentsOf(store: Store) {
  const keys = (await store.keys('')).filter((key) => !/^(lease:|write-probe:|format$)/.test(key));
  const texts = await Promise.all(keys.map(store.get));
  return new Map(keys.map((key, at) => [key, texts[at]!]));
}

/** A store whose process dies straight after its first change. */
function dyingOn(values: Map<string, string>) {
  let isDead = false;
  const alive = <T>(result: () => T) =>
    isDead ? Promise.reject(UNAVAILABLE) : Promise.resolve(result());
  function write(key: string, text: string | null) {
    if (key.startsWith('lease:') || (values.get(key) ?? null) === text) return true;
    if (text === null) values.delete(key);
    else values.set(key, text);
    return (isDead = true);
  }
  return {
    get: (key) => alive(() => values.get(key) ?? null),
    keys: (prefix) =>
      alive(() => [...values.keys()].filter((key) => key.startsWith(prefix)).sort()),
    set: (key, text) => alive(() => void write(key, text)),
    delete: (key) => alive(() => void write(key, null)),
    swap: (key, expected, next) =>
      alive(
        () =>
          key.startsWith('lease:') || ((values.get(key) ?? null) === expected && write(key, next)),
      ),
  } as Store;
}

describe.each(RELEASES)('the store of %s', (release) => {
  test.each(STORE_KINDS)('opens whole on %s, with two replicas starting at once', async (kind) => {
    const { world, backend } = await restoreStore(release, kind);
    const { errors, open } = migrator(Object.keys(world.clusters));
    const replicas = [open(await backend.open()), open(await backend.open())];
    const [contents] = await Promise.all(replicas.map(contentsOf));

    const faults = [...contents!].flatMap(([key, text]) => {
      const kind = Object.values(RECORDS).find(({ name }) => key.startsWith(`${name}:`));
      const decoded = kind ? decodeRecord(kind, text) : { isDamaged: true, reason: 'no such kind' };
      return decoded.isDamaged ? [`${key}: ${decoded.reason}`] : [];
    });
    expect([...faults, ...errors]).toEqual([]);
    const histories = [...contents!.keys()].filter((key) => key.startsWith('node:prod/'));
    expect(histories.length).toBeGreaterThanOrEqual(world.clusters.prod!.nodes.length);
    expect(await storageOn(replicas[0]!).audit.read()).toEqual(world.audit);
  });

  test("keeps the words of a departed node's last verdict", async () => {
    const { backend } = await restoreStore(release, 'sqlite');
    const store = await backend.open();
    const { evidence, advice, missing } = (await storedValue(store, 'node:prod/gone-1')).finding
      .diagnosis;
    const { last } = (await storageOn(migrator([]).open(store)).tables.histories.get(
      'prod/gone-1',
    ))!;
    expect([evidence[0], advice[0]]).not.toContain(undefined);
    expect(reportJson(last!.report)).toMatchObject({ evidence, advice, missing });
  });

  test('comes out the same if the bot is killed after every write', async () => {
    const { world, backend } = await restoreStore(release, 'sqlite');
    const { errors, open } = migrator(Object.keys(world.clusters));
    const store = await backend.open();
    const values = await contentsOf(store);
    let kills = 0;
    while (!values.has('format') && ++kills < 5000)
      await open(dyingOn(values))
        .get('any')
        .catch(() => null);

    expect(kills).toBeGreaterThan(50);
    expect(values.delete('format')).toBe(true);
    expect(values).toEqual(await contentsOf(open(store)));
    expect(errors).toEqual([]);
  });
});

const OLD_PAUSE = JSON.stringify({
  format: 1,
  value: {
    cluster: 'prod',
    pause: { by: 'U1', atMs: 1 },
    halt: null,
    requests: [],
    rollouts: [],
    launches: [],
    launchCount: 0,
    outbox: [],
    sequence: 1,
  },
});

test('a cluster with no ledger gets one, which a replica of an older release refuses', async () => {
  const store = await testStore();
  await migrator(['prod']).open(store).get('any');
  expect(JSON.parse((await store.get('restarts:prod'))!).format).toBe(2);
});

test('a store that falls back to before the migration is migrated again', async () => {
  const store = await testStore();
  const { tables } = storageOn(migrator(['prod']).open(store));
  expect((await tables.ledgers.get('prod'))!.pause).toBeNull();
  await store.set('restarts:prod', OLD_PAUSE);
  expect((await tables.ledgers.get('prod'))!.pause).toMatchObject({ by: 'U1' });
});

test('an old ledger that is damaged is kept, and halts restarts', async () => {
  const store = await testStore();
  await store.set('restarts:prod', OLD_PAUSE.slice(0, 60));
  const { tables } = storageOn(migrator(['prod']).open(store));
  expect((await tables.ledgers.get('prod'))!.halt).not.toBeNull();
  expect(await store.get('damaged:restarts:prod')).toContain('U1');
});
