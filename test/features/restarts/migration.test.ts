import { expect, test } from 'vitest';
import { migrating } from '../../../src/migration/migrate.ts';
import { SYSTEM_CLOCK as clock } from '../../../src/platform/system/clock.ts';
import { SILENT_LOG as log } from '../../../src/platform/system/log.ts';
import { storageOn, testStore } from '../../support/stores.ts';

test("a rollout's queued node does not accept a warning that only its own button showed", async () => {
  const queued = (id: string, rolloutId: string | null) => ({
    id,
    node: id,
    uid: id,
    processStartMs: 0,
    state: { kind: 'queued', wait: null },
    approvals: [{ by: 'U001', atMs: 0 }],
    expiresAtMs: 0,
    places: [],
    revision: 0,
    shownRevision: 0,
    requestedBy: null,
    emergency: null,
    doomed: [],
    warnings: ['These use NFS: `shop/files`.'],
    rolloutId,
    hasSavedProfile: false,
    launch: null,
  });
  const value = {
    cluster: 'prod',
    pause: null,
    halt: null,
    requests: [queued('alone', null), queued('in-rollout', 'all')],
    rollouts: [],
    launches: [],
    launchCount: 0,
    outbox: [],
    sequence: 0,
  };
  const store = await testStore();
  await store.set('restarts:prod', JSON.stringify({ format: 1, value }));
  const { tables } = storageOn(migrating(store, { clusters: ['prod'], clock, log }));
  const { restarts } = (await tables.ledgers.get('prod'))!;
  expect(restarts.map(({ warnings }) => warnings.length)).toEqual([1, 0]);
});
