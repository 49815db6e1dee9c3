import { setImmediate as yieldTurn } from 'node:timers/promises';
import { withPending } from '../../fleet/node-history.ts';
import { statusesOf } from '../../fleet/tracked-node.ts';
import type { Diagnosis, Verdict } from '../../model/diagnosis.ts';
import { troubledFirst } from '../../model/node-status.ts';
import { isReading, type Reading } from '../../model/reading.ts';
import type { HistoryEntry } from '../../model/timeline.ts';
import { clusterNamed } from '../access/clusters.ts';
import type { HistoryService } from '../history/history-service.ts';
import type { NodeRepository } from '../nodes/node-repository.ts';
import type { Cluster } from '../ports/cluster.ts';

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
    for (const { node } of wanted.sort(troubledFirst)) {
      const [stored, entries] = await Promise.all([
        nodes.history({ ...scope, node }),
        historyOf(node),
      ]);
      const { triedAtMs = 0, pending = [] } = roster.get(node) ?? {};
      if (!stored?.last) continue;
      const readings =
        query.nodes.length > 0 ? withPending(stored.readings, pending).filter(isReading) : null;
      found.push({ diagnosis: stored.last.diagnosis, triedAtMs, history: entries, readings });
      await yieldTurn();
    }
    return found;
  }
}

function admits<T>(allowed: readonly T[], value: T): boolean {
  return allowed.length === 0 || allowed.includes(value);
}
