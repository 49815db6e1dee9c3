import { type Leak, type Severity, UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import { causeOf, type NodeStatus, worstFirst } from '../../../core/node/node-status.ts';
import { isSymptom } from '../../../core/node/symptom.ts';
import { MIB } from '../../../core/node/units.ts';

export type Leaking = NodeStatus & { readonly leak: Leak };

/** The nodes of one cluster that have the same leak. */
export interface CauseGroup {
  readonly cluster: string;
  readonly cause: string;
  /** Worst first. */
  readonly nodes: readonly [Leaking, ...Leaking[]];
  readonly severity: Severity;
  /** Null where no node's share can be told. */
  readonly leakedBytes: number | null;
  readonly firstEviction: { readonly node: string; readonly inMs: number } | null;
  /** The most common first. */
  readonly versions: readonly VersionShare[];
}

export interface VersionShare {
  readonly version: string | null;
  readonly nodes: number;
  readonly upgradeTo: string | null;
}

export function isLeaking(status: NodeStatus): status is Leaking {
  return status.leak !== null;
}

/** A smaller kubelet is not why its node is near evictions, whatever a weak trend says. */
const URGENT_SUSPECT_BYTES = 512 * MIB;

/** Alerts do not wait for proof where a suspect is large and critical: they take it for a leak. */
export function presumed(status: NodeStatus): NodeStatus {
  const { verdict, severity, rssBytes, summary } = status;
  const isUrgent =
    verdict === 'suspect' && severity === 'critical' && (rssBytes ?? 0) >= URGENT_SUSPECT_BYTES;
  if (!isUrgent || !summary || !isSymptom(summary)) return status;
  const unknown = {
    site: null,
    bytes: null,
    profile: null,
    url: null,
    upgradeTo: null,
    restartHelps: null,
    cure: null,
  };
  return { ...status, leak: { ...unknown, id: UNCLASSIFIED, symptom: summary, unproven: true } };
}

/** Worst first. */
export function groupByCause(
  cluster: string,
  statuses: readonly NodeStatus[],
  nowMs: number,
): CauseGroup[] {
  const leaking = statuses.filter(isLeaking).sort(worstFirst);
  return [...groupBy(leaking, ({ leak }) => causeOf(leak))].map(([cause, nodes]) => {
    const sizes = nodes.flatMap(({ leak }) => leak.bytes ?? []);
    const evictions = nodes.flatMap(({ node, evictionAtMs: atMs }) =>
      atMs === null ? [] : [{ node, inMs: atMs - nowMs }],
    );
    return {
      cluster,
      cause,
      nodes,
      severity: nodes[0].severity,
      leakedBytes: sizes.length === 0 ? null : sizes.reduce((sum, bytes) => sum + bytes),
      firstEviction: evictions.sort((a, b) => a.inMs - b.inMs)[0] ?? null,
      versions: [...groupBy(nodes, ({ version }) => version)]
        .map(([version, on]) => ({ version, nodes: on.length, upgradeTo: on[0].leak.upgradeTo }))
        .sort((a, b) => b.nodes - a.nodes),
    };
  });
}
