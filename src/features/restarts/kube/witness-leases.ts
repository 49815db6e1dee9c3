import type { V1Lease } from '@kubernetes/client-node';
import * as z from 'zod';
import { ProblemError } from '../../../core/node/problem.ts';
import { parseJson } from '../../../core/node/text.ts';
import { ApiError, isDenial } from '../../../platform/kube/api-failures.ts';
import { type Api, apiPath } from '../../../platform/kube/api.ts';
import { INSTALLATION_LABEL } from '../rules/restart-pod.ts';
import type { Testimony, WitnessLease } from '../rules/witness.ts';

const ANNOTATION = 'kubelet-check/ledger';

const TestimonySchema = z.object({
  mark: z.string(),
  sequence: z.int(),
  cluster: z.string(),
  pause: z.object({ by: z.string().regex(/^\w+$/), atMs: z.number() }).nullable(),
});

/** Where each bot keeps its witness in a cluster. Both throw `no-witness` if the cluster refuses. */
export interface WitnessLeases {
  read(installation: string): Promise<WitnessLease | null>;
  /** Null, and nothing is written, if the Lease is no longer `last`. */
  write(
    installation: string,
    testimony: Testimony,
    last: WitnessLease | null,
  ): Promise<WitnessLease | null>;
}

export function witnessLeases(api: Api, namespace: string): WitnessLeases {
  const all = apiPath`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
  const nameOf = (installation: string): string => `kubelet-check-${installation}`;
  return {
    async read(installation) {
      const path = `${all}/${nameOf(installation)}`;
      const lease = await api.find<V1Lease>({ path }).catch(explain);
      return lease && toWitness(lease);
    },
    async write(installation, testimony, last) {
      const name = nameOf(installation);
      const metadata = {
        name,
        uid: last?.uid,
        resourceVersion: last?.version,
        labels: {
          'app.kubernetes.io/managed-by': 'kubelet-check',
          [INSTALLATION_LABEL]: installation,
        },
        annotations: { [ANNOTATION]: JSON.stringify(testimony) },
      };
      const body = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata };
      const [method, path] = last ? (['PUT', `${all}/${name}`] as const) : (['POST', all] as const);
      try {
        return toWitness(await api.json<V1Lease>({ method, path, body }));
      } catch (error) {
        return error instanceof ApiError && error.status === 409 ? null : explain(error);
      }
    },
  };
}

function toWitness({ metadata = {} }: V1Lease): WitnessLease {
  const { uid = '', resourceVersion: version = '', annotations } = metadata;
  const testimony =
    TestimonySchema.safeParse(parseJson(annotations?.[ANNOTATION] ?? '')).data ?? null;
  return { uid, version, testimony };
}

/** A lacking right, a missing namespace and a policy's denial all mean that there is no witness. */
function explain(error: unknown): never {
  if (!isDenial(error)) throw error;
  throw new ProblemError({ ...error.problem, code: 'no-witness' });
}
