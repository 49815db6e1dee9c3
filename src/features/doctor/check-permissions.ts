import { type CheckResult, fail, ok, warn } from '../../platform/system/check-result.ts';
import { groupBy } from '../../core/node/group-by.ts';
import type { ClusterConfig } from '../../platform/config/types.ts';
import { isAllowed, type Permission, PROXY } from '../../platform/kube/access-review.ts';
import type { Api } from '../../platform/kube/api.ts';

interface Right extends Permission {
  /** The chart's value that grants it. */
  readonly grantedBy: string;
  /** What lacking it costs, if the bot can do without. */
  readonly without?: string;
}

/** No setting needs these. The bot uses them where it has them. */
export const POD_LOOKUP: readonly Right[] = ['pods', 'events'].map((resource) => ({
  verb: 'list',
  resource,
  grantedBy: 'podLookup=true',
}));

/** Restarts by a click work without these. */
function safeguardsFor({
  RESTART_NAMESPACE: namespace,
}: ClusterConfig): Omit<Right, 'grantedBy'>[] {
  const leases = { resource: 'leases', group: 'coordination.k8s.io' };
  const noWitness =
    'Standing approvals are refused, and a store that is emptied while the bot is down forgets a pause.';
  const noLocks =
    'The locks of kured and medik8s are not read, so every restart has a warning, and takes a click.';
  const noScale = 'A lost pod that its owner cannot make again is taken for a scale-down.';
  return [
    ...['get', 'create', 'update'].map((verb) => ({
      ...leases,
      verb,
      namespace,
      without: noWitness,
    })),
    { ...leases, verb: 'get', without: noLocks },
    { verb: 'get', resource: 'daemonsets', group: 'apps', name: 'kured', without: noLocks },
    ...['replicasets/scale', 'statefulsets/scale'].map((resource) => ({
      verb: 'get',
      resource,
      group: 'apps',
      without: noScale,
    })),
  ];
}

/** Every right that these settings need. A test holds the chart's RBAC to exactly this list. */
export function permissionsFor(config: ClusterConfig): Right[] {
  const always = ['get', 'list'].map((verb) => ({ verb, resource: 'nodes' }));
  const ownPods = ['create', 'get', 'list', 'delete'].map((verb) => ({
    verb,
    resource: 'pods',
    namespace: config.RESTART_NAMESPACE,
  }));
  const forInspection = config.INSPECT_NODES
    ? ownPods.map((permission) => ({ ...permission, grantedBy: 'inspection.enabled=true' }))
    : [];
  const forRestarts = [
    { verb: 'list', resource: 'pods' },
    { verb: 'get', resource: 'persistentvolumeclaims' },
    { verb: 'get', resource: 'persistentvolumes' },
    { verb: 'get', resource: 'leases', group: 'coordination.k8s.io', namespace: 'kube-node-lease' },
    { verb: 'create', resource: 'events', namespace: 'default' },
    ...ownPods,
    ...safeguardsFor(config),
  ].map((permission) => ({ ...permission, grantedBy: 'restarts.enabled=true' }));
  return [
    ...always.map((permission) => ({ ...permission, grantedBy: 'serveOwnCluster=true' })),
    ...(config.KUBELET_ACCESS === 'proxy' ? [{ ...PROXY, grantedBy: 'kubeletAccess=proxy' }] : []),
    ...(config.RESTART_APPROVERS.length > 0 ? forRestarts : forInspection),
  ];
}

export async function checkPermissions(api: Api, config: ClusterConfig): Promise<CheckResult[]> {
  const needed = permissionsFor(config);
  const granted = await Promise.all(needed.map((permission) => isAllowed(api, permission)));
  const lacking = needed.filter((_, index) => !granted[index]);
  const groups = groupBy(lacking, ({ grantedBy, without }) => `${grantedBy} ${without}`);
  const results = [...groups.values()].map((rights) => {
    const [{ grantedBy, without }] = rights;
    const lack = `The bot may not ${rights.map(describe).join(', ')}.`;
    const fix = `Grant that in this cluster, as the chart does with \`${grantedBy}\` (and \`accessOnly=true\` if the bot runs elsewhere).`;
    return without ? warn(`${lack} ${without}`, fix) : fail(lack, fix);
  });
  if (lacking.length === 0) results.push(ok(`The bot has all ${needed.length} rights it needs.`));
  const mayLookUp = await Promise.all(POD_LOOKUP.map((permission) => isAllowed(api, permission)));
  results.push(
    ok(
      mayLookUp.every(Boolean)
        ? 'It can find a node by a pod, even one that has gone.'
        : `It cannot find a node by a pod${mayLookUp[0] ? ' that has gone' : ''}. The chart's \`podLookup=true\` would add that.`,
    ),
  );
  return results;
}

function describe({ verb, resource, name, namespace }: Permission): string {
  return `${verb} ${resource}${name ? `/${name}` : ''}${namespace ? ` in ${namespace}` : ''}`;
}
