/** Where distributions and the usual CNI and CSI charts put the pods that serve the node itself. */
const SYSTEM_NAMESPACE =
  /^(kube-(system|flannel|ovn|router)|calico-system|cilium|(longhorn|metallb)-system|(openshift|gke-managed)-.*)\//;

/** A CSI driver's agent often runs in its vendor's namespace, as `rook-ceph/csi-rbdplugin` does. */
const CSI_AGENT = /\/(.*-)?csi-(.*-)?(node|\w*plugin)\b/;

/** These grow with the cluster and its data, so the growth of one proves nothing. */
const CONTROL_PLANE = /\/(kube-(apiserver|controller-manager|scheduler)|etcd|cloud-controller)\b/;

/** Kubernetes makes hashes of consonants and digits, so that they spell no word. */
const DEPLOYMENT_SUFFIX = /-[b-df-hj-np-tv-z2-9]{7,10}-[a-z\d]{5}$/;
const CRON_JOB_SUFFIX = /-\d{8}-[a-z\d]{5}$/;
const DAEMON_SET_SUFFIX = /-[a-z\d]{5}$/;

/** `pod` is `namespace/name`, which is all that the kubelet's summary says of one. */
export function isSystemPod(pod: string): boolean {
  return SYSTEM_NAMESPACE.test(pod) || CSI_AGENT.test(pod);
}

/** A static pod, such as GKE's kube-proxy, is named after its node. */
export function isStaticPod(pod: string, nodeName: string | null): boolean {
  return !!nodeName && pod.endsWith(`-${nodeName}`);
}

/** The DaemonSet that a pod's name would fit, as `namespace/name`. A Job's pod fits one too. */
export function familyOf(pod: string, nodeName: string | null): string | null {
  if (CONTROL_PLANE.test(pod)) return null;
  if (isStaticPod(pod, nodeName)) return pod.slice(0, pod.lastIndexOf(`-${nodeName}`));
  if (pod.endsWith('/kube-proxy')) return pod;
  if (DEPLOYMENT_SUFFIX.test(pod) || CRON_JOB_SUFFIX.test(pod)) return null;
  // Any other name may be an operator's pod, such as Longhorn's instance manager, which is not safe to delete.
  return DAEMON_SET_SUFFIX.test(pod) ? pod.replace(DAEMON_SET_SUFFIX, '') : null;
}

/** A pod's name without what tells it from the other pods of its workload. */
export function stemOf(pod: string): string {
  return pod.replace(DEPLOYMENT_SUFFIX.test(pod) ? DEPLOYMENT_SUFFIX : /-(\d+|[a-z\d]{5})$/, '');
}
