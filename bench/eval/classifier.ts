import { BUILT_IN_CATALOGUE as catalogue } from '../../src/core/diagnosis/catalogue.ts';
import { KUBELET_SPEC as spec } from '../../src/core/diagnosis/components/kubelet.ts';
import { diagnose } from '../../src/core/diagnosis/diagnose.ts';
import type { Diagnosis } from '../../src/core/node/diagnosis.ts';
import type { Reading } from '../../src/core/node/reading.ts';
import { kubeletOf } from '../../src/core/node/report.ts';
import type { Snapshot } from '../../src/core/node/snapshot.ts';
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

/** One build's ways to a verdict. */
export interface Classifier {
  readonly name: string;
  judge(snapshot: Snapshot, history: readonly Reading[]): Rating;
  /** From one reading of each node, with no history and no profile. */
  judgeFleet(world: SyntheticCluster): Promise<readonly NodeRating[]>;
  /** The build's own sweep, on an empty store in the config's folder. */
  openSweeper(world: SyntheticCluster, config: Config): Promise<Sweeper>;
}

export interface Sweeper {
  sweep(): Promise<readonly NodeRating[]>;
  close(): Promise<void>;
}

export const CURRENT: Classifier = {
  name: 'This build',
  judge: (snapshot, history) => diagnose({ spec, snapshot, history, catalogue }),
  judgeFleet: async ({ cluster, clock }) =>
    (await scanCluster(cluster, { catalogue, clock, selector: null, maxChecks: 0 })).reports.map(
      kubeletOf,
    ),
  async openSweeper({ cluster, clock }, config) {
    const store = await openStore(config, SILENT_LOG);
    const parts = { ...storageOn(store, SILENT_LOG), config, catalogue, clock };
    return {
      async sweep() {
        const roster = await sweep(parts, cluster, new AbortController().signal);
        return [...roster.values()].map(({ brief }) => kubeletOf(brief));
      },
      close: () => store.close(),
    };
  },
};
