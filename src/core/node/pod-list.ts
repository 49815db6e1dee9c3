import { sum } from 'es-toolkit/math';
import * as z from 'zod';
import type { PodFacts } from './pod-facts.ts';
import { mergeIncidents, type PodIncident, toEviction } from './pod-incidents.ts';
import { parseQuantity } from './quantity.ts';
import type { Snapshot } from './snapshot.ts';

const Text = z.string().nullish();
const State = z
  .object({ terminated: z.object({ reason: Text, finishedAt: Text }).nullish() })
  .nullish();
const Statuses = z
  .array(
    z.object({
      name: z.string(),
      restartCount: z.number().nullish(),
      state: State,
      lastState: State,
    }),
  )
  .nullish();
const Amounts = z.object({ memory: Text }).nullish();
const Resources = z.object({ limits: Amounts, requests: Amounts }).nullish();
const Containers = z
  .array(z.object({ name: z.string(), image: Text, restartPolicy: Text, resources: Resources }))
  .nullish();

/** A pod's spec can hold secrets in its environment, so nothing but these fields is kept. */
const Pod = z.object({
  metadata: z.object({
    namespace: z.string(),
    name: z.string(),
    ownerReferences: z.array(z.object({ kind: z.string(), name: z.string() })).nullish(),
  }),
  spec: z.object({ containers: Containers, initContainers: Containers, resources: Resources }),
  status: z.object({
    phase: Text,
    reason: Text,
    message: Text,
    conditions: z.array(z.object({ type: z.string(), lastTransitionTime: Text })).nullish(),
    containerStatuses: Statuses,
    initContainerStatuses: Statuses,
  }),
});
type Pod = z.infer<typeof Pod>;

const List = z.object({ items: z.array(z.unknown()).nullable() });

export type PodList = Required<Pick<Snapshot, 'incidents' | 'pods'>>;

/** Reads a list of pods, such as the kubelet's `/pods`; null if it is something else. */
export function toPodList(json: unknown): PodList | null {
  const list = List.safeParse(json).data;
  if (!list) return null;
  const pods = (list.items ?? []).flatMap((item) => Pod.safeParse(item).data ?? []);
  const live = pods.filter(
    ({ status }) => status.phase !== 'Failed' && status.phase !== 'Succeeded',
  );
  return {
    incidents: mergeIncidents(
      pods.flatMap((pod) => (pod.status.reason === 'Evicted' ? evictionOf(pod) : killsOf(pod))),
    ),
    pods: new Map(live.map((pod) => [nameOf(pod), factsOf(pod)])),
  };
}

function factsOf(pod: Pod): PodFacts {
  const { containers, initContainers, resources } = pod.spec;
  const sidecars = (initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === 'Always');
  const running = [...(containers ?? []), ...sidecars];
  const limits = running.map((each) => bytesOf(each.resources?.limits));
  const requests = running.map((each) => bytesOf(each.resources?.requests));
  const workload = workloadOf(pod.metadata);
  const version = /:(v?\d[\w.+-]{0,60})(@|$)/.exec(running[0]?.image ?? '')?.[1];
  return {
    ...(workload && { workload }),
    ...(version && { version }),
    requestBytes: bytesOf(resources?.requests) ?? sum(requests.map(Number)),
    // One container without a limit leaves the whole pod without.
    limitBytes:
      bytesOf(resources?.limits) ?? (limits.includes(null) ? null : sum(limits.map(Number))),
  };
}

/** What its owner would edit, which for a ReplicaSet or a scheduled Job is the thing that made it. */
export function workloadOf({ namespace, ownerReferences }: Pod['metadata']): string | undefined {
  const [owner] = ownerReferences ?? [];
  if (!owner || owner.kind === 'Node') return undefined;
  const [maker, suffix] = MAKERS.get(owner.kind) ?? [];
  return suffix?.test(owner.name)
    ? `${maker} ${namespace}/${owner.name.replace(suffix, '')}`
    : `${owner.kind} ${namespace}/${owner.name}`;
}

/** Kubernetes makes hashes of consonants and digits, so that they spell no word. */
const MAKERS = new Map<string, readonly [string, RegExp]>([
  ['ReplicaSet', ['Deployment', /-[b-df-hj-np-tv-z2-9]{7,10}$/]],
  ['Job', ['CronJob', /-\d{8}$/]],
]);

function evictionOf(pod: Pod): PodIncident[] {
  const disruption = pod.status.conditions?.find(({ type }) => type === 'DisruptionTarget');
  const atMs = timeOf(disruption?.lastTransitionTime);
  const eviction = toEviction(nameOf(pod), atMs, pod.status.message ?? '');
  return eviction ? [{ ...eviction, facts: factsOf(pod) }] : [];
}

function killsOf(pod: Pod): PodIncident[] {
  const { containerStatuses, initContainerStatuses } = pod.status;
  return [...(containerStatuses ?? []), ...(initContainerStatuses ?? [])].flatMap((status) => {
    const end = status.state?.terminated ?? status.lastState?.terminated;
    if (end?.reason !== 'OOMKilled') return [];
    return {
      kind: 'oom-killed',
      pod: nameOf(pod),
      atMs: timeOf(end.finishedAt),
      limitBytes: limitOf(pod, status.name),
      restarts: status.restartCount ?? 0,
      facts: factsOf(pod),
    };
  });
}

function limitOf({ spec }: Pod, containerName: string): number | null {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const own = containers.find(({ name }) => name === containerName)?.resources?.limits;
  return bytesOf(own) ?? bytesOf(spec.resources?.limits);
}

function bytesOf(amounts: z.infer<typeof Amounts>): number | null {
  return parseQuantity(amounts?.memory ?? undefined);
}

function nameOf({ metadata }: Pod): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function timeOf(text: z.infer<typeof Text>): number | null {
  return Date.parse(text ?? '') || null;
}
