import { PROFILE_NAMES } from '../../../core/node/profile.ts';
import type { Upload } from '../../../platform/slack/views/blocks.ts';
import type { Details } from '../check-service.ts';

export function profileUploads(profiles: Details['profiles']): Upload[] {
  if (!profiles) return [];
  const when = profiles.atMs === null ? 'now' : new Date(profiles.atMs).toISOString();
  return PROFILE_NAMES.flatMap((kind) => {
    const bytes = profiles[kind];
    const title = `The ${kind} profile as of ${when}, for go tool pprof`;
    return bytes ? [{ name: `${kind}.pb.gz`, title, altText: null, bytes }] : [];
  });
}
