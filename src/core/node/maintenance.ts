import type { V1Node } from '@kubernetes/client-node';

const OPENSHIFT = 'machineconfiguration.openshift.io';

/** Kubernetes has these from 1.37 on. */
const CONDITIONS = new Set([
  'DrainInProgress',
  'Drained',
  'MaintenancePlanned',
  'MaintenanceInProgress',
  'GracefulNodeShutdownInProgress',
]);

/** The mark that another maintainer has left on a Node, as a phrase. Null without one. */
export function maintenanceOf({ metadata, status }: V1Node): string | null {
  const annotations = metadata?.annotations ?? {};
  if ('weave.works/kured-reboot-in-progress' in annotations) return 'kured is rebooting it';
  const [state = 'Done', current, desired] = ['state', 'currentConfig', 'desiredConfig'].map(
    (key) => annotations[`${OPENSHIFT}/${key}`],
  );
  if (state !== 'Done' || current !== desired) return 'OpenShift is updating it';
  const condition = status?.conditions?.find((c) => CONDITIONS.has(c.type) && c.status === 'True');
  return condition ? `it has the condition ${condition.type}` : null;
}
