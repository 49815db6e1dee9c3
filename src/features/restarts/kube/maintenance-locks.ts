import type { V1DaemonSet } from '@kubernetes/client-node';
import * as z from 'zod';
import { parseJson } from '../../../core/node/text.ts';
import { SECOND_MS } from '../../../core/node/units.ts';
import { type Api, apiPath } from '../../../platform/kube/api.ts';

const KURED_PATH = '/apis/apps/v1/namespaces/kube-system/daemonsets/kured';

/** Go writes a duration in nanoseconds. With 0 the lock never expires. */
const KuredLock = z.object({
  nodeID: z.string(),
  created: z.string().default(''),
  TTL: z.number().default(0),
});
const KuredLocks = z.union([
  z.object({ locks: z.array(KuredLock) }).transform(({ locks }) => locks),
  KuredLock.transform((lock) => [lock]),
]);

interface Lease {
  readonly spec?: { holderIdentity?: string; renewTime?: string; leaseDurationSeconds?: number };
}

/** The lock that another maintainer holds on a node, as a phrase. These are not kept on the Node. */
export async function lockOn(api: Api, node: string, nowMs: number): Promise<string | null> {
  const leasePath = apiPath`/apis/coordination.k8s.io/v1/namespaces/medik8s-leases/leases/node-${node}`;
  const [kured, lease] = await Promise.all([
    api.find<V1DaemonSet>({ path: KURED_PATH }),
    api.find<Lease>({ path: leasePath }),
  ]);
  const annotation = kured?.metadata?.annotations?.['weave.works/kured-node-lock'] ?? '';
  const isRebooting = KuredLocks.safeParse(parseJson(annotation)).data?.some(
    ({ nodeID, created, TTL }) =>
      nodeID === node && !(TTL > 0 && Date.parse(created) + TTL / 1e6 < nowMs),
  );
  if (isRebooting) return 'kured holds its reboot lock';
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease?.spec ?? {};
  const isHeld = holderIdentity && Date.parse(renewTime) + leaseDurationSeconds * SECOND_MS > nowMs;
  return isHeld ? 'a medik8s operator holds its lease' : null;
}
