// What app.ts wires. It is loaded only where a cluster is needed: the client library takes a second.
export { checkCluster } from './check-cluster.ts';
export { openKubeCluster } from './connect.ts';
export { KubeRestartCluster } from './restart-cluster.ts';
export { witnessLeases } from './witness-leases.ts';
