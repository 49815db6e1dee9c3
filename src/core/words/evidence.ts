import type { Diagnosis } from '../node/diagnosis.ts';
import type {
  ContextEvidence,
  Evidence,
  MetricsEvidence,
  Note,
  ProfileEvidence,
} from '../node/evidence.ts';
import type { NodeMemoryState } from '../node/node-memory.ts';
import type { Observation } from '../node/reading.ts';
import { formatBytes, formatDuration, formatPercent, plural } from '../node/units.ts';
import { fileEvidenceText } from './files.ts';
import { growthNote } from './growth-evidence.ts';
import {
  amountText,
  bugName,
  capitalised,
  durationRange,
  levelText,
  podsText,
  roughly,
  siteName,
  userText,
} from './phrases.ts';
import { titleOf } from './summary.ts';

/** Whom a note is about. A `Diagnosis` will do. */
export type Topic = Pick<Diagnosis, 'component' | 'node' | 'version'>;

export function evidenceNote(evidence: Evidence, about: Topic): Note {
  if (evidence.kind === 'quoted') return { code: evidence.code, text: evidence.text };
  switch (evidence.kind) {
    case 'signature':
    case 'signature-objects':
    case 'other-origin':
    case 'site-growth':
    case 'site-size':
    case 'earlier-profile':
    case 'fix-verified':
    case 'fix-too-early': {
      const code = evidence.kind === 'signature-objects' ? 'signature' : evidence.kind;
      return { code, text: profileText(evidence, about) };
    }
    case 'trend':
    case 'repeated-trend':
    case 'retained':
    case 'proved-elsewhere':
    case 'grows-with-age':
    case 'excess':
      return growthNote(evidence, about.component.noun);
    case 'no-trend':
    case 'grew-with-pods':
    case 'rss-outside-go':
    case 'size':
    case 'in-step-with-syncs':
    case 'forecast':
      return { code: metricsCode(evidence), text: metricsText(evidence, about) };
    case 'table-signature':
    case 'table-leaf':
    case 'stuck':
    case 'dominant':
      return { code: evidence.kind, text: fileEvidenceText(evidence) };
    default:
      return { code: evidence.kind, text: contextText(evidence, about) };
  }
}

function profileText(evidence: ProfileEvidence, { component }: Topic): string {
  switch (evidence.kind) {
    case 'signature': {
      const { profile, pods, allowance } = evidence;
      return `${holds(evidence)} The allowance for ${podsText(pods)} is ${amountText(profile, allowance)}.`;
    }
    case 'signature-objects': {
      const { amount, total, count, object, site, pods } = evidence;
      const objects = count === null ? `${object}s` : `about ${plural(roughly(count), object)}`;
      return (
        `${formatBytes(amount)}, ${formatPercent(amount / total)} of the heap, is ${objects} made in ${siteName(site)}. ` +
        `A healthy ${component.noun} holds one per pod${pods === null ? '' : `, ${pods} here`}.`
      );
    }
    case 'other-origin':
      return `They are not made in ${siteName(evidence.site)}, so this is not the known bug \`${evidence.leakId}\`.`;
    case 'site-growth': {
      const { site, profile, amount, spanMs } = evidence;
      return `${siteName(site)} gained ${amountText(profile, amount)} in the ${formatDuration(spanMs)} between two profiles, more than new pods explain.`;
    }
    case 'site-size': {
      const { profile, limit } = evidence;
      if (!limit) return holds(evidence);
      return `${holds(evidence)} No one place should hold over ${amountText(profile, limit.amount)} with ${podsText(limit.pods)}.`;
    }
    case 'earlier-profile': {
      const { ageMs, culprit, bytes } = evidence;
      const size = bytes === null ? '' : `${formatBytes(bytes)} `;
      const what = culprit ? `showed it: ${size}in ${siteName(culprit.site)}` : 'gave this verdict';
      return `Profiles of this process, taken ${formatDuration(ageMs)} ago, ${what}.`;
    }
    case 'fix-verified':
      return `The known bug in which ${bugName(evidence.bug)} is absent: verified over ${plural(evidence.syncs, 'sync')}.`;
    case 'fix-too-early': {
      const { bug, syncsToGo, waitMs } = evidence;
      const wait = waitMs === null ? '' : `, about ${formatDuration(waitMs)} at this pace`;
      return `Too early to rule out the known bug in which ${bugName(bug)}: that takes another ${plural(syncsToGo, 'sync')}${wait}.`;
    }
  }
}

function holds({
  site,
  profile,
  amount,
  total,
}: Extract<ProfileEvidence, { total: number }>): string {
  const share = `${formatPercent(amount / total)} of ${profile === 'heap' ? 'the heap' : 'all'}`;
  return `${siteName(site)} holds ${amountText(profile, amount)}, ${share}.`;
}

function metricsCode(evidence: MetricsEvidence): string {
  if (evidence.kind !== 'size') return evidence.kind;
  return `${evidence.signal}-${evidence.limitFrom === 'peers' ? 'peers' : 'size'}`;
}

