import { MIB, MINUTE_MS } from '../../node/units.ts';
import type { ComponentSpec } from './spec.ts';

/** The norms come from the recordings: a pod costs 0.2 MiB of heap, 6 goroutines and 0.6 MiB of RSS. */
export const KUBELET_SPEC: ComponentSpec = {
  id: 'kubelet',
  noun: 'kubelet',
  signals: {
    heap: {
      name: 'heap',
      perPod: MIB,
      base: 48 * MIB,
      least: 5 * MIB,
      harmless: 90 * MIB,
    },
    goroutines: {
      name: 'goroutines',
      perPod: 25,
      base: 500,
      least: 80,
      harmless: 700,
    },
    fds: {
      name: 'fds',
      perPod: 4,
      base: 300,
      least: 60,
      harmless: 400,
    },
    rss: {
      name: 'rss',
      perPod: 3 * MIB,
      base: 250 * MIB,
      least: 14 * MIB,
      harmless: 180 * MIB,
    },
  },
  profiles: {
    heap: { base: 32 * MIB, perPod: MIB, minGrowth: 8 * MIB },
    goroutine: { base: 300, perPod: 12, minGrowth: 100 },
  },
  load: {
    extraContainer: 0.5,
    // Older kubelets call it `managePodLoop`.
    podWorker: /\(\*podWorkers\)\.(podWorkerLoop|managePodLoop)$/,
    apartFromPods: {
      limit: 150,
      // Workers, probes, volumes and cgroups, and the watch of each pod's Secrets and ConfigMaps.
      except:
        /\(\*podWorkers\)|^k8s\.io\/(kubernetes\/pkg\/(kubelet\/(prober|util\/manager)|volume|client|watch|util\/wait)|client-go|apimachinery)[./]|^github\.com\/google\/cadvisor\/(manager|container)|http2\.?\(?\*?(clientStream|ClientConn|clientConn)|\(\*persistConn\)|^context\./,
    },
    // A mounted ConfigMap or Secret costs 5 goroutines and 90 KiB of RSS.
    watch: { worker: /\(\*objectCacheItem\)\.startReflector$/, pods: 0.25 },
  },
  code: {
    projectName: 'Kubernetes',
    project: /^k8s\.io\//,
    helpers:
      /^k8s\.io\/(api|utils|klog|component-base|apimachinery\/pkg\/(apis?|runtime|util\/(wait|runtime|sets)))[/.]/,
    own: /^(k8s\.io\/(kubernetes\/(pkg|cmd)\/kubelet|cri-client)|github\.com\/google\/cadvisor)[./]/,
    identifying:
      /(^|\/)(k8s\.io\/(kubernetes|cri-client)|github\.com\/(google\/cadvisor|GoogleCloudPlatform\/kubernetes))\//,
  },
  warmUpMs: 4 * MINUTE_MS,
  leanHeap: { base: 9 * MIB, perPod: 0.2 * MIB },
  sharedProcessOn: { k3s: 'k3s', microk8s: 'MicroK8s' },
  systemContainer: 'kubelet',
  versionOn: (node) => node.kubeletVersion,
  servesNode: true,
  // A smaller kubelet is not why its node is near evictions, whatever a weak trend says.
  urgentSuspectBytes: 512 * MIB,
  remedy: 'restart',
};
