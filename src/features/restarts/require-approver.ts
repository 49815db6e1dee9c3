import type { Person } from '../../platform/access/actor.ts';
import { ProblemError, attempt } from '../../core/node/problem.ts';
import type { About } from './rules/ledger.ts';
import type { Access } from '../../platform/access/access.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import type { RequestsOf } from './restart-requests.ts';

/** Throws unless the person approves restarts in the cluster. A refusal goes into the audit trail. */
export async function requireApprover(
  { access, requestsOf }: { readonly access: Access; readonly requestsOf: RequestsOf },
  { userId }: Person,
  cluster: Cluster,
  about: About,
): Promise<void> {
  const refusal = await access.approverRefusal(userId, cluster);
  if (!refusal) return;
  await attempt(requestsOf(cluster).deny(about, userId, refusal));
  throw new ProblemError(refusal);
}
