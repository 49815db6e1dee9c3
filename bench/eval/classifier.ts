import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import { kubeletOf } from '../../src/core/node/report.ts';
import { scanCluster } from '../../src/features/sweep/scan.ts';
import { sweep } from '../../src/features/sweep/sweep.ts';
import type { Config } from '../../src/platform/config/types.ts';
import { openStore } from '../../src/platform/store/open-store.ts';
import { SILENT_LOG } from '../../src/platform/system/log.ts';
import { storageOn } from '../../test/support/storage.ts';
import type { SyntheticCluster } from './synthetic-cluster.ts';

export type Rating = Pick<Diagnosis, 'verdict' | 'severity'>;

export interface NodeRating extends Rating {
  readonly node: string | null;
  readonly leak: { readonly id: string } | null;
}

export interface Sweeper {
  sweep(): Promise<readonly NodeRating[]>;
  close(): Promise<void>;
}

/** From one reading of each node, with no history and no profile. */
export async function judgeFleet({
  cluster,
  clock,
}: SyntheticCluster): Promise<readonly NodeRating[]> {
  return (
    await scanCluster(cluster, { catalogue, clock, selector: null, maxChecks: 0 })
  ).reports.map(kubeletOf);
}

/** The bot's own sweep, on an empty store in the config's folder. */
export async function openSweeper(
  { cluster, clock }: SyntheticCluster,
  config: Config,
): Promise<Sweeper> {
  const store = await openStore(config, SILENT_LOG);
  const parts = { ...storageOn(store, SILENT_LOG), config, clusterCount: 1, catalogue, clock };
  return {
    async sweep() {
      const roster = await sweep(parts, cluster);
      return [...roster.values()].map(({ brief }) => kubeletOf(brief));
    },
    close: () => store.close(),
  };
}
