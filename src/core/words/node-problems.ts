import {
  hasProblem,
  type NodeProblem,
  type ProblemOf,
  shortageAmong,
} from '../node/node-problem.ts';
import type { NodeBrief } from '../node/report.ts';
import {
  formatBytes,
  formatDuration,
  formatPercent,
  MIB,
  MINUTE_MS,
  plural,
  someOf,
  truncate,
} from '../node/units.ts';
import { growthText, shortageClause } from './node-cause.ts';
import { backticked, capitalised, HOST_COMMANDS, runtimeUnit, safeName } from './phrases.ts';

/** A clause for a headline, after the node's name: "the node is short of memory". */
function problemClause(problem: NodeProblem): string {
  switch (problem.code) {
    case 'runtime-down':
      return `${problem.runtime ?? 'the container runtime'} ${problem.isReported ? 'is down' : 'is not answering'}`;
    case 'not-ready':
      return 'the node is NotReady';
    case 'memory-pressure':
      return 'the node is short of memory';
    case 'filling':
    case 'nearly-full':
      return `the node is ${formatPercent(problem.usedShare)} full`;
    case 'memory-stalls':
      return 'the node stalls for memory';
    case 'large-holder':
      return 'much of the memory has one holder';
    case 'disk-pressure':
      return 'the node is short of disk';
    case 'pid-pressure':
      return 'the node is short of process ids';
    case 'pods-evicted':
      return `${podsWere(problem.count)} evicted`;
    case 'oom-killed':
      return `${problem.usedBytes === undefined ? podsWere(problem.count) : `${/[/ ]/.test(problem.pod) ? '' : 'process '}${truncate(problem.pod, 80)} was`} OOM-killed${problem.cause === 'own-limit' ? ` at ${problem.count === 1 ? 'its' : 'their'} own limit` : ''}`;
  }
}

function podsWere(count: number): string {
  return count === 1 ? 'a pod was' : `${plural(count, 'pod')} were`;
}

/** For a line in a list: "NotReady (`container runtime is down`)". */
export function briefProblems(node: NodeBrief): string {
  const { problems } = node;
  const isExplained = hasProblem(problems, 'runtime-down');
  const brief = (problem: NodeProblem): string => {
    switch (problem.code) {
      case 'not-ready':
        return `NotReady${problem.reason && !isExplained ? ` (${backticked(problem.reason, 80)})` : ''}`;
      case 'memory-pressure':
      case 'disk-pressure':
      case 'pid-pressure':
        return problem.code.replace('-', ' ');
      case 'oom-killed':
        return `${problemClause(problem)} (${backticked(problem.pod)})`;
      default:
        return problemClause(problem);
    }
  };
  return problemClauses(node, brief).join(', ');
}

/** Worst first. One clause stands for all that a known cause explains. */
export function problemClauses(node: NodeBrief, clauseOf = problemClause): string[] {
  const explained = shortageClause(node);
  const clauses = node.problems.map((each) =>
    explained && shortageAmong([each]) ? explained : clauseOf(each),
  );
  return [...new Set(clauses)];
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
      return 'The node is under memory pressure.';
    case 'filling':
    case 'nearly-full':
      return fullnessText(problem);
    case 'memory-stalls':
      return `All its tasks wait for memory ${formatPercent(problem.stalledShare)} of the time.`;
    case 'large-holder':
      return 'One look cannot show whether that grows.';
    case 'disk-pressure':
    case 'pid-pressure':
      return `${capitalised(clause)}, so the kubelet may evict pods.`;
    case 'pods-evicted': {
      const names = problem.pods.map((pod) => backticked(pod));
      const among = problem.count > names.length ? ', among them' : ':';
      return `${capitalised(clause)} ${whenText(problem)}${names.length === 0 ? '' : `${among} ${someOf(names)}`}.`;
    }
    case 'oom-killed':
      return killText(problem);
  }
}

function whenText({ isUndated, agoMs = 0, count }: ProblemOf<'pods-evicted'>): string {
  if (isUndated) return 'since the kubelet started';
  if (agoMs < MINUTE_MS) return 'recently';
  const ago = `${formatDuration(agoMs)} ago`;
  return count > 1 ? `recently (the last ${ago})` : ago;
}

function fullnessText(problem: ProblemOf<'filling' | 'nearly-full'>): string {
  const { code, usedShare, podsLimitBytes, growth } = problem;
  const used = podsLimitBytes
    ? `The pods use ${formatPercent(usedShare)} of the ${formatBytes(podsLimitBytes)} that they may have together`
    : `${formatPercent(usedShare)} of the node is used`;
  if (!growth) return `${used}.`;
  const isFast = growth.bytesPerMinute >= MIB;
  const pace = isFast
    ? `${formatBytes(growth.bytesPerMinute)} a minute`
    : `${formatBytes(60 * growth.bytesPerMinute)} an hour`;
  return `${used}, and that grows by ${pace}${code === 'filling' ? '' : `: ${growthText(problem)}, if it goes on`}.`;
}

function killText(kill: NodeProblem & { code: 'oom-killed' }): string {
  const { cause, count, limitBytes, restarts } = kill;
  if (kill.usedBytes !== undefined) return reportedKillText(kill);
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

function reportedKillText({
  pod,
  cause,
  count,
  limitBytes,
  usedBytes,
}: ProblemOf<'oom-killed'>): string {
  const limit = `its container or unit reached its own limit${limitBytes ? ` of ${formatBytes(limitBytes)}` : ''}`;
  const why = {
    'own-limit': limit,
    node: 'the node ran out of memory',
    unclear: `${limit}, or the node ran out`,
  };
  const more = count > 1 ? ` The input shows ${plural(count - 1, 'other victim')}.` : '';
  return `${backticked(pod)} was OOM-killed${usedBytes ? ` at ${formatBytes(usedBytes)}` : ''}: ${why[cause]}.${more}`;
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
    case 'filling':
    case 'nearly-full':
    case 'memory-stalls':
    case 'large-holder':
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
