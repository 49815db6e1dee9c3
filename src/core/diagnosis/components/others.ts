import { MIB, MINUTE_MS } from '../../node/units.ts';
import type { ComponentSpec } from './spec.ts';

/** A pattern that nothing matches. */
const NO_CODE = /$^/;

/** The kubelet reports one figure for each of these components, and none serves a profile. */
const BY_RSS_ALONE = {
  profiles: {},
  load: { extraContainer: 0, podWorker: null },
  code: { projectName: '', project: NO_CODE, helpers: NO_CODE, own: NO_CODE, identifying: NO_CODE },
  warmUpMs: 0,
  leanHeap: { base: 0, perPod: 0 },
  sharedProcessOn: {},
  systemContainer: null,
  // The size of a shim or a small daemon. Most larger figures are of many processes.
  partBytes: 12 * MIB,
  // The usual odds are for each of a kubelet's signals. Here one signal must show every kind of leak.
  odds: 2.5,
} as const satisfies Partial<ComponentSpec>;

/** The runtime's cgroup holds a shim for each pod, which costs 4 MiB in the recordings. */
const SHIM_BYTES = 20 * MIB;

export const RUNTIME_SPEC: ComponentSpec = {
  ...BY_RSS_ALONE,
  id: 'runtime',
  noun: 'container runtime',
  signals: {
    rss: {
      name: 'rss',
      perPod: SHIM_BYTES,
      base: 500 * MIB,
      least: 16 * MIB,
      // Images and snapshots are on disk, so it has no large cache to fill.
      harmless: 40 * MIB,
    },
  },
  systemContainer: 'runtime',
  versionOn: (node) => node.runtime?.version ?? null,
  hasShims: true,
  remedy: 'restart',
};

/** Agents range from 10 MiB to gigabytes, so only its siblings can show that one is too large. */
export const POD_SPEC: ComponentSpec = {
  ...BY_RSS_ALONE,
  id: 'pod',
  noun: 'system pod',
  signals: {
    rss: {
      name: 'rss',
      perPod: 3 * MIB,
      base: Infinity,
      least: 14 * MIB,
      harmless: 220 * MIB,
    },
  },
  warmUpMs: 4 * MINUTE_MS,
  remedy: 'restart',
};

/** The rest holds the shims too where the runtime is not reported. */
export const UNACCOUNTED_SPEC: ComponentSpec = {
  ...BY_RSS_ALONE,
  id: 'unaccounted',
  noun: 'host',
  signals: {
    rss: {
      name: 'rss',
      perPod: SHIM_BYTES,
      base: Infinity,
      least: 16 * MIB,
      harmless: 220 * MIB,
    },
  },
  hasShims: true,
  remedy: 'none',
};
