import type { CoreV1Event } from '@kubernetes/client-node';
import type { AuditEntry, AuditEvent } from '../../../platform/store/audit-entry.ts';

/** Each reason starts with `Kubelet` or `Runtime`. */
const REASONS: Partial<Record<AuditEvent, readonly [type: string, reason: string]>> = {
  started: ['Normal', 'RestartStarted'],
  restarted: ['Normal', 'Restarted'],
  'never-ran': ['Warning', 'RestartNeverRan'],
  failed: ['Warning', 'RestartFailed'],
};

/** The entry as `kubectl describe node` shows it; null for those that did not touch the node. */
export function nodeEvent(
  entry: Omit<AuditEntry, 'sequence' | 'cluster' | 'by'>,
): CoreV1Event | null {
  const { event, node, requestId, at, text, component } = entry;
  const [type, reason] = REASONS[event] ?? [];
  if (!reason || !node) return null;
  return {
    apiVersion: 'v1',
    kind: 'Event',
    // The name makes a second try harmless.
    metadata: { name: `kubelet-check.${requestId}.${event}`, namespace: 'default' },
    involvedObject: { apiVersion: 'v1', kind: 'Node', name: node },
    type,
    reason: (component === 'runtime' ? 'Runtime' : 'Kubelet') + reason,
    message: text,
    source: { component: 'kubelet-check' },
    count: 1,
    firstTimestamp: new Date(at),
    lastTimestamp: new Date(at),
  };
}
