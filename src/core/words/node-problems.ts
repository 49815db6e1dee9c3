import type { Note } from '../node/evidence.ts';
import { hasProblem, type Holder, type NodeProblem } from '../node/node-problem.ts';
import { formatBytes, formatDuration, plural, someOf } from '../node/units.ts';
import { backticked, capitalised, HOST_COMMANDS, runtimeUnit, safeName } from './phrases.ts';

/** A clause for a headline, after the node's name: "the node is short of memory". */
export function problemClause(problem: NodeProblem): string {
  switch (problem.code) {
    case 'runtime-down':
      return `${problem.runtime ?? 'the container runtime'} ${problem.isReported ? 'is down' : 'is not answering'}`;
    case 'not-ready':
      return 'the node is NotReady';
    case 'memory-pressure':
      return 'the node is short of memory';
    case 'disk-pressure':
      return 'the node is short of disk';
    case 'pid-pressure':
      return 'the node is short of process ids';
    case 'pods-evicted':
      return `${podsWere(problem.count)} evicted`;
    case 'oom-killed':
      return `${podsWere(problem.count)} OOM-killed${problem.cause === 'own-limit' ? ` at ${problem.count === 1 ? 'its' : 'their'} own limit` : ''}`;
  }
}

function podsWere(count: number): string {
  return count === 1 ? 'a pod was' : `${plural(count, 'pod')} were`;
}

/** For a line in a list: "NotReady (`container runtime is down`)". */
export function briefProblems(problems: readonly NodeProblem[]): string {
  const isExplained = hasProblem(problems, 'runtime-down');
  const brief = (problem: NodeProblem): string => {
    switch (problem.code) {
      case 'not-ready':
        return `NotReady${problem.reason && !isExplained ? ` (${backticked(problem.reason, 80)})` : ''}`;
      case 'memory-pressure':
        return `memory pressure${problem.holder ? ` (${holderText(problem.holder)})` : ''}`;
      case 'disk-pressure':
      case 'pid-pressure':
        return problem.code.replace('-', ' ');
      case 'oom-killed':
        return `${problemClause(problem)} (${backticked(problem.pod)})`;
      default:
        return problemClause(problem);
    }
  };
  return problems.map(brief).join(', ');
}

export function problemNote(problem: NodeProblem): Note {
  return { code: problem.code, text: problemText(problem) };
}

export function problemText(problem: NodeProblem): string {
  const clause = problemClause(problem);
  switch (problem.code) {
    case 'runtime-down':
      return problem.isReported
        ? `The kubelet reports that ${clause}, so no pod can start or stop.`
        : `The kubelet's calls hang because ${clause}. The node will turn NotReady if that lasts.`;
    case 'not-ready': {
      const since =
        problem.forMs === null
          ? 'is NotReady'
          : `has been NotReady for ${formatDuration(problem.forMs)}`;
      return `The node ${since}${problem.reason === null ? '' : `: ${backticked(problem.reason, 200)}`}.`;
    }
    case 'memory-pressure':
      return `The node is under memory pressure.${problem.holder ? ` ${capitalised(holderText(problem.holder))}.` : ''}`;
    case 'disk-pressure':
    case 'pid-pressure':
      return `${capitalised(clause)}, so the kubelet may evict pods.`;
    case 'pods-evicted': {
      const names = problem.pods.map((pod) => backticked(pod));
      const among = problem.count > names.length ? ', among them' : ':';
      return `${capitalised(clause)} ${problem.isUndated ? 'since the kubelet started' : 'recently'}${names.length === 0 ? '' : `${among} ${someOf(names)}`}.`;
    }
    case 'oom-killed':
      return killText(problem);
  }
}

function holderText({ part, name, bytes }: Holder): string {
  const where = {
    kubelet: 'held by the kubelet',
    runtime: 'held by the container runtime and its shims',
    pod: `held by ${backticked(name ?? '')}`,
    pods: `held by the pods together${name === null ? '' : `, the largest being ${backticked(name)}`}`,
    rest: 'not accounted for by any pod or the kubelet',
  };
  return `the largest share, ${formatBytes(bytes)}, is ${where[part]}`;
}

function killText(kill: NodeProblem & { code: 'oom-killed' }): string {
  const { cause, count, limitBytes, restarts } = kill;
  const restarted = restarts > 1 ? ` It has restarted ${plural(restarts, 'time')}.` : '';
  const more =
    count > 1 ? ` So ${count === 2 ? 'was' : 'were'} ${plural(count - 1, 'other pod')}.` : '';
  const limit = `its own limit of ${formatBytes(limitBytes ?? 0)}`;
  const why = {
    'own-limit': `at ${limit}; the node had room`,
    node: 'although it has no limit, so the node ran out of memory',
    unclear: `at ${limit}, or because the node ran short; the pod's status does not say which`,
  };
  return `${backticked(kill.pod)} was OOM-killed ${why[cause]}.${restarted}${more}`;
}

/** What to do about it. */
export function problemAdvice(problem: NodeProblem, nodeName: string | null): string {
  const node = safeName(nodeName, 'NODE');
  switch (problem.code) {
    case 'runtime-down': {
      const unit = runtimeUnit(problem.runtime);
      return `On the node, run \`systemctl status ${unit}\` and \`journalctl -u ${unit}\`, and restart it if it hangs. Restarting the kubelet would not help.`;
    }
    case 'not-ready':
      return `See \`kubectl describe node ${node}\`, and on the node \`journalctl -u kubelet\`.`;
    case 'memory-pressure':
      return `On the node, run ${HOST_COMMANDS.processes}.`;
    case 'disk-pressure':
      return 'On the node, run `df -h /var/lib/kubelet /var/lib/containerd /var/log` and `df -i`.';
    case 'pid-pressure':
      return 'On the node, find who has the threads with `ps -eo nlwp,pid,comm --sort=-nlwp | head`.';
    case 'pods-evicted':
      return `The cluster's events say why: \`kubectl get events -A --field-selector reason=Evicted\`.`;
    case 'oom-killed':
      return problem.cause === 'own-limit'
        ? "Raise that pod's memory limit, or find why it grows. Nothing on the node needs a restart for it."
        : 'On the node, `dmesg -T | grep -i oom` says what ran out. Give large pods requests that match their use.';
  }
}
