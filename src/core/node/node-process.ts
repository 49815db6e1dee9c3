import { plural } from './units.ts';

/** The programs on a node that the bot can restart. */
export type Restartable = 'kubelet' | 'runtime';

/** The one runtime that is known to leave its containers running, and the name of its unit. */
export const RUNTIME_NAME = 'containerd';

/** What an approval is for. After a restart, or on a replaced node, it is another process. */
export interface NodeProcess {
  readonly node: string;
  readonly uid: string;
  /** The kubelet, if absent. */
  readonly component?: Restartable;
  /** Only its host knows when a runtime started, so for one this is when the bot looked at it. */
  readonly processStartMs: number;
}

type HasComponent = Pick<NodeProcess, 'component'>;

export function componentOf({ component }: HasComponent): Restartable {
  return component ?? 'kubelet';
}

/** For a button or a heading: "Restart kubelet". */
export function programOf({ component }: HasComponent): string {
  return component === 'runtime' ? RUNTIME_NAME : 'kubelet';
}

/** For a sentence: "restarting the kubelet", "restarting containerd". */
export function theProgram({ component }: HasComponent): string {
  return component === 'runtime' ? RUNTIME_NAME : 'the kubelet';
}

/** "3 kubelets", "containerd on 3 nodes". */
export function programsOn(count: number, { component }: HasComponent): string {
  return component === 'runtime'
    ? `${RUNTIME_NAME} on ${plural(count, 'node')}`
    : plural(count, 'kubelet');
}

/** Without what else a request or a step holds. */
export function processOf({ node, uid, component, processStartMs }: NodeProcess): NodeProcess {
  return { node, uid, processStartMs, ...(component === 'runtime' && { component }) };
}
