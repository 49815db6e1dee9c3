/** The daemons of a node whose names are long enough for `top` to cut, as binaries are called. */
const BINARIES = [
  'kubelet',
  'containerd',
  'containerd-shim-runc-v2',
  'kube-proxy',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
];

/** The binary that a name such as `kubel+` stands for, if any. `containe+` fits a shim too. */
export function uncut(name: string): string | undefined {
  if (!name.endsWith('+') || name.length < 5) return undefined;
  const [first, ...others] = BINARIES.filter((binary) => binary.startsWith(name.slice(0, -1)));
  return others.length === 0 || first === 'containerd' ? first : undefined;
}
