import { type Problem, problemOf, unknownNode } from '../../core/node/problem.ts';
import { ApiError, tidy } from './api-failures.ts';

export const KUBELET_FROZEN: Problem = {
  code: 'kubelet-frozen',
  cause:
    'The kubelet did not answer in time: it is frozen, or its node is cut off or out of memory.',
  next: 'On the node, run `systemctl status kubelet` and `free -m`. A kubelet in this state starts no pods, so the bot cannot restart it.',
};

/** These come with the same status as a dead kubelet, and say nothing of the kubelet's health. */
const BLOCKED_WAYS = [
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
    status !== null && status >= 500 && BLOCKED_WAYS.find(({ sign }) => sign.test(detail));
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

export function kubeletDown(detail: string): Problem {
  return {
    code: 'kubelet-down',
    cause: `The kubelet is down or restarting (${detail}).`,
    brief: 'The kubelet is down or restarting.',
    next: 'Try again in a minute. If it stays down, run `journalctl -u kubelet` on the node.',
  };
}

export function notServed(detail: string): Problem {
  return {
    code: 'not-served',
    cause: `The kubelet does not serve this (${detail}).`,
    brief: 'The kubelet does not serve this.',
    next: 'Check `enableDebuggingHandlers` in its configuration.',
  };
}

export const STALE_ADDRESS =
  'If the machine is gone and its address has passed on, delete its Node. `kubectl get nodes -o wide` shows the addresses.';

export function wrongKubelet(asked: string, answered: string): Problem {
  return {
    code: 'wrong-kubelet',
    cause: `At the address of \`${asked}\`, the kubelet of \`${tidy(answered)}\` answers.`,
    brief: "Another node's kubelet answers at its address.",
    next: STALE_ADDRESS,
  };
}

export const UNNAMED_KUBELET: Problem = {
  code: 'unnamed-kubelet',
  cause: "What answers at the node's address does not say which node it is.",
  next: 'A kubelet that is starting says so within seconds. Otherwise, enable its metric `kubelet_node_name`, or grant `get` on `nodes/stats`.',
};
