/** Where distributions and the usual CNI and CSI charts put the pods that serve the node itself. */
const SYSTEM_NAMESPACE =
  /^(kube-(system|flannel|ovn|router)|calico-system|cilium|(longhorn|metallb)-system|(openshift|gke-managed)-.*)\//;

/** These grow with the cluster and its data, so the growth of one proves nothing. */
const CONTROL_PLANE = /\/(kube-(apiserver|controller-manager|scheduler)|etcd|cloud-controller)\b/;

/** Kubernetes makes hashes of consonants and digits, so that they spell no word. */
const DEPLOYMENT_SUFFIX = /-[b-df-hj-np-tv-z2-9]{7,10}-[a-z\d]{5}$/;
const STATEFUL_SET_SUFFIX = /-\d{1,3}$/;
const DAEMON_SET_SUFFIX = /-[a-z\d]{5}$/;

/** `pod` is `namespace/name`, which is all that the kubelet's summary says of one. */
export function isSystemPod(pod: string): boolean {
  return SYSTEM_NAMESPACE.test(pod);
}

/** The DaemonSet of a pod that is one node's agent, as `namespace/name`. Null for any other pod. */
export function familyOf(pod: string, nodeName: string | null): string | null {
  if (!isSystemPod(pod) || CONTROL_PLANE.test(pod)) return null;
  // A static pod, such as GKE's kube-proxy, is named after its node.
  if (nodeName && pod.endsWith(`-${nodeName}`)) return pod.slice(0, -nodeName.length - 1);
  if (DEPLOYMENT_SUFFIX.test(pod) || STATEFUL_SET_SUFFIX.test(pod)) return null;
  return pod.endsWith('/kube-proxy') ? pod : pod.replace(DAEMON_SET_SUFFIX, '');
}
