import { z } from 'zod';
import { isReading } from '../../../core/node/reading.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import type { NodeHistory } from '../rules/node-history.ts';
import { readLastVerdict, StoredLastVerdict, writeLastVerdict } from './last-verdict.ts';
import { pack, StoredReading, unpack } from './packed-reading.ts';
import {
  readAccounts,
  StoredAccounts,
  StoredIncident,
  unlessEmpty,
  writeAccounts,
} from './survey.ts';

const SiteTotals = z.object({
  sites: z.array(z.tuple([z.string(), z.number()])),
  rest: z.number(),
});

const StoredHistory = z.object({
  uid: z.string(),
  revision: z.number().optional(),
  history: z.array(StoredReading),
  accounts: StoredAccounts.optional(),
  incidents: z.array(StoredIncident).optional(),
  baseline: z
    .object({
      atMs: z.number(),
      processStartMs: NumberOrNull,
      load: NumberOrNull,
      heap: SiteTotals.nullable(),
      goroutine: SiteTotals.nullable(),
    })
    .nullable(),
  headroom: z
    .object({
      atMs: z.number(),
      forKubeletBytes: z.number(),
      config: z
        .object({
          evictionHard: TextOrNull,
          evictionSoft: TextOrNull,
          cpuManagerPolicy: z.string(),
          memoryManagerPolicy: z.string(),
        })
        .nullable(),
    })
    .nullable(),
  finding: StoredLastVerdict.nullable(),
  leftAtMs: NumberOrNull,
});

export function historyKind(): RecordKind<NodeHistory, z.infer<typeof StoredHistory>> {
  return {
    name: 'node',
    schema: StoredHistory,
    ttlMs: 30 * DAY_MS,
    read: ({
      uid,
      revision = 0,
      history,
      baseline,
      headroom,
      finding,
      leftAtMs,
      accounts,
      incidents = [],
    }) => ({
      uid,
      revision,
      readings: history.map(unpack),
      accounts: accounts ? readAccounts(accounts) : [],
      incidents,
      baseline,
      headroom: headroom && {
        atMs: headroom.atMs,
        bytes: headroom.forKubeletBytes,
        config: headroom.config,
      },
      last: finding && readLastVerdict(finding),
      leftAtMs,
    }),
    write: ({
      uid,
      revision,
      readings,
      baseline,
      headroom,
      last,
      leftAtMs,
      accounts,
      incidents,
    }) => ({
      uid,
      revision,
      history: readings.filter(isReading).map(pack),
      accounts: writeAccounts(accounts),
      incidents: unlessEmpty(incidents),
      baseline,
      headroom: headroom && {
        atMs: headroom.atMs,
        forKubeletBytes: headroom.bytes,
        config: headroom.config,
      },
      finding: last && writeLastVerdict(last),
      leftAtMs,
    }),
  };
}
