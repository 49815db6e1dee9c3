import { KUBELET_SPEC } from '../../core/diagnosis/components/kubelet.ts';
import { blankDiagnosis } from '../../core/diagnosis/no-verdict.ts';
import { subjectOf } from '../../core/diagnosis/subject.ts';
import type { Diagnosis, Verdict } from '../../core/node/diagnosis.ts';
import { type NodeStatus, troubledFirst } from '../../core/node/node-status.ts';
import { isReading, type Reading } from '../../core/node/reading.ts';
import { EMPTY_SNAPSHOT } from '../../core/node/snapshot.ts';
import type { HistoryEntry } from '../../core/node/timeline.ts';
import { clusterNamed } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  type HistoryService,
  type NodeRepository,
  statusesOf,
  withPending,
} from '../nodes/index.ts';

export interface StoredDiagnosesParts {
  readonly clusters: readonly Cluster[];
  readonly nodes: NodeRepository;
  readonly history: Pick<HistoryService, 'reader'>;
}

/** An empty list stands for all. */
export interface DiagnosisQuery {
  readonly clusters: readonly string[];
  readonly nodes: readonly string[];
  readonly verdicts: readonly Verdict[];
}

export interface StoredDiagnosis {
  readonly diagnosis: Diagnosis;
  /** The last attempt to read the kubelet. A reading that changes nothing makes no new diagnosis. */
  readonly triedAtMs: number;
  readonly history: readonly HistoryEntry[];
  /** Only for nodes that were asked for by name, since those of a whole fleet are too many. */
  readonly readings: readonly Reading[] | null;
}

/** The use case that tells a program what the bot knows. It asks no cluster and changes nothing. */
export class StoredDiagnoses {
  readonly #parts: StoredDiagnosesParts;

  constructor(parts: StoredDiagnosesParts) {
    this.#parts = parts;
  }

  /** Cluster by cluster, worst first. */
  async list(query: DiagnosisQuery): Promise<StoredDiagnosis[]> {
    const { clusters: all } = this.#parts;
    const named = query.clusters.map((name) => clusterNamed(all, name));
    const found: StoredDiagnosis[][] = [];
    for (const { name } of named.length > 0 ? new Set(named) : all) {
      found.push(await this.#inCluster(name, query));
    }
    return found.flat();
  }

  async #inCluster(cluster: string, query: DiagnosisQuery): Promise<StoredDiagnosis[]> {
    const { nodes, history } = this.#parts;
    const scope = { cluster, component: 'kubelet' } as const;
    const [roster, historyOf] = await Promise.all([nodes.roster(scope), history.reader(cluster)]);
    const wanted = statusesOf(roster.values()).filter(
      ({ node, verdict }) => admits(query.nodes, node) && admits(query.verdicts, verdict),
    );
    const found: StoredDiagnosis[] = [];
    for (const status of wanted.sort(troubledFirst)) {
      const { node } = status;
      const [stored, entries] = await Promise.all([
        nodes.history({ ...scope, node }),
        historyOf(node),
      ]);
      const { triedAtMs = 0, pending = [] } = roster.get(node) ?? {};
      const diagnosis = upToDate(cluster, status, stored?.last?.diagnosis);
      const readings =
        query.nodes.length > 0
          ? withPending(stored?.readings ?? [], pending).filter(isReading)
          : null;
      found.push({ diagnosis, triedAtMs, history: entries, readings });
      await ownTurn();
    }
    return found;
  }
}

/** A silent kubelet makes no new diagnosis, so only the roster knows what has become of its node. */
function upToDate(cluster: string, status: NodeStatus, last: Diagnosis | undefined): Diagnosis {
  const { node, version, verdict, severity, summary, leak, problems: nodeProblems } = status;
  if (last?.verdict === verdict) return { ...last, severity, nodeProblems };
  // The figures and the evidence of another verdict would mislead.
  const snapshot = { ...EMPTY_SNAPSHOT, cluster, nodeName: node, version };
  const blank = blankDiagnosis(subjectOf(KUBELET_SPEC, snapshot));
  return { ...blank, verdict, severity, summary: summary ?? blank.summary, leak, nodeProblems };
}

function admits<T>(allowed: readonly T[], value: T): boolean {
  return allowed.length === 0 || allowed.includes(value);
}
