import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SILENT_LOG } from '../../src/platform/system/log.ts';
import { EMPTY_SNAPSHOT } from '../../src/core/node/snapshot.ts';
import { buildOf, hasCommit } from '../../test/released/builds.ts';
import type { Classifier } from './classifier.ts';

const COMMIT = 'c082136';
const MODULES = [
  'diagnosis/diagnose',
  'diagnosis/catalogue',
  'diagnosis/peers',
  'check/checker',
  'fleet/fleet-memory',
  'fleet/sweep',
  'store/open-store',
];

/** The first release's own code, compiled from git. Null where the clone lacks that commit. */
export async function firstRelease(): Promise<Classifier | null> {
  if (!hasCommit(COMMIT)) return null;
  const build = await buildOf(COMMIT);
  const modules = await Promise.all(
    MODULES.map((name) => import(pathToFileURL(join(build, 'dist', `${name}.js`)).href)),
  );
  const release = Object.assign({}, ...modules);
  const { diagnose, BUILT_IN_CATALOGUE: catalogue } = release;
  return {
    name: COMMIT,
    judge: (snapshot, history) =>
      diagnose({ snapshot: { ...snapshot, kubeletVersion: snapshot.version }, history, catalogue }),
    async judgeFleet({ cluster }) {
      const nodes = await cluster.nodes.list();
      const readings = await Promise.all(
        nodes.map((node) => cluster.sources.kubelet.reading(node)),
      );
      const peers = release.summarisePeers(
        nodes.map(({ name }, at) => ({ name, reading: readings[at] })),
      );
      return nodes.map((node, at) => {
        const { name: nodeName, kubeletVersion } = node;
        const snapshot = {
          ...EMPTY_SNAPSHOT,
          node,
          nodeName,
          kubeletVersion,
          reading: readings[at],
        };
        return diagnose({ snapshot, peers, catalogue });
      });
    },
    async openSweeper({ cluster, clock }, config) {
      const store = await release.openStore(config, SILENT_LOG);
      const memory = new release.FleetMemory(store);
      const checker = new release.Checker(catalogue, memory, clock);
      const savedProfiles = { save: () => Promise.resolve() };
      const parts = { config, memory, checker, catalogue, savedProfiles, clock };
      const itsCluster = { ...cluster, kubelets: cluster.sources.kubelet };
      return {
        async sweep() {
          const roster = await release.sweep(parts, itsCluster, new AbortController().signal);
          return [...roster.values()].map(({ standing }) => standing);
        },
        close: () => store.close(),
      };
    },
  };
}