function metricsText(evidence: MetricsEvidence, { component: { noun }, version }: Topic): string {
  switch (evidence.kind) {
    case 'no-trend': {
      const { readings, spanMs, pods } = evidence;
      const load = pods ? ` beyond what ${pods.fewest} to ${pods.most} pods explain` : '';
      return `No sustained growth${load} in ${plural(readings, 'reading')} over ${formatDuration(spanMs)}.`;
    }
    case 'grew-with-pods': {
      const { rssBytes: rss, pods, spanMs } = evidence;
      return `RSS rose from ${formatBytes(rss.from)} to ${formatBytes(rss.to)} in ${formatDuration(spanMs)} because pods went from ${pods.from} to ${pods.to}, and each costs the ${noun} some memory.`;
    }
    case 'rss-outside-go':
      return `Go's heap and stacks did not grow with it (${formatBytes(evidence.goRiseBytes)}), so no profile will show this memory: it is in threads, C code or mapped files.`;
    case 'size': {
      const limit = levelText(evidence.signal, evidence.limit);
      const comparison =
        evidence.limitFrom === 'peers'
          ? `the cluster's other ${noun}s would have ${limit} at most`
          : `a ${noun} should stay under ${limit}`;
      return `${capitalised(titleOf(evidence))}; with ${podsText(evidence.pods)}, ${comparison}.`;
    }
    case 'in-step-with-syncs': {
      const { signal, bytesPerSync, syncs } = evidence;
      return (
        `${signal === 'heap' ? 'The heap' : 'RSS'} has grown by ${formatBytes(bytesPerSync)} per pod sync over ${plural(syncs, 'sync')}, ` +
        `as it does with this bug, and ${version} is affected.`
      );
    }
    case 'forecast':
      return `RSS grows by ${formatBytes(evidence.rssBytesPerDay)} a day${alsoGrowing(evidence)}. The node ${thresholdPhrase(evidence)}.`;
  }
}

function alsoGrowing({ othersBytesPerDay }: Evidence & { kind: 'forecast' }): string {
  return othersBytesPerDay > 0
    ? `, and what else grows here by ${formatBytes(othersBytesPerDay)}`
    : '';
}

function thresholdPhrase(forecast: Evidence & { kind: 'forecast' }): string {
  const { thresholdBytes, isThresholdAssumed, earliestMs, latestMs } = forecast;
  const available = `${formatBytes(thresholdBytes)} available`;
  const limit = isThresholdAssumed
    ? `the default eviction threshold (${available}; its own is not known)`
    : `its eviction threshold (${available})`;
  if (latestMs === 0) return `is already at ${limit}`;
  return earliestMs === null
    ? `will reach ${limit} within ${formatDuration(latestMs)}, and sooner the more its pods use`
    : `will reach ${limit} in ${durationRange(earliestMs, latestMs)}`;
}

function contextText(evidence: ContextEvidence, { component: { noun } }: Topic): string {
  switch (evidence.kind) {
    case 'measured':
      return `Measured: ${figuresOf(evidence.now, evidence.uptimeMs).join(', ')}.`;
    case 'held-streams': {
      const { kind, count } = evidence.streams;
      return `The ${noun} counts ${plural(count, `${kind} request`)} in flight (\`kubelet_http_inflight_requests\`).`;
    }
    case 'rss-multiple':
      return 'RSS is larger than the leak because Go reserves room in proportion to its live heap.';
    case 'shared-process':
      return `On ${evidence.distribution} the ${noun} shares its process with other components: the figures are the whole process's, and a plain ${noun}'s norms are not applied.`;
    case 'peers':
      return `Other ${noun}s with about as many pods use ${formatBytes(evidence.rssBytes)}.`;
    case 'node-memory':
      return nodeMemoryText(evidence.memory, noun);
    case 'last-leak':
      return `It was leaking when it last answered, ${formatDuration(evidence.ageMs)} ago: ${titleOf(evidence.symptom)}.`;
  }
}

function figuresOf(now: Observation, uptimeMs: number | null): string[] {
  const figure = (value: number | null, text: (value: number) => string): string[] =>
    value === null ? [] : [text(value)];
  return [
    ...figure(now.rssBytes, (bytes) => `RSS ${formatBytes(bytes)}`),
    ...figure(now.liveHeapBytes, (bytes) => `live heap ${formatBytes(bytes)}`),
    ...figure(now.goroutines, (count) => plural(count, 'goroutine')),
    ...figure(now.openFds, (count) => plural(count, 'file descriptor')),
    ...figure(now.pods, (count) => plural(count, 'pod')),
    ...figure(uptimeMs, (ms) => `up ${formatDuration(ms)}`),
  ];
}

function nodeMemoryText(memory: NodeMemoryState, noun: string): string {
  const { availableBytes, capacityBytes, pressure, topUsers } = memory;
  const capacity = capacityBytes === null ? '' : ` of ${formatBytes(capacityBytes)}`;
  const facts = [
    availableBytes !== null && `has ${formatBytes(availableBytes)}${capacity} available`,
    pressure !== null && `reports ${pressure ? '' : 'no '}memory pressure`,
  ].filter(Boolean);
  const users = ` Largest users besides the ${noun}: ${topUsers.map(userText).join(', ')}.`;
  return `The node ${facts.join(' and ')}.${topUsers.length === 0 ? '' : users}`;
}
