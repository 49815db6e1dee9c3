import { ProblemError } from '../../core/node/problem.ts';
import type { NodeReport } from '../../core/node/report.ts';
import type { Target } from '../../core/node/target.ts';
import { formatDuration, MINUTE_MS, plural, SECOND_MS } from '../../core/node/units.ts';
import type { Person } from '../../platform/access/actor.ts';
import type { Services } from '../../platform/feature.ts';
import {
  type FoundNode,
  type Inspection,
  type NodesFeature,
  type Resolution,
  resolveKey,
  resolveNode,
} from '../nodes/index.ts';
import { lookInside, requireInspectable } from './inspection-pod.ts';

const LIMITS = [
  { of: 'node', count: 1, perMs: 30 * SECOND_MS },
  { of: 'cluster', count: 20, perMs: 10 * MINUTE_MS },
] as const;

export interface Inspected {
  readonly report: NodeReport;
  readonly inspection: Inspection;
  readonly earlier: Inspection | null;
}

export type InspectParts = Pick<Services, 'access' | 'audit' | 'clock' | 'log'> &
  Pick<NodesFeature, 'nodes' | 'checker'>;

/** Looks inside a node, for anyone who may check it. */
export class InspectService {
  readonly #parts: InspectParts;

  constructor(parts: InspectParts) {
    this.#parts = parts;
  }

  async byName(person: Person, typed: string): Promise<Inspected | Resolution> {
    const resolution = await resolveNode(this.#parts.access.clustersOf(person), typed);
    return resolution.kind === 'found' ? this.#inspect(person, resolution.target) : resolution;
  }

  async byKey(person: Person, key: string): Promise<Inspected> {
    return this.#inspect(person, await resolveKey(this.#parts.access.clustersOf(person), key));
  }

  async #inspect(person: Person, found: FoundNode): Promise<Inspected> {
    const { nodes, checker, clock } = this.#parts;
    const { cluster } = found;
    const node = await requireInspectable(found);
    const target = { cluster: cluster.name, node: node.name };
    await this.#admit(person, target);
    const inspection = await lookInside(cluster, node.name, clock);
    const earlier = await nodes.noteInspection(target, node.uid, inspection);
    const { report } = await checker.check({ cluster, node });
    return { report, inspection, earlier };
  }

  /** The limits are counted from the audit trail, which all replicas share. No entry, no pod. */
  async #admit({ userId }: Person, { cluster, node }: Target): Promise<void> {
    const { audit, clock, log } = this.#parts;
    const nowMs = clock.nowMs();
    for (const { of, count, perMs } of LIMITS) {
      const query = { cluster, node: of === 'node' ? node : undefined, sinceMs: nowMs - perMs };
      const recent = (await audit.read(query)).filter(
        // One from the future was made before the clock was set back.
        ({ event, at }) => event === 'inspection' && Date.parse(at) < nowMs + perMs,
      );
      if (recent.length < count) continue;
      throw new ProblemError({
        code: 'inspection-rate',
        cause: `A ${of} takes at most ${plural(count, 'inspection')} in ${formatDuration(perMs)}.`,
        next: `Try again in ${formatDuration(Date.parse(recent.at(-count)?.at ?? '') + perMs - nowMs)}.`,
      });
    }
    const entry = {
      at: new Date(nowMs).toISOString(),
      sequence: 0,
      cluster,
      node,
      requestId: null,
      event: 'inspection',
      by: userId,
      text: 'A pod was sent to read what holds its memory.',
    } as const;
    await audit.append(entry);
    log.info({ audit: entry }, 'audit');
  }
}
