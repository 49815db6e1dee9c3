import { SPECS } from '../../../core/diagnosis/components/components.ts';
import { causeOf } from '../../../core/node/cause.ts';
import { type Leak, type Severity, UNCLASSIFIED } from '../../../core/node/diagnosis.ts';
import { groupBy } from '../../../core/node/group-by.ts';
import type { ComponentBrief } from '../../../core/node/report.ts';
import { isSymptom, type Symptom } from '../../../core/node/symptom.ts';
import { worstFirst } from '../../../core/node/worst-first.ts';

export type Leaking = ComponentBrief & { readonly leak: Leak };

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

export function isLeaking(brief: ComponentBrief): brief is Leaking {
  return brief.leak !== null;
}

/** Alerts do not wait for proof where a suspect is critical, and grows or is large: they take it for a leak. */
export function presumed(brief: ComponentBrief): ComponentBrief {
  const { component, verdict, severity, rssBytes, summary } = brief;
  const { urgentSuspectBytes = Infinity } = SPECS[component.id];
  const isTelling = summary.kind === 'growth' || (rssBytes ?? 0) >= urgentSuspectBytes;
  const isUrgent = verdict === 'suspect' && severity === 'critical' && isTelling;
  if (!isUrgent || !isSymptom(summary)) return brief;
  return {
    ...brief,
    leak: {
      ...unclassifiedLeak(summary),
      unproven: true,
      ...(component.id !== 'kubelet' && { component }),
    },
  };
}

/** A leak of which nothing is known but its symptom. */
export function unclassifiedLeak(symptom: Symptom): Leak {
  const unknown = { site: null, bytes: null, profile: null, url: null, upgradeTo: null };
  return { ...unknown, id: UNCLASSIFIED, symptom, restartHelps: null, cure: null };
}

/** Worst first. */
export function groupByCause(
  cluster: string,
  components: readonly ComponentBrief[],
  nowMs: number,
): CauseGroup[] {
  const leaking = components.filter(isLeaking).sort(worstFirst);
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
