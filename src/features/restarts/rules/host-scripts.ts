import type { Restartable } from '../../../core/node/node-process.ts';

/**
 * What a restart pod runs on the host. A pod runs at least once, and a hung kubelet can start it
 * hours late, so the guards are here: the process must be the one that was approved, the deadline
 * must not have passed, and `mkdir` succeeds only once. The input comes as arguments, never as
 * script text: the request's id, the deadline, the unit, and the latest start time that is allowed.
 * The chart's admission policy pins these texts.
 */

const KUBELET_SCRIPT = [
  'set -eu',
  // First, so that a second run is never taken for one that found another process.
  '[ ! -d "/run/kubelet-check-$1" ] || exit 12',
  'pid=$(systemctl show -p MainPID "$3" | cut -d= -f2)',
  '[ "$pid" -gt 0 ] || exit 13',
  'ticks=$(sed "s/.*) //" "/proc/$pid/stat" | cut -d" " -f20)',
  'boot=$(sed -n "s/^btime //p" /proc/stat)',
  '[ $((boot + ticks / 100)) -le "$4" ] || exit 11',
  '[ "$(date +%s)" -lt "$2" ] || exit 10',
  'mkdir "/run/kubelet-check-$1" || exit 12',
  // Not a signal: on EKS, a kubelet that exits cleanly stays down.
  'exec systemctl restart --no-block "$3"',
].join('; ');

/** Nothing in the Kubernetes API tells when containerd started, so it reports that on descriptor 3. */
const RUNTIME_SCRIPT = [
  'set -eu',
  'unit=$3',
  // containerd may still be answering the call that started this very container.
  'sleep 2',
  '[ ! -d "/run/kubelet-check-$1" ] || exit 12',
  'show() { systemctl show -p "$1" "$unit" | cut -d= -f2; }',
  'boot=$(sed -n "s/^btime //p" /proc/stat)',
  'started() { pid=$(show MainPID); [ "$pid" -gt 0 ] && ticks=$(sed "s/.*) //" "/proc/$pid/stat" | cut -d" " -f20) && echo $((boot * 1000 + ticks * 10)); }',
  'before=$(started) || exit 13',
  '[ $((before / 1000)) -le "$4" ] || exit 11',
  '[ "$(show KillMode)" = process ] || exit 14',
  // systemd restarts these along with the unit.
  'for other in $(show RequiredBy) $(show BoundBy) $(show ConsistsOf); do case $other in *.service) if systemctl -q is-active "$other"; then exit 15; fi;; esac; done',
  '[ "$(date +%s)" -lt "$2" ] || exit 10',
  'mkdir "/run/kubelet-check-$1" || exit 12',
  'systemctl restart "$unit" || exit 20',
  'after=$(started) || exit 20',
  'echo "$before $after" >&3',
].join('; ');

const ON_HOST = ['nsenter', '-t', '1', '-m', '--', 'sh', '-c'];

/** What a container prints after its runtime has restarted is lost. Its termination message is not. */
const WITH_REPORT = ['sh', '-c', 'exec "$@" 3>/dev/termination-log', 'kubelet-check'];

export const COMMANDS: Readonly<Record<Restartable, readonly string[]>> = {
  kubelet: [...ON_HOST, KUBELET_SCRIPT, 'kubelet-check'],
  runtime: [...WITH_REPORT, ...ON_HOST, RUNTIME_SCRIPT, 'kubelet-check'],
};

/** The exits with which a script says that it touched nothing. */
export const GUARD_EXITS = {
  late: 10,
  otherProcess: 11,
  noUnit: 13,
  killsContainers: 14,
  hasDependents: 15,
} as const;
