import { type Problem, ProblemError, problemOf, unknownNode } from '../../core/node/problem.ts';
import { ApiError } from './api-failures.ts';
import { type Api, apiPath } from './api.ts';
import { KUBELET_FROZEN, kubeletDown, notServed } from './kubelet-failures.ts';
import type { KubeletClient } from './kubelet-source.ts';

/** Reads kubelets through the API server's node proxy. */
export function proxyClient(api: Api): KubeletClient {
  return {
    get: ({ name }, path, maxBytes) =>
      api
        .bytes({ path: apiPath`/api/v1/nodes/${name}/proxy/` + path, maxBytes })
        .catch((error: unknown) => {
          throw new ProblemError(kubeletProblem(error, name));
        }),
  };
}

/** These come with the same status as a dead kubelet, and say nothing of the kubelet's health. */
const BLOCKED_ROUTES = [
  {
    sign: /no agent available|konnectivity/i,
    code: 'tunnel-down',
    brief: "The API server's tunnel to the nodes is down.",
    next: 'Check the `konnectivity-agent` pods in `kube-system`. The kubelet may be well.',
  },
  {
    sign: /x509:|remote error: tls:/,
    code: 'kubelet-certificate',
    brief: "The API server and the kubelet do not accept each other's certificates.",
    next: 'Look for a serving certificate that has expired or waits for approval: `kubectl get csr`. The kubelet may be well.',
  },
];

/** What a failure behind the node proxy says about the kubelet. */
export function kubeletProblem(error: unknown, nodeName: string): Problem {
  if (!(error instanceof ApiError)) return problemOf(error);
  const { status, detail, problem } = error;
  const blocked =
    status !== null && status >= 500 && BLOCKED_ROUTES.find(({ sign }) => sign.test(detail));
  if (blocked) {
    const { code, brief, next } = blocked;
    return { code, cause: `${brief} It says: ${detail}.`, brief, next };
  }
  // The API server gives 503 for a dead kubelet and a hung one alike; only its words differ.
  if (problem.code === 'api-timeout' || (status === 503 && /timeout|timed out/i.test(detail))) {
    return KUBELET_FROZEN;
  }
  switch (status) {
    case 403:
      return {
        code: 'forbidden',
        cause: `Reading the kubelet is forbidden: ${detail}.`,
        next: 'Grant `get` on `nodes/proxy`, or do without profiles by `KUBELET_ACCESS=direct` or `KUBELET_ACCESS=none`.',
      };
    case 404:
      return detail.startsWith('nodes "') ? unknownNode(nodeName) : notServed(detail);
    case 405:
      return {
        code: 'profiling-off',
        cause: `Profiling is off on this kubelet (${detail}).`,
        next: 'To get profiles, set `enableProfilingHandler` and `enableDebuggingHandlers` to true in its configuration.',
      };
    case 502:
    case 503:
      return kubeletDown(detail);
    default:
      return problem;
  }
}
