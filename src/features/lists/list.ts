import type { Catalogue } from '../../core/diagnosis/catalogue.ts';
import { attempt, type Problem } from '../../core/node/problem.ts';
import type { NodeBrief } from '../../core/node/report.ts';
import { plural } from '../../core/node/units.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { NodeRepository } from '../nodes/index.ts';

/** A question about whole clusters. Slack and the terminal each ask it, and lay out its rows. */
export interface List<Row> {
  /** The field that holds a cluster's rows in the JSON. */
  readonly field: string;
  /** Without this, the JSON has the row as it is. */
  jsonOf?(row: Row): object;
  rowsOf(swept: Swept): Promise<Row[]> | Row[];
  /** The answer in one line. */
  title(clusters: readonly Listed<Row>[]): string;
  entryOf(row: Row, nowMs: number): Entry;
  footnote(rows: readonly Row[]): string;
}

/** A cluster after a sweep or a scan. */
export interface Swept {
  readonly cluster: Cluster;
  /** Why the cluster could not be read, or has nothing newer. */
  readonly problem: Problem | null;
  readonly briefs: readonly NodeBrief[];
  /** The bot's store, or in a terminal what the scan has learnt. */
  readonly nodes: NodeRepository;
  readonly catalogue: Catalogue;
  readonly nowMs: number;
}

export interface Entry {
  /** Null where nothing needs doing. */
  readonly mark: string | null;
  readonly heading: string;
  /** Backticks mark code. */
  readonly lines: readonly string[];
}

export interface Listed<Row> {
  readonly cluster: string;
  readonly problem: Problem | null;
  readonly rows: readonly Row[];
}

/** One cluster's failure does not cost the others their rows. */
export async function listCluster<Row>(list: List<Row>, swept: Swept): Promise<Listed<Row>> {
  const { cluster, problem } = swept;
  const rows = await attempt(Promise.resolve(list.rowsOf(swept)));
  return rows.ok
    ? { cluster: cluster.name, problem, rows: rows.value }
    : { cluster: cluster.name, problem: problem ?? rows.problem, rows: [] };
}

/** A notification shows only this line, so it must not pass for an answer about what was not read. */
export function headlineOf<Row>(list: List<Row>, clusters: readonly Listed<Row>[]): string {
  const { length } = clusters.filter(({ problem }) => problem);
  return (
    list.title(clusters) +
    (length > 0 ? `, but ${plural(length, 'cluster')} could not be read` : '')
  );
}
