import type { Digest } from '../../../features/digests/rules/digest.ts';
import { PROFILE_NAMES } from '../../../core/node/profile.ts';
import type { Details } from '../../../features/check/check-service.ts';
import { toCsv } from '../../../features/nodes/views/csv.ts';

export interface Upload {
  readonly name: string;
  readonly title: string;
  /** Null unless it is an image. */
  readonly altText: string | null;
  readonly bytes: Uint8Array;
}

export function profileUploads(profiles: Details['profiles']): Upload[] {
  if (!profiles) return [];
  const when = profiles.atMs === null ? 'now' : new Date(profiles.atMs).toISOString();
  return PROFILE_NAMES.flatMap((kind) => {
    const bytes = profiles[kind];
    const title = `The ${kind} profile as of ${when}, for go tool pprof`;
    return bytes ? [{ name: `${kind}.pb.gz`, title, altText: null, bytes }] : [];
  });
}

/** Null if there is no node to list. */
export function tableUpload({ views }: Digest): Upload | null {
  if (views.every(({ statuses }) => statuses.length === 0)) return null;
  const bytes = Buffer.from(toCsv(views));
  return { name: 'kubelets.csv', title: 'Every kubelet, worst first', altText: null, bytes };
}
