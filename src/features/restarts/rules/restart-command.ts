import type { NodeProcess } from '../../../core/node/node-process.ts';

/** Which program on which node. */
export type RestartTarget = Pick<NodeProcess, 'node' | 'component'>;

/**
 * The command that asks for this restart and no other, in backticks. People paste hints as they
 * are, in any channel or thread, so every hint that shows one is built here.
 */
export function restartHint(
  cluster: string,
  { node, component }: RestartTarget,
  { isEmergency = false } = {},
): string {
  const flags = `${component === 'runtime' ? ' --runtime' : ''}${isEmergency ? ' --now REASON' : ''}`;
  return `\`/kubelet-check restart ${cluster}/${node}${flags}\``;
}

/** The way past a cooldown or a closed window. */
export function emergencyAdvice(cluster: string, target: RestartTarget): string {
  return `In an emergency an approver can run ${restartHint(cluster, target, { isEmergency: true })}.`;
}
