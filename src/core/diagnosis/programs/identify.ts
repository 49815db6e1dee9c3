import { groupBy } from '../../node/group-by.ts';
import type { Platform } from '../../node/platform.ts';
import { isThirdParty, plainName } from '../../profile/function-names.ts';

/** Stands for the name of a program that is plainly not a kubelet, and does not say what it is. */
export const UNNAMED_PROGRAM = 'unknown';

interface Program {
  readonly name: string;
  /** Its binary, unit, Prometheus job or pod, as a word in a longer name, if that is not just its name. */
  readonly called?: string;
  /** Packages and series that no other program has. */
  readonly code?: RegExp;
  readonly series?: RegExp;
}

/** The kubelet comes first: a process that runs several of these, as k3s does, is judged as one. */
const PROGRAMS: readonly Program[] = [
  {
    name: 'kubelet',
    called: 'kubelets?',
    code: /^k8s\.io\/kubernetes\/(cmd\/kubelet[./]|pkg\/kubelet\.)/,
    series: /^kubelet_(running_|pleg_|node_name|runtime_operations|pod_worker_)/,
  },
  {
    name: 'containerd-shim',
    code: /^github\.com\/containerd\/containerd\/(v2\/)?(cmd\/containerd-shim|runtime\/v2\/runc\/task)/,
  },
  {
    name: 'dockerd',
    called: 'dockerd?',
    code: /^github\.com\/(docker\/docker|moby\/moby(\/v2)?)\/(cmd|daemon)[./]/,
    series: /^engine_daemon_/,
  },
  {
    name: 'containerd',
    code: /^github\.com\/containerd\/(cri\/|containerd\/(v2\/)?(cmd|services|plugins|metadata|core\/(metadata|runtime)|runtime|(pkg|internal)\/cri)[./])/,
    series: /^containerd_/,
  },
  {
    name: 'cri-o',
    called: 'cri-?o',
    code: /^github\.com\/cri-o\/cri-o\//,
    series: /^(container_runtime_)?crio_/,
  },
  {
    name: 'kube-apiserver',
    called: '(kube-)?apiserver',
    code: /^k8s\.io\/(kubernetes\/(cmd\/kube-apiserver|pkg\/(controlplane|registry))|apiserver\/pkg\/(storage\/(cacher|etcd3?)|registry))[./]/,
    series: /^(apiserver_request_total|apiserver_storage_objects|etcd_request_duration_)/,
  },
  {
    name: 'kube-controller-manager',
    code: /^k8s\.io\/kubernetes\/(cmd\/kube-controller-manager|pkg\/controller\/(garbagecollector|nodelifecycle|deployment|replicaset))[./]/,
    series: /^(node_collector|cronjob_controller|running_managed_controllers)/,
  },
  {
    name: 'kube-scheduler',
    code: /^k8s\.io\/kubernetes\/(cmd\/kube-scheduler[./]|pkg\/scheduler(\.|\/(internal|backend)\/(queue|cache)))/,
    series: /^scheduler_/,
  },
  {
    name: 'kube-proxy',
    called: 'kube-?proxy',
    code: /^k8s\.io\/kubernetes\/(cmd\/kube-proxy|pkg\/proxy)[./]/,
    series: /^kubeproxy_/,
  },
  {
    name: 'etcd',
    code: /^(go\.etcd\.io|github\.com\/coreos)\/etcd\/(server|etcdserver|mvcc)[./]/,
    series: /^etcd_server_/,
  },
  {
    name: 'coredns',
    code: /^github\.com\/coredns\/coredns\//,
    series: /^coredns_/,
  },
  { name: 'cilium', code: /^github\.com\/cilium\/cilium\//, series: /^cilium_/ },
  {
    name: 'calico',
    called: 'calico|felix',
    code: /^github\.com\/projectcalico\//,
    series: /^felix_/,
  },
  {
    name: 'node-exporter',
    called: 'node[_-]exporter',
    code: /^github\.com\/prometheus\/node_exporter\//,
    series: /^node_(exporter|cpu|memory|filesystem)_/,
  },
  {
    name: 'cadvisor',
    code: /^github\.com\/google\/cadvisor\/cmd\//,
    series: /^cadvisor_version_info/,
  },
];

const NAME_PATTERNS = PROGRAMS.map(({ name, called = name }) => ({
  name,
  pattern: new RegExp(`(?<![a-z\\d])(?:${called})(?![a-z\\d])`, 'i'),
}));

/** The known program that a binary, a job or a column is named after, and the text without it. */
export function programNamedIn(text: string): { program: string; rest: string } | null {
  const found = NAME_PATTERNS.find(({ pattern }) => pattern.test(text));
  return found ? { program: found.name, rest: text.replace(found.pattern, ' ') } : null;
}

/** Only a whole name counts here: `kubelet-check` and `containerd-stress` are other programs. */
export function programOfBinary(binary: string): string {
  const name = binary.replace(/\.(exe|service)$| \(deleted\)$/, '');
  const found = programNamedIn(name);
  return found && /^\s*(-(runc|agent|node)\b.*)?$/.test(found.rest) ? found.program : name;
}

/** The program that a name such as `kubel+` was cut from, if only one fits. `containe+` fits a shim too. */
export function programCutTo(text: string): string | undefined {
  if (!text.endsWith('+') || text.length < 5) return undefined;
  const names = PROGRAMS.map(({ name }) => name).filter((name) =>
    name.startsWith(text.slice(0, -1)),
  );
  if (names.includes('containerd')) return 'containerd';
  return names.length === 1 ? names[0] : undefined;
}

/** Binaries that are any of several programs, and wrappers under whose name a log is kept. */
const SAYS_NOTHING =
  /^(hyperkube|kubenswrapper|kubelet-wrapper|(microk8s\.daemon-)?kubelite|k3s|rke2|k0s|exe|main|(ba)?sh)$/;
/** A kubelet has these, and some other programs borrow a few of them. */
const KUBELET_LIKE =
  /^(k8s\.io\/(kubernetes\/pkg\/(kubelet|volume)|cri-client)|github\.com\/google\/cadvisor)[./]/;

/** Whose these functions are, by the binary's name and then by their packages; null if they do not tell. */
export function programOfCode(names: readonly string[], binary: string | null): string | null {
  const stated = binary === null || SAYS_NOTHING.test(binary) ? null : programOfBinary(binary);
  if (PROGRAMS.some(({ name }) => name === stated)) return stated;
  const plain = names.map(plainName);
  const has = (pattern?: RegExp): boolean => plain.some((name) => pattern?.test(name));
  const known = PROGRAMS.find(({ code }) => has(code))?.name;
  if (known === 'kubelet') return known;
  if (stated !== null)
    return programNamedIn(stated)?.program === 'kubelet' && has(KUBELET_LIKE) ? 'kubelet' : stated;
  if (known) return known;
  if (has(KUBELET_LIKE)) return 'kubelet';
  return isForeign(names) ? UNNAMED_PROGRAM : null;
}

/** The distributions that run the kubelet in one process with the control plane. */
export function platformOfCode(
  names: readonly string[],
  binary: string | null,
): Platform | undefined {
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  if (binary === 'k3s' || has(/^github\.com\/(k3s-io|rancher)\/k3s\//)) return 'k3s';
  return binary?.endsWith('kubelite') || has(/\/cmd\/kubelite\//) ? 'microk8s' : undefined;
}

const KUBELET_LIBRARIES =
  /^((sigs\.)?k8s\.io|(google\.)?golang\.org|go\.(opentelemetry\.io|uber\.org)|gopkg\.in|github\.com\/(google|golang|gogo|prometheus|beorn7|godbus|coreos|docker|moby|fsouza|fsnotify|containerd|opencontainers|container-storage-interface|json-iterator|modern-go|ugorji|emicklei|gorilla|go-logr))\//;

/** Whether it has more in `main` than a kubelet has, or mostly modules that no kubelet has. */
function isForeign(names: readonly string[]): boolean {
  if (names.some((name) => name.startsWith('k8s.io/kubernetes/'))) return false;
  const modules = names.map(plainName).filter(isThirdParty);
  const strange = modules.filter((name) => !KUBELET_LIBRARIES.test(name));
  return strange.length > modules.length / 2 || names.some((name) => /^main\.(?!main$)/.test(name));
}

/** Families that Go's and Kubernetes's libraries give to any program, and a kubelet's lesser ones. */
const ANY_PROGRAM =
  /^(go|process|kubernetes|rest|workqueue|apiserver|aggregator|authentication|authenticated|authorization|registered|hidden|disabled|cardinality|storage|volume|csi|dra|force|reconstruct|prober|http|reflector|container|machine|up|scrape)(_|$)/;

/** Whose page of metrics has series of these names; null if any Go program's could. */
export function programOfSeries(names: readonly string[]): string | null {
  const known = PROGRAMS.find(({ series }) => names.some((name) => series?.test(name)));
  const own = names.filter((name) => !ANY_PROGRAM.test(name));
  // A kubelet's cAdvisor series are often saved along with its own.
  if (known && known.name !== 'cadvisor') return known.name;
  if (own.some((name) => name.startsWith('kubelet_'))) return 'kubelet';
  const built = own.find((name) => name.endsWith('_build_info'));
  if (built) return built.slice(0, -'_build_info'.length).replaceAll('_', '-');
  const families = groupBy(own, (name) => name.split('_', 1)[0] ?? '');
  const [family] = [...families].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return family === 'promhttp' || family === 'grpc' ? UNNAMED_PROGRAM : (family ?? null);
}
