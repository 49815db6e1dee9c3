const KIND_BY_RESOURCE = new Map([
  ['nodes', 'Node'],
  ['pods', 'Pod'],
  ['leases', 'Lease'],
  ['persistentvolumes', 'PersistentVolume'],
  ['persistentvolumeclaims', 'PersistentVolumeClaim'],
]);

const RESOURCE_PATH = /^\/(?:api|apis\/[^/]+)\/v1\/(?:namespaces\/[^/]+\/)?([^/]+)(\/[^/]+)?$/;

interface Answer {
  readonly kind?: unknown;
  readonly metadata?: { readonly name?: unknown };
  readonly items?: unknown;
}

/**
 * The kind of object that a GET of this path should have given, if the answer is something else.
 * A gateway can answer 200 with any JSON, which must not pass for a cluster without nodes or pods.
 */
export function missedKind(path: string, json: unknown): string | null {
  const [, resource = '', name] = RESOURCE_PATH.exec(path) ?? [];
  const kind = KIND_BY_RESOURCE.get(resource);
  if (!kind) return null;
  const answer = json as Answer;
  if (name) return answer.kind === kind && isNamed(answer) ? null : kind;
  // Go can write an empty list as null.
  const items = answer.items === null ? [] : answer.items;
  if (!Array.isArray(items) || !items.every(isNamed)) return `${kind}List`;
  // Named objects show what a list is, but an empty one has only its own word for it.
  const isList = answer.kind === undefined ? items.length > 0 : answer.kind === `${kind}List`;
  return isList ? null : `${kind}List`;
}

function isNamed(object: Answer | null): boolean {
  return typeof object?.metadata?.name === 'string';
}
