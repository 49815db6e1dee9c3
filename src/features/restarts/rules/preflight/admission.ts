import type { V1NodeSelectorRequirement, V1Pod, V1Toleration } from '@kubernetes/client-node';
import type { NodeInfo, Taint } from '../../../../core/node/node.ts';
import { parseQuantity } from '../../../../core/node/quantity.ts';
import type { DoomedPod } from '../hazards.ts';
import { hasEnded, isStatic, podName, requestsOf } from './pods.ts';
import { type Amounts, type Booking, victimsFor } from './preemption.ts';

/** Sums of decimal fractions, such as ten pods of 100m, are off by this much at most. */
const ROUNDING = 1e-12;

/**
 * A kubelet that starts admits its running pods all over again, oldest first, against the node as
 * it is today, and kills those that fail (kubernetes#123980). This predicts which.
 */
export function doomedPods(node: NodeInfo, pods: readonly V1Pod[]): DoomedPod[] {
  const createdMs = (pod: V1Pod): number =>
    new Date(pod.metadata?.creationTimestamp ?? 0).getTime();
  const living = pods
    .filter((pod) => !hasEnded(pod))
    .toSorted((a, b) => createdMs(a) - createdMs(b));
  const reasonByPod = new Map<V1Pod, string>();
  let admitted: Booking[] = [];
  for (const pod of living) {
    const booking = bookingOf(pod);
    const fault = selectorFault(node, pod) ?? affinityFault(node, pod) ?? taintFault(node, pod);
    const shortfall = shortfallOf(node, booking, admitted);
    const victims = shortfall.size === 0 ? [] : victimsFor(pod, shortfall, admitted);
    if (fault !== null || victims === null) {
      const [scarce] = shortfall.keys();
      reasonByPod.set(pod, fault ?? `the node's allocatable ${scarce} no longer has room for it`);
      continue;
    }
    for (const victim of victims) {
      reasonByPod.set(victim.pod, `its room goes to the critical pod ${podName(pod)}`);
    }
    admitted = [...admitted.filter((other) => !victims.includes(other)), booking];
  }
  return [...reasonByPod]
    .filter(([pod]) => !pod.metadata?.deletionTimestamp)
    .map(([pod, reason]) => ({ name: podName(pod), reason }));
}

function selectorFault(node: NodeInfo, pod: V1Pod): string | null {
  const unmet = Object.entries(pod.spec?.nodeSelector ?? {}).find(
    ([key, value]) => node.labels[key] !== value,
  );
  return unmet ? `it needs the node label ${unmet.join('=')}` : null;
}

function affinityFault(node: NodeInfo, pod: V1Pod): string | null {
  const required = pod.spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (!required) return null;
  const fits = required.nodeSelectorTerms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((rule) => holds(rule, node.labels[rule.key])) &&
      matchFields.every((rule) => holds(rule, node.name)),
  );
  return fits ? null : 'its required node affinity no longer matches';
}

function holds({ operator, values = [] }: V1NodeSelectorRequirement, value?: string): boolean {
  const number = /^[+-]?\d+$/.test(value ?? '') ? Number(value) : Number.NaN;
  const listed = value !== undefined && values.includes(value);
  const byOperator: Readonly<Record<string, boolean>> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: number > Number(values[0]),
    Lt: number < Number(values[0]),
  };
  return byOperator[operator] ?? false;
}

function taintFault(node: NodeInfo, pod: V1Pod): string | null {
  const taint = node.taints.find(
    (t) => t.effect === 'NoExecute' && !pod.spec?.tolerations?.some((rule) => tolerates(rule, t)),
  );
  return taint && !isStatic(pod) ? `it does not tolerate the taint ${taint.key}` : null;
}

function tolerates({ key, operator, value = '', effect }: V1Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === taint.value;
}

function bookingOf(pod: V1Pod): Booking {
  const requests = [...requestsOf(pod).set('pods', 1)].filter(([, amount]) => amount > 0);
  return { pod, requests: new Map(requests) };
}

/** What the node lacks to take one more pod. A resource that it does not list is not checked. */
function shortfallOf(node: NodeInfo, { requests }: Booking, admitted: readonly Booking[]): Amounts {
  const excesses = [...requests].map(([name, amount]): [string, number] => {
    const total = admitted.reduce((sum, other) => sum + (other.requests.get(name) ?? 0), amount);
    return [name, total - (parseQuantity(node.allocatable[name]) ?? Infinity) * (1 + ROUNDING)];
  });
  return new Map(excesses.filter(([, excess]) => excess > 0));
}
