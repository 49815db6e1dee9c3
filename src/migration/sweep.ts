import * as z from 'zod';
import { SWEEP_RECORDS } from '../features/sweep/records/tables.ts';
import { quoted } from './nodes.ts';
import type { OldRecords } from './old-records.ts';

const OldSweep = z.looseObject({
  recentLeaks: z.array(z.looseObject({ title: z.string() })),
});

export async function migrateSweeps(old: OldRecords): Promise<void> {
  await old.convert(SWEEP_RECORDS.sweeps, (value) => {
    const { recentLeaks, ...sweep } = OldSweep.parse(value);
    return {
      // The first release counted none of these. The next sweep does.
      problems: {},
      otherLeaks: {},
      affected: [],
      ...sweep,
      recentLeaks: recentLeaks.map(({ title, ...leak }) => ({ ...leak, symptom: quoted(title) })),
    };
  });
  // What replicas had read for a sweep that was under way.
  await old.drop('open-shards');
  await old.drop('shard');
}
