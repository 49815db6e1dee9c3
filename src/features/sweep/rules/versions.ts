import { groupBy } from '../../../core/node/group-by.ts';
import { type ComponentBrief, kubeletOf, type NodeBrief } from '../../../core/node/report.ts';
import { DAY_MS, SECOND_MS } from '../../../core/node/units.ts';

/** A node that syncs so seldom that its proof would take longer is not waited for. */
const LONGEST_WAIT_MS = 30 * DAY_MS;

/** The nodes of one cluster that run one version of the kubelet or of a runtime. */
export interface VersionUse {
  readonly component: 'kubelet' | 'runtime';
  readonly name: string;
  readonly version: string | null;
  readonly upgradeTo: string | null;
  readonly nodes: readonly string[];
  /** Null for a runtime, which serves no profile. */
  readonly proof: FixCounts | null;
}

export type FixCounts = Readonly<
  Record<'verified' | 'tooEarly' | 'cannotTell' | 'leaking', number>
>;

/** Kubelets before runtimes, and of each those with an upgrade to make first. */
export function versionsIn(briefs: readonly NodeBrief[]): VersionUse[] {
  const kubelets = [...groupBy(briefs.map(kubeletOf), ({ version }) => version)].map(
    ([version, on]): VersionUse => ({
      component: 'kubelet',
      name: 'kubelet',
      version,
      upgradeTo: on.find(({ upgradeTo }) => upgradeTo !== null)?.upgradeTo ?? null,
      nodes: namesOf(on),
      proof: proofOf(on),
    }),
  );
  const runtimes = [
    ...groupBy(briefs, ({ runtime }) => `${runtime?.name} ${runtime?.version}`).values(),
  ].flatMap((on): VersionUse[] => {
    const { runtime } = on[0];
    return runtime ? [{ component: 'runtime', ...runtime, nodes: namesOf(on), proof: null }] : [];
  });
  return [...kubelets.sort(affectedFirst), ...runtimes.sort(affectedFirst)];
}

function namesOf(briefs: readonly Pick<NodeBrief, 'node'>[]): string[] {
  return briefs.map(({ node }) => node).sort();
}

function affectedFirst(a: VersionUse, b: VersionUse): number {
  return (
    Number(b.upgradeTo !== null) - Number(a.upgradeTo !== null) || b.nodes.length - a.nodes.length
  );
}

function proofOf(briefs: readonly ComponentBrief[]): FixCounts {
  const proof = { verified: 0, tooEarly: 0, cannotTell: 0, leaking: 0 };
  for (const { leak, fix, upgradeTo } of briefs) {
    if (leak) proof.leaking++;
    // Only one bug can be proven absent, and an upgrade that is still due is for another.
    else if (fix?.status === 'verified') proof[upgradeTo === null ? 'verified' : 'cannotTell']++;
    else if ((fix?.waitSeconds ?? Infinity) * SECOND_MS <= LONGEST_WAIT_MS) proof.tooEarly++;
    else proof.cannotTell++;
  }
  return proof;
}
