import type { NodeAddress } from '../../core/node/node.ts';
import { messageOf, type Problem } from '../../core/node/problem.ts';
import type { HttpAnswer } from '../system/http.ts';
import { tidy } from './api-failures.ts';
import { kubeletDown, notServed, STALE_ADDRESS } from './kubelet-failures.ts';

export const NO_PROFILES: Problem = {
  code: 'no-kubelet-access',
  cause: 'With `KUBELET_ACCESS=direct` the bot may not read profiles.',
  next: 'Someone who may use `nodes/proxy` can take one with `kubelet-check capture`, and judge it with `kubelet-check analyze`.',
};

export const NO_ADDRESS: Problem = {
  code: 'no-address',
  cause: 'The Node has no address at which to reach its kubelet.',
  next: 'See `kubectl get nodes -o wide`. A cloud controller adds the addresses of a new node.',
};

export function notReached({ name, endpoint }: NodeAddress, error: unknown): Problem {
  const { code = '' } = error as NodeJS.ErrnoException;
  const reason = tidy(messageOf(error)) || code;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return {
      code: 'kubelet-certificate',
      cause: `The certificate at ${endpoint} is not that of \`${name}\`, so no token was sent: ${reason}.`,
      brief: "The certificate at its address is another machine's.",
      next: `${STALE_ADDRESS} Otherwise, give the kubelet a certificate with its node's name or address.`,
    };
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return {
      code: 'kubelet-certificate',
      cause: `The certificate at ${endpoint} is not trusted, so no token was sent: ${reason}.`,
      brief: "The kubelet's certificate is not trusted.",
      next: "Have the cluster sign it with the kubelet's `serverTLSBootstrap` and an approver of its requests, or name its CA in KUBELET_CA_FILE. KUBELET_INSECURE_TLS skips the check.",
    };
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL_')) {
    return {
      code: 'kubelet-certificate',
      cause: `The kubelet at ${endpoint} broke off the TLS handshake, as one with no certificate does.`,
      brief: 'The kubelet has no certificate.',
      next: 'Look for its pending request with `kubectl get csr`, and have that approved.',
    };
  }
  if (['ECONNREFUSED', 'ECONNRESET'].includes(code)) return kubeletDown(reason);
  return {
    code: 'kubelet-unreachable',
    cause: `The kubelet at ${endpoint} cannot be reached: ${reason}.`,
    brief: 'The kubelet cannot be reached.',
    next: "If its node is up, open the route from the bot to the kubelets' port.",
  };
}

export function turnedAway({ status, body }: HttpAnswer): Problem {
  const detail = tidy(body.toString('utf8', 0, 10_000));
  if (status === 401) {
    return {
      code: 'unauthorized',
      cause: 'The kubelet did not accept the token.',
      next: 'Check KUBELET_TOKEN_FILE, and that the kubelet has `authentication.webhook.enabled`.',
    };
  }
  if (status === 403) {
    return {
      code: 'forbidden',
      cause: `Reading the kubelet is forbidden: ${detail}.`,
      next: 'Grant `get` on `nodes/metrics`, `nodes/stats` and `nodes/configz`. The last works from Kubernetes 1.33.',
    };
  }
  return status === 404 || status === 405 ? notServed(detail) : kubeletDown(`${status}: ${detail}`);
}
