import type { Account } from '../../node/account.ts';
import { type Reading, readingOf } from '../../node/reading.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../node/snapshot.ts';
import { familyOf } from '../../node/system-pods.ts';
import { KUBELET_SPEC } from '../components/kubelet.ts';
import { POD_SPEC, RUNTIME_SPEC, UNACCOUNTED_SPEC } from '../components/others.ts';
import type { ComponentSpec } from '../components/spec.ts';
import { hasSameParts } from './accounts.ts';

/** A component other than the kubelet, with its share of each account as a series of readings. */
export interface OtherSubject {
  readonly spec: ComponentSpec;
  readonly snapshot: Snapshot;
  readonly history: readonly Reading[];
  /** Its figure includes cache, which grows for many harmless reasons. */
  readonly mayBeCache: boolean;
}

interface Traits {
  readonly startMs: number | null;
  readonly mayBeCache: boolean;
  readonly version: string;
}

/** Everything that the latest account has a figure for. `node` is the kubelet's snapshot. */
export function otherSubjects(node: Snapshot, all: readonly Account[]): OtherSubject[] {
  const now = all.at(-1);
  if (!now) return [];
  const accounts = all.slice(all.findLastIndex((each) => !hasSameParts(each, now)) + 1);
  const subject = (
    spec: ComponentSpec,
    bytesOf: (account: Account) => number | null | undefined,
    { startMs = null, mayBeCache = false, version }: Partial<Traits> = {},
  ): OtherSubject[] => {
    const history = accounts
      .map((account) => readingOf(account, bytesOf(account) ?? Number.NaN, startMs))
      .filter(({ rssBytes }) => !Number.isNaN(rssBytes));
    const reading = history.at(-1);
    if (reading?.atMs !== now.atMs) return [];
    const snapshot = snapshotOf(node, spec, now, reading);
    return [{ spec, history, mayBeCache, snapshot: version ? { ...snapshot, version } : snapshot }];
  };
  const runtime = { ...RUNTIME_SPEC, name: node.node?.runtime?.name };
  return [
    ...subject(runtime, (each) => each.runtimeAnonymousBytes ?? each.bytes.runtime),
    ...now.agents.flatMap(({ name, startMs, facts }) =>
      subject(
        { ...POD_SPEC, name, family: familyOf(name, node.nodeName) ?? name },
        ({ agents }) => agents.find((agent) => agent.name === name)?.bytes,
        { startMs, version: facts?.version },
      ),
    ),
    ...subject(UNACCOUNTED_SPEC, (each) => each.restAnonymousBytes ?? each.bytes.rest, {
      mayBeCache: now.restAnonymousBytes === null,
    }),
  ];
}

function snapshotOf(
  { cluster, nodeName, node, config, memory }: Snapshot,
  spec: ComponentSpec,
  { atMs, availableBytes }: Account,
  reading: Reading,
): Snapshot {
  const workingSetBytes = memory?.workingSetBytes ?? null;
  // No summary has kube-proxy's version, but it is upgraded with the kubelet.
  const { versionOn } = spec.family?.endsWith('/kube-proxy') ? KUBELET_SPEC : spec;
  return {
    ...EMPTY_SNAPSHOT,
    cluster,
    nodeName,
    node,
    config,
    observedAtMs: atMs,
    version: (node && versionOn?.(node)) ?? null,
    reading,
    memory: { availableBytes, workingSetBytes, pods: [], system: [] },
  };
}
