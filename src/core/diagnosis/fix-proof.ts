import type { FixProof } from '../node/diagnosis.ts';
import type { Evidence } from '../node/evidence.ts';
import { SECOND_MS } from '../node/units.ts';
import { affectedRange, bugOf, type Catalogue, type KnownLeak } from './catalogue.ts';
import { matchSignature } from './signatures.ts';
import type { Subject } from './subject.ts';
import { SIGNATURE } from './thresholds.ts';

interface Proof {
  readonly fix: FixProof | null;
  readonly evidence: readonly Evidence[];
}

const NO_PROOF: Proof = { fix: null, evidence: [] };

/** Every fresh process looks healthy. Only enough pod syncs without the leak prove its absence. */
export function proveFix(subject: Subject, catalogue: Catalogue): Proof {
  const syncs = syncsCovered(subject);
  const known = catalogue.find(({ signature }) => signature?.bytesPerSync);
  const bytesPerSync = known?.signature?.bytesPerSync;
  const match = known?.signature && matchSignature(subject, known.signature);
  if (!match || match.verdict || !bytesPerSync || syncs === null) return NO_PROOF;

  const bug = bugOf(known);
  const syncsToGo = Math.ceil(SIGNATURE.fixProofBytes / bytesPerSync) - syncs;
  if (syncsToGo <= 0) {
    // Too little for a leak, but too much to be sure that it is noise.
    if (match.amount >= SIGNATURE.fixProofBytes / 4) return NO_PROOF;
    return {
      fix: { id: bug.id, status: 'verified', syncs },
      evidence: [{ kind: 'fix-verified', bug, syncs }],
    };
  }
  return tooEarly(subject, known, syncs, syncsToGo);
}

function tooEarly(subject: Subject, known: KnownLeak, syncs: number, syncsToGo: number): Proof {
  const bug = bugOf(known);
  const waitMs =
    subject.uptimeMs !== null && syncs > 0 ? (syncsToGo * subject.uptimeMs) / syncs : null;
  const waitSeconds = waitMs === null ? null : Math.round(waitMs / SECOND_MS);
  // Nobody needs to wait for proof that a version lacks a bug which it is not known to have.
  const { version } = subject.snapshot;
  const isInDoubt = version === null || affectedRange(known, version) !== null;
  return {
    fix: { id: bug.id, status: 'too-early', waitSeconds },
    evidence: isInDoubt ? [{ kind: 'fix-too-early', bug, syncsToGo, waitMs }] : [],
  };
}

/** A part of a profile covers none, since the leak could be in the rest. */
function syncsCovered({ snapshot, now }: Subject): number | null {
  return snapshot.heap?.part ? null : now.podSyncs;
}
