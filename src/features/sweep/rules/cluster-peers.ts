import { type Catalogue, entriesFor } from '../../../core/diagnosis/catalogue.ts';
import { findSharedLeaks } from '../../../core/diagnosis/cohort/find-shared-leaks.ts';
import { type Member, poolOf } from '../../../core/diagnosis/cohort/member.ts';
import { matchSharedLeak } from '../../../core/diagnosis/cohort/shared-finding.ts';
import type { SharedLeak } from '../../../core/diagnosis/cohort/shared-leak.ts';
import type { ComponentSpec } from '../../../core/diagnosis/components/spec.ts';
import { type Peers, summarisePeers } from '../../../core/diagnosis/peers.ts';
import type { Leak } from '../../../core/node/diagnosis.ts';
import type { NodeInfo } from '../../../core/node/node.ts';
import type { Reading } from '../../../core/node/reading.ts';

export interface NamedMember extends Member {
  readonly name: string;
}

export function memberOf(
  spec: ComponentSpec,
  node: NodeInfo,
  reading: Reading,
  leak: Leak | null,
): NamedMember {
  return {
    name: node.name,
    version: spec.versionOn?.(node) ?? null,
    pool: poolOf(node),
    reading,
    leak,
  };
}

/** What one reading of every node says about any of them. */
export function peersAmong(
  spec: ComponentSpec,
  catalogue: Catalogue,
  members: readonly NamedMember[],
): Peers {
  // Leaking nodes would make the next leak look normal.
  const sound = members.filter(({ leak }) => !leak);
  const leaks = findSharedLeaks(spec, entriesFor(catalogue, spec), members);
  return { ...summarisePeers(spec, sound), ...(leaks.length > 0 && { leaks }) };
}

/** The nodes that fit a leak, or a cause of it, that was not known `before`. */
export function newlyImplicated(
  spec: ComponentSpec,
  members: readonly NamedMember[],
  before: Peers | null,
  { leaks = [] }: Peers,
): Set<string> {
  const known = new Set(before?.leaks?.map(identityOf));
  const news = new Set(leaks.filter((leak) => !known.has(identityOf(leak))));
  const implicated = members.filter((member) => {
    const match = news.size > 0 && matchSharedLeak(spec, leaks, member);
    return match && news.has(match.leak);
  });
  return new Set(implicated.map(({ name }) => name));
}

function identityOf({ version, pool, proof }: SharedLeak): string {
  return JSON.stringify([version, pool, proof?.culprit.site]);
}
