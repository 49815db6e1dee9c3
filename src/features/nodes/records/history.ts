import { z } from 'zod';
import { CaseSchema } from '../../../core/node/case.ts';
import { PodIncidentSchema } from '../../../core/node/pod-incidents.ts';
import { isReading } from '../../../core/node/reading.ts';
import { NodeReportSchema } from '../../../core/node/report.ts';
import { DAY_MS } from '../../../core/node/units.ts';
import { NumberOrNull, TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { RecordKind } from '../../../platform/store/kind.ts';
import type { NodeHistory } from '../rules/node-history.ts';
import { readAccounts, StoredAccounts, writeAccounts } from './packed-accounts.ts';
import { pack, StoredReading, unpack } from './packed-reading.ts';

const SiteTotals = z.object({
  sites: z.array(z.tuple([z.string(), z.number()])),
  rest: z.number(),
});

const StoredHistory = z.object({
  uid: z.string(),
  revision: z.number(),
  readings: z.array(StoredReading),
  accounts: StoredAccounts,
  incidents: z.array(PodIncidentSchema),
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
      bytes: z.number(),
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
  last: z
    .object({
      report: NodeReportSchema,
      cases: z.array(CaseSchema),
      atMs: z.number(),
      processStartMs: NumberOrNull,
    })
    .nullable(),
  leftAtMs: NumberOrNull,
});

export const NODE_HISTORY: RecordKind<NodeHistory, z.infer<typeof StoredHistory>> = {
  name: 'node',
  schema: StoredHistory,
  ttlMs: 30 * DAY_MS,
  read: (history) => ({
    ...history,
    readings: history.readings.map(unpack),
    accounts: readAccounts(history.accounts),
  }),
  write: (history) => ({
    ...history,
    readings: history.readings.filter(isReading).map(pack),
    accounts: writeAccounts(history.accounts),
  }),
};
