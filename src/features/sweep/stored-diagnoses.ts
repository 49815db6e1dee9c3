import type { Verdict } from '../../core/node/diagnosis.ts';
import { isReading, type Reading } from '../../core/node/reading.ts';
import { kubeletOf, type NodeReport, type Status } from '../../core/node/report.ts';
import type { HistoryEntry } from '../../core/node/timeline.ts';
import { troubledFirst } from '../../core/node/worst-first.ts';
import { clusterNamed } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { ownTurn } from '../../platform/system/event-loop.ts';
import {
  type HistoryService,
  latestReport,
  type NodeRepository,
  withPending,
} from '../nodes/index.ts';
import { presentRoster } from './present-roster.ts';
import type { SweepTables } from './records/tables.ts';

export interface StoredDiagnosesParts {
  readonly clusters: readonly Cluster[];
  readonly nodes: NodeRepository;
  readonly tables: Pick<SweepTables, 'sweeps'>;
  readonly history: Pick<HistoryService, 'reader'>;
}

/** An empty list stands for all. */
export interface DiagnosisQuery {
  readonly clusters: readonly string[];
  readonly nodes: readonly string[];
  readonly verdicts: readonly Verdict[];
  readonly statuses: readonly Status[];
}

export interface StoredDiagnosis {
  readonly report: NodeReport;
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
    const { nodes, tables, history } = this.#parts;
    const [roster, historyOf] = await Promise.all([
      presentRoster(nodes, cluster, await tables.sweeps.get(cluster)),
      history.reader(cluster),
    ]);
    const wanted = [...roster.values()].filter(
      ({ contact, brief }) =>
        contact !== 'in-transit' &&
        admits(query.nodes, brief.node) &&
        admits(query.statuses, brief.status) &&
        admits(query.verdicts, kubeletOf(brief).verdict),
    );
    const found: StoredDiagnosis[] = [];
    for (const tracked of wanted.sort((a, b) => troubledFirst(a.brief, b.brief))) {
      const {
        brief: { node },
        triedAtMs,
        pending,
      } = tracked;
      const [stored, entries] = await Promise.all([
        nodes.history({ cluster, node }),
        historyOf(node),
      ]);
      const report = latestReport(tracked, stored);
      const readings =
        query.nodes.length > 0
          ? withPending(stored?.readings ?? [], pending).filter(isReading)
          : null;
      found.push({ report, triedAtMs, history: entries, readings });
      await ownTurn();
    }
    return found;
  }
}

function admits<T>(allowed: readonly T[], value: T): boolean {
  return allowed.length === 0 || allowed.includes(value);
}
