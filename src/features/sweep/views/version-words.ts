import { plural, truncate } from '../../../core/node/units.ts';
import { tally } from '../../../core/words/tally.ts';
import type { FixCounts, VersionUse } from '../rules/versions.ts';

/** "kubelet v1.36.1 on 3 nodes". */
export function versionTitle({ name, version, nodes }: VersionUse): string {
  return `${name} ${truncate(version ?? 'of an unknown version', 32)} on ${plural(nodes.length, 'node')}`;
}

export function proofText({ leaking, verified, tooEarly, cannotTell }: FixCounts): string {
  return tally({
    leaking,
    'verified fixed': verified,
    'too early to tell': tooEarly,
    'impossible to tell': cannotTell,
  });
}
