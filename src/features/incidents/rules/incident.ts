import * as z from 'zod';
import { causeOf } from '../../../core/node/cause.ts';
import { LeakSchema, type Severity } from '../../../core/node/diagnosis.ts';
import { type NodeProblem, shortageAmong } from '../../../core/node/node-problem.ts';
import type { ComponentBrief, NodeBrief } from '../../../core/node/report.ts';
import { DAY_MS, HOUR_MS } from '../../../core/node/units.ts';
import { isWithin } from '../../../core/time/clock-jump.ts';
import { StoredSeverity, TextOrNull } from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';

/** The causes that are no leak. An answer to a webhook joins one of any kind, or begins its own. */
export const PRESSURE = 'memory-pressure';
export const STORM = 'storm';
export const causeOfNode = (node: string): string => `node/${node}`;

/** Pressure and alerts come and go. A node stays in its incident until it has been calm this long. */
const CALM_MS = 6 * HOUR_MS;
/** Longer than a message is kept, so that no `serial` comes twice while it is remembered. */
const KEPT_OVER_MS = 30 * DAY_MS;

export const IncidentSchema = z.object({
  cause: z.string(),
  leak: LeakSchema.nullable(),
  state: z.enum(['open', 'mitigated', 'cleared']),
  thread: TextOrNull,
  /** Counts its alerts, so that each has a key. */
  serial: z.number(),
  /** The next alert has been sent, and may have been posted since. */
  isSending: z.boolean(),
  /** When it was raised, or last returned. */
  openedAtMs: z.number(),
  saidAtMs: z.number(),
  /** The worst that was told. Neither falls while the incident is open, so nothing flaps. */
  severity: StoredSeverity,
  nodeCount: z.number(),
  /** The worst that its thread has notified people of. */
  notified: StoredSeverity.nullable(),
  /** Its last alert notified nobody, since a standing approval covered the leak. */
  isQuiet: z.boolean(),
  /** The versions that leaked. */
  versions: z.array(TextOrNull),
  /** The nodes that a pressure alert or a webhook's answer has named, with the pressure that it gave. */
  nodes: z.array(z.object({ node: z.string(), seenAtMs: z.number(), pressure: StoredSeverity })),
});

/** One cause in one cluster, and what has been said of it. */
export type Incident = Written<z.infer<typeof IncidentSchema>>;

/** One of which nothing has been said yet. */
export function newIncident(cause: string, nowMs: number): Incident {
  return {
    cause,
    leak: null,
    state: 'cleared',
    thread: null,
    serial: 0,
    isSending: false,
    openedAtMs: nowMs,
    saidAtMs: nowMs,
    severity: 'none',
    nodeCount: 0,
    notified: null,
    isQuiet: false,
    versions: [],
    nodes: [],
  };
}

export function incidentOf(incidents: readonly Incident[], cause: string, nowMs: number): Incident {
  return incidents.find((each) => each.cause === cause) ?? newIncident(cause, nowMs);
}

export function withIncident(incidents: readonly Incident[], incident: Incident): Incident[] {
  return [...incidents.filter(({ cause }) => cause !== incident.cause), incident];
}

/** How short of memory a node is, as far as that alerts. One that is only nearly full wakes nobody. */
export function pressureOf({ problems }: Pick<NodeBrief, 'problems'>): Severity {
  const alerts = (problem: NodeProblem): boolean =>
    problem.code !== 'oom-killed' && problem.severity !== 'low' && !!shortageAmong([problem]);
  return problems.find(alerts)?.severity ?? 'none';
}

/** Without the nodes that have long been calm, and the incidents that are long over. */
export function upToNow(
  incidents: readonly Incident[],
  briefs: readonly NodeBrief[],
  nowMs: number,
): Incident[] {
  const pressed = new Set(briefs.flatMap((each) => (pressureOf(each) === 'none' ? [] : each.node)));
  return incidents.flatMap((incident) => {
    const { cause, leak, state, serial, isSending, saidAtMs } = incident;
    const nodes = incident.nodes
      .map((each) => {
        const isSeen = cause === PRESSURE && pressed.has(each.node);
        return { ...each, seenAtMs: isSeen ? nowMs : Math.min(each.seenAtMs, nowMs) };
      })
      .filter(({ seenAtMs }) => nowMs - seenAtMs < CALM_MS);
    const isOver = nodes.length === 0 && (leak === null || state === 'cleared');
    const keptMs = serial > 0 || isSending ? KEPT_OVER_MS : CALM_MS;
    return isOver && !isWithin(keptMs, saidAtMs, nowMs) ? [] : { ...incident, nodes };
  });
}

/** The incident in whose thread a webhook's alert on this node is answered. */
export function incidentToJoin(
  incidents: readonly Incident[],
  report: Pick<NodeBrief, 'node' | 'problems'> & { readonly components: readonly ComponentBrief[] },
  nowMs: number,
): Incident {
  const causes = report.components.flatMap(({ leak }) => (leak ? causeOf(leak) : []));
  const earlier = incidents
    .filter(({ nodes }) =>
      nodes.some(
        ({ node, seenAtMs }) => node === report.node && isWithin(CALM_MS, seenAtMs, nowMs),
      ),
    )
    .sort((a, b) => b.saidAtMs - a.saidAtMs);
  return (
    incidents.find(({ cause, state }) => state !== 'cleared' && causes.includes(cause)) ??
    earlier.find(({ cause }) => cause === PRESSURE && pressureOf(report) !== 'none') ??
    earlier[0] ??
    newIncident(causeOfNode(report.node), nowMs)
  );
}

/** What an answer to a webhook has added to an incident. */
export const StoredJoin = z.object({
  cause: z.string(),
  node: TextOrNull,
  notified: StoredSeverity.nullable(),
});
export type Join = z.infer<typeof StoredJoin>;

export function withAnswer(
  incident: Incident,
  { node, notified }: Join,
  { thread, atMs }: { readonly thread: string; readonly atMs: number },
): Incident {
  const known = incident.nodes.find((each) => each.node === node);
  const added =
    node === null ? [] : [{ node, seenAtMs: atMs, pressure: known?.pressure ?? 'none' }];
  return {
    ...incident,
    thread,
    saidAtMs: atMs,
    notified: notified ?? (thread === incident.thread ? incident.notified : null),
    nodes: [...incident.nodes.filter((each) => each !== known), ...added],
  };
}
