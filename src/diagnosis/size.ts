import { DAY_MS, formatPercent } from '../units.ts';
import type { Note } from './diagnosis.ts';
import type { Finding } from './finding.ts';
import { type Neighbours, peerLevel } from './peers.ts';
import { ceilingOf, FULL_NODE_PODS, HEAP, RSS, type Signal, SIGNALS } from './signals.ts';
import { mostTelling, PROFILE_NAMES, type ProfileName, PROFILES } from './sites.ts';
import type { Subject } from './subject.ts';
import { floorRise, LONG_SPAN_MS, spanMsOf } from './trend.ts';
import { amountText, capitalised, podsText, siteName } from './wording.ts';

/**
 * Where the kubelet is too large for its pods, or beside its peers. Size alone proves no leak, and
 * is forgiven once it has been seen to hold still.
 */
export function sizeFindings(subject: Subject, neighbours: Neighbours | null): Finding[] {
  if (subject.sharedWith !== null) return [];
  return [
    ...PROFILE_NAMES.map((profile) => largeSite(subject, profile)),
    ...SIGNALS.map((signal) => largeSignal(subject, signal, neighbours)),
  ].filter((finding) => finding !== null);
}

function largeSite(subject: Subject, profile: ProfileName): Finding | null {
  const holdings = subject[profile];
  const { base, perPod, signal } = PROFILES[profile];
  const ceiling = base + perPod * (subject.load ?? FULL_NODE_PODS);
  const site = mostTelling(holdings?.sites.filter(({ amount }) => amount > ceiling) ?? []);
  if (!holdings || !site || hasHeldStill(subject, signal)) return null;
  const held = `${siteName(site.name)} holds ${amountText(profile, site.amount)}`;
  const text =
    `${held}, ${formatPercent(site.amount / holdings.total)} of ${profile === 'heap' ? 'the heap' : 'all'}. ` +
    `No one place should hold over ${amountText(profile, ceiling)} with ${podsText(subject.now.pods)}.`;
  return { ...suspicion(held, { code: 'site-size', text }), culprit: { site: site.name, profile } };
}

function largeSignal(
  subject: Subject,
  signal: Signal,
  neighbours: Neighbours | null,
): Finding | null {
  const value = signal.read(subject.now);
  if (value === null) return null;
  const ceiling = ceilingOf(signal, subject.load);
  const peers = neighbours && peerLevel(neighbours, signal);
  const standsOut =
    peers !== null && value > Math.max(2 * peers, peers + 2 * signal.shortBar.amount);
  if ((!standsOut && value <= ceiling) || hasHeldStill(subject, signal)) return null;

  const title = `${signal.label} is ${signal.format(value)}`;
  const pods = podsText(subject.now.pods);
  const [code, comparison] = standsOut
    ? ['peers', `the cluster's other kubelets would have ${signal.format(peers)} at most`]
    : ['size', `a kubelet should stay under ${signal.format(ceiling)}`];
  const text = `${capitalised(title)}; with ${pods}, ${comparison}.`;
  return {
    ...suspicion(title, { code: `${signal.name}-${code}`, text }),
    mayBeHeap: signal === HEAP || signal === RSS,
  };
}

function suspicion(title: string, note: Note): Finding {
  const summary = `Possibly a leak: ${title}, far more than its pods explain.`;
  return { verdict: 'suspect', title, summary, evidence: [note] };
}

/** Watched for so much of its life that growth at its average pace would have shown. */
function hasHeldStill({ run, now, uptimeMs }: Subject, signal: Signal): boolean {
  const ageMs = uptimeMs ?? 10 * DAY_MS;
  const recent = run.filter(({ atMs }) => now.atMs - atMs <= Math.max(ageMs / 2, 2 * LONG_SPAN_MS));
  const spanMs = spanMsOf(recent);
  if (spanMs < Math.max(LONG_SPAN_MS, ageMs / 4)) return false;
  const value = signal.read(now) ?? 0;
  const usual = Math.max(
    ...recent.slice(0, recent.length / 2).map((earlier) => signal.read(earlier) ?? 0),
  );
  return (
    value < 1.3 * usual &&
    (floorRise(recent, signal.read) ?? Infinity) < (value * spanMs) / ageMs / 5
  );
}
