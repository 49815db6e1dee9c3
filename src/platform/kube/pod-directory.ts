import { isIP } from 'node:net';
import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import {
  GONE,
  isOfWorkload,
  type PlacedIncident,
  type PodFate,
  type PodName,
  type PodQuery,
} from '../../core/node/pod-fate.ts';
import { toEviction } from '../../core/node/pod-incidents.ts';
import { toPodList, workloadOf } from '../../core/node/pod-list.ts';
import { type Api, apiPath } from './api.ts';
import type { PodDirectory } from './cluster.ts';

/** Nothing else may enter a field selector, where a comma or an equals sign has a meaning. */
const NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** Where charts and controllers usually put a workload's name. */
const NAMING_LABELS = ['app.kubernetes.io/name', 'app', 'k8s-app', 'job-name'];

export class KubePods implements PodDirectory {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  async find(query: PodQuery): Promise<PodFate[]> {
    if ('ip' in query) {
      const pods = isIP(query.ip)
        ? await this.#pods(null, { fieldSelector: `status.podIP=${query.ip}` })
        : [];
      // A pod that has ended keeps its address in its status, though another may have it by now.
      const running = pods.filter(({ phase }) => phase === 'Running');
      return running.length > 0 ? running : pods;
    }
    if (!isWellFormed(query)) return [];
    const { namespace, name } = query;
    if (!('workload' in query))
      return this.#pods(namespace, { fieldSelector: `metadata.name=${name}` });
    // No selector goes by a pod's owner.
    const lists =
      query.workload === 'among-all'
        ? [this.#api.list({ path: pathOf('pods', namespace) }, fateOfPod)]
        : NAMING_LABELS.map((label) =>
            this.#pods(namespace, { labelSelector: `${label}=${name.slice(0, 63)}` }),
          );
    return (await Promise.all(lists))
      .flat()
      .filter(({ workload }) => isOfWorkload(workload, query));
  }

  async pastOf(pod: PodName): Promise<PodFate[]> {
    if (!isWellFormed(pod)) return [];
    const fieldSelector = `involvedObject.kind=Pod,involvedObject.name=${pod.name}`;
    const request = { path: pathOf('events', pod.namespace), query: { fieldSelector } };
    const events = await this.#api.list(request, (event: CoreV1Event) => event);
    return events.sort((a, b) => (timeOf(b) ?? 0) - (timeOf(a) ?? 0)).map(fateInEvent);
  }

  async evictions(): Promise<PlacedIncident[]> {
    const request = { path: pathOf('events', null), query: { fieldSelector: 'reason=Evicted' } };
    const fates = await this.#api.list(request, fateInEvent);
    return fates.flatMap(({ incidents }) => incidents);
  }

  async #pods(
    namespace: string | null,
    selector: Readonly<Record<string, string>>,
  ): Promise<PodFate[]> {
    // Version 0 is answered from the API server's cache, which spares etcd a read of every pod.
    const query = { ...selector, resourceVersion: '0' };
    const path = pathOf('pods', namespace);
    const { items } = await this.#api.json<{ items: V1Pod[] | null }>({ path, query });
    return (items ?? []).map(fateOfPod);
  }
}

function isWellFormed({ namespace, name }: PodName): boolean {
  return NAME.test(name) && (namespace === null || NAME.test(namespace));
}

function pathOf(resource: string, namespace: string | null): string {
  return namespace === null
    ? apiPath`/api/v1/${resource}`
    : apiPath`/api/v1/namespaces/${namespace}/${resource}`;
}

function fateOfPod(pod: V1Pod): PodFate {
  const node = pod.spec?.nodeName ?? null;
  const { namespace = '', name = '', ownerReferences } = pod.metadata ?? {};
  return {
    pod: `${namespace}/${name}`,
    node,
    workload: workloadOf({ namespace, name, ownerReferences }),
    phase: pod.status?.phase ?? 'Unknown',
    incidents: (toPodList({ items: [pod] })?.incidents ?? []).map((incident) => ({
      ...incident,
      node,
    })),
  };
}

function fateInEvent(event: CoreV1Event): PodFate {
  const { involvedObject, reason, source, message = '' } = event;
  const pod = `${involvedObject.namespace}/${involvedObject.name}`;
  const node = source?.host ?? /^Successfully assigned \S+ to (\S+)$/.exec(message)?.[1] ?? null;
  const eviction = reason === 'Evicted' && toEviction(pod, timeOf(event), message);
  return { pod, node, phase: GONE, incidents: eviction ? [{ ...eviction, node }] : [] };
}

function timeOf({ lastTimestamp, eventTime }: CoreV1Event): number | null {
  return Date.parse(String(lastTimestamp ?? eventTime)) || null;
}
