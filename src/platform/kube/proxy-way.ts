import { ProblemError } from '../../core/node/problem.ts';
import { type Api, apiPath } from './api.ts';
import { kubeletProblem } from './kubelet-failures.ts';
import type { Way } from './kubelet-source.ts';

/** Reads kubelets through the API server's node proxy. */
export function proxyWay(api: Api): Way {
  return {
    get: ({ name }, path, maxBytes) =>
      api
        .bytes({ path: apiPath`/api/v1/nodes/${name}/proxy/` + path, maxBytes })
        .catch((error: unknown) => {
          throw new ProblemError(kubeletProblem(error, name));
        }),
  };
}
