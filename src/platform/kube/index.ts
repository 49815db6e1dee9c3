// What app.ts wires. It is loaded only where a cluster is needed: the client library takes a second.
export { checkCluster } from '../../features/doctor/check-cluster.ts';
export { openKubeCluster } from './connect.ts';
export { KubeRestartCluster } from '../../features/restarts/kube/restart-cluster.ts';
export { witnessLeases } from '../../features/restarts/kube/witness-leases.ts';
