/** Major, minor, patch, stage (alpha, beta, rc, release) and the stage's number. */
type Version = readonly number[];

const STAGES = ['alpha', 'beta', 'rc'];

/**
 * Only Kubernetes's own three stages are pre-releases. Semver would also sort a vendor's
 * `v1.36.3-eks-1` or `-gke.2` before v1.36.3, and so call a fixed kubelet affected.
 */
export function parseVersion(text: string): Version | null {
  const match = /^v?(\d+)\.(\d+)\.(\d+)(?:-(alpha|beta|rc)\.?(\d+))?(?:$|[-+.~])/.exec(text.trim());
  if (!match) return null;
  const [, major, minor, patch, stage, number = 0] = match;
  return [major, minor, patch, stage ? STAGES.indexOf(stage) : STAGES.length, number].map(Number);
}

/** Negative when `a` is older, and NaN when either is no version, so that every test fails. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [parseVersion(a), parseVersion(b)];
  if (!left || !right) return Number.NaN;
  return left.map((part, at) => part - (right[at] ?? 0)).find((step) => step !== 0) ?? 0;
}
