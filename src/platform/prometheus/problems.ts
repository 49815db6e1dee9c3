import { type Problem, messageOf } from '../../core/node/problem.ts';
import { formatDuration, truncate } from '../../core/node/units.ts';

export function unreachable(host: string, error: unknown): Problem {
  const reason = messageOf(error);
  return {
    code: 'prometheus-unreachable',
    cause: `Prometheus at \`${host}\` cannot be reached: ${oneLine(reason)}.`,
    next: /certificate/i.test(reason)
      ? "Check the host in PROMETHEUS_URL, and set PROMETHEUS_CA_FILE to the server's CA."
      : 'Check that it is running, and that PROMETHEUS_URL is right.',
  };
}

export function timedOut(host: string, timeoutMs: number): Problem {
  return {
    code: 'prometheus-unreachable',
    cause: `Prometheus at \`${host}\` did not answer within ${formatDuration(timeoutMs)}.`,
    next: 'Check its load and the network. If it is only slow, raise KUBELET_TIMEOUT.',
  };
}

export function refused(host: string, status: number, detail: string): Problem {
  // A login page or a proxy's error page says nothing that the status does not.
  const words = /^\s*(<|$)/.test(detail) ? '' : `: ${oneLine(detail)}`;
  const answered = `Prometheus at \`${host}\` answered ${status}${words}.`;
  if (status === 401 || status === 403) {
    return {
      code: 'prometheus-denied',
      cause: answered,
      next: 'Check PROMETHEUS_TOKEN or PROMETHEUS_USERNAME and PROMETHEUS_PASSWORD, and PROMETHEUS_TENANT.',
    };
  }
  if (status < 400 || status === 404 || status === 405) {
    return {
      code: 'prometheus-not-found',
      cause: `\`${host}\` answered ${status}, and not as Prometheus's query API does.`,
      next: "Set PROMETHEUS_URL to what comes before `/api/v1/query`, with any prefix, such as Mimir's `/prometheus`.",
    };
  }
  return {
    code: 'prometheus-refused',
    cause: answered,
    next:
      status === 429 || status >= 500
        ? 'Try again in a minute. If it goes on, look at its log.'
        : "Check PROMETHEUS_SELECTOR, and the server's limits on queries.",
  };
}

export function partial(host: string, warning: string): Problem {
  return {
    code: 'prometheus-unreachable',
    cause: `Prometheus at \`${host}\` gave only part of an answer: ${oneLine(warning)}.`,
    next: 'Check the stores behind it, such as those on the Stores page of Thanos.',
  };
}

export function partOfPast(failure: Problem): Problem {
  return { ...failure, cause: `That holds for a part of the last 30 days. ${failure.cause}` };
}

export function noSeries(selector: string): Problem {
  return {
    code: 'prometheus-no-series',
    cause: `Prometheus has no recent sample of \`${selector}\`.`,
    next: 'Check that it scrapes the kubelets and keeps this series, and that PROMETHEUS_SELECTOR, PROMETHEUS_NODE_LABEL and PROMETHEUS_CLUSTER_LABEL fit its labels.',
  };
}

export function stale(ageMs: number): Problem {
  return {
    code: 'prometheus-stale',
    cause: `Prometheus's newest sample of this kubelet is ${formatDuration(ageMs)} old.`,
    next: "Look at the kubelet on Prometheus's Targets page. If it is scraped that rarely, raise PROMETHEUS_STALE_AFTER.",
  };
}

export const SCRAPE_FAILS: Problem = {
  code: 'kubelet-down',
  cause: "Prometheus's last scrape of the kubelet failed: it is down, restarting or cut off.",
  next: "Try again in a minute. If it stays down, see the error on Prometheus's Targets page, and run `journalctl -u kubelet` on the node.",
};

export const AMBIGUOUS: Problem = {
  code: 'prometheus-ambiguous',
  cause: "Prometheus has several running processes under this node's name.",
  next: 'If it holds several clusters, set PROMETHEUS_CLUSTER_LABEL. Otherwise narrow PROMETHEUS_SELECTOR to the kubelets.',
};

export const NO_KUBELET_ACCESS: Problem = {
  code: 'no-kubelet-access',
  cause: 'With `KUBELET_ACCESS=none` the bot reads only Prometheus.',
  next: 'Someone who may use `nodes/proxy` can take one with `kubelet-check capture`, and judge it with `kubelet-check analyze`.',
};

export const NO_NODE_MEMORY: Problem = {
  code: 'prometheus-no-series',
  cause: "Prometheus does not have the node's memory.",
  next: 'Keep `container_memory_working_set_bytes{id="/"}` from the kubelet\'s `/metrics/cadvisor`, or scrape its `/metrics/resource`.',
};

function oneLine(text: string): string {
  return truncate(text.replaceAll(/\s+/g, ' ').trim().replace(/\.$/, ''), 200);
}
