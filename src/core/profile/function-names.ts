/** A function's name as today's builds spell it. Older ones have the path of their copy of a library. */
export function plainName(name: string): string {
  return name
    .replace(/^(\S+\/)?(vendor|Godeps\/_workspace\/src|staging\/src)\/| \(inline\)$/g, '')
    .replace(/^github\.com\/GoogleCloudPlatform\/kubernetes\//, 'k8s.io/kubernetes/');
}

/** Whether it is outside Go's standard library, whose paths begin with no domain. */
export function isThirdParty(name: string): boolean {
  return /^[^/.]+\.[^/]+\//.test(name);
}
