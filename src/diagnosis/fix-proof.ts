import { formatDuration, MIB, plural } from '../units.ts';
import type { Catalogue } from './catalogue.ts';
import type { FixProof, Note } from './diagnosis.ts';
import { matchSignature } from './signatures.ts';
import type { Subject } from './subject.ts';
import { leakName } from './wording.ts';

/** Sixteen samples: a leak of this size shows three or fewer once in 10,000 profiles. */
const TELLING_BYTES = 8 * MIB;

/** Every fresh kubelet looks healthy; only enough pod syncs without the leak prove its absence. */
export function proveFix(
  subject: Subject,
  catalogue: Catalogue,
): { fix: FixProof; note: Note } | null {
  const syncs = subject.now.podSyncs;
  const known = catalogue.find(({ signature }) => signature?.bytesPerSync);
  const bytesPerSync = known?.signature?.bytesPerSync;
  const match = known?.signature && matchSignature(subject, known.signature);
  if (!match || match.verdict || !bytesPerSync || syncs === null) return null;

  const { id } = known;
  const syncsToGo = Math.ceil(TELLING_BYTES / bytesPerSync) - syncs;
  if (syncsToGo <= 0) {
    if (match.amount >= TELLING_BYTES / 4) return null;
    const text = `The known bug in which ${leakName(known)} is absent: verified over ${plural(syncs, 'sync')}.`;
    return { fix: { id, status: 'verified', syncs }, note: { code: 'fix-verified', text } };
  }
  const waitMs =
    subject.uptimeMs !== null && syncs > 0 ? (syncsToGo * subject.uptimeMs) / syncs : null;
  const wait = waitMs === null ? '' : `, about ${formatDuration(waitMs)} at this pace`;
  return {
    fix: {
      id,
      status: 'too-early',
      waitSeconds: waitMs === null ? null : Math.round(waitMs / 1000),
    },
    note: {
      code: 'fix-too-early',
      text: `Too early to rule out the known bug in which ${leakName(known)}: that takes another ${plural(syncsToGo, 'sync')}${wait}.`,
    },
  };
}
