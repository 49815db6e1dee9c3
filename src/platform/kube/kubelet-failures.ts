import type { Problem } from '../../core/node/problem.ts';
import { tidy } from './api-failures.ts';

export const KUBELET_FROZEN: Problem = {
  code: 'kubelet-frozen',
  cause:
    'The kubelet did not answer in time: it is frozen, or its node is cut off or out of memory.',
  next: 'On the node, run `systemctl status kubelet` and `free -m`. A kubelet in this state starts no pods, so the bot cannot restart it.',
};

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
