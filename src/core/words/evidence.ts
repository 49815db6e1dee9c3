import type { Evidence, Note, Share } from '../node/evidence.ts';
import type { NodeMemoryState } from '../node/node-memory.ts';
import type { Observation } from '../node/reading.ts';
import { formatBytes, formatDuration, formatPercent, plural } from '../node/units.ts';
import { FILE_EVIDENCE } from './files.ts';
import { GROWTH_EVIDENCE } from './growth-evidence.ts';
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
import { type Topic, worded, type Wording } from './wording.ts';

export function evidenceNote(evidence: Evidence, about: Topic): Note {
  return { code: codeOf(evidence), text: worded(EVIDENCE, evidence, about) };
}

/** The codes are public, and older than the kinds. */
function codeOf(evidence: Evidence): string {
  switch (evidence.kind) {
    case 'quoted':
      return evidence.code;
    case 'signature-objects':
      return 'signature';
    case 'trend':
      return `${evidence.signal}-trend`;
    case 'size':
      return `${evidence.signal}-${evidence.limitFrom === 'peers' ? 'peers' : 'size'}`;
    default:
      return evidence.kind;
  }
}

const EVIDENCE: Wording<Evidence> = {
  ...GROWTH_EVIDENCE,
  ...FILE_EVIDENCE,
  quoted: ({ text }) => text,
  signature: (evidence) => {
    const { profile, pods, allowance } = evidence;
    return `${holds(evidence)} The allowance for ${podsText(pods)} is ${amountText(profile, allowance)}.`;
  },
  'signature-objects': ({ amount, total, count, object, site, pods }, { component }) => {
    const objects = count === null ? `${object}s` : `about ${plural(roughly(count), object)}`;
    return (
      `${formatBytes(amount)}, ${formatPercent(amount / total)} of the heap, is ${objects} made in ${siteName(site)}. ` +
      `A healthy ${component.noun} holds one per pod${pods === null ? '' : `, ${pods} here`}.`
    );
  },
  'other-origin': ({ site, leakId }) =>
    `They are not made in ${siteName(site)}, so this is not the known bug \`${leakId}\`.`,
  'site-growth': ({ site, profile, amount, spanMs }) =>
    `${siteName(site)} gained ${amountText(profile, amount)} in the ${formatDuration(spanMs)} between two profiles, more than new pods explain.`,
  'site-size': (evidence) => {
    const { profile, limit } = evidence;
    if (!limit) return holds(evidence);
    return `${holds(evidence)} No one place should hold over ${amountText(profile, limit.amount)} with ${podsText(limit.pods)}.`;
  },
  'earlier-profile': ({ ageMs, culprit, bytes }) => {
    const size = bytes === null ? '' : `${formatBytes(bytes)} `;
    const what = culprit ? `showed it: ${size}in ${siteName(culprit.site)}` : 'gave this verdict';
    return `Profiles of this process, taken ${formatDuration(ageMs)} ago, ${what}.`;
  },
  'fix-verified': ({ bug, syncs }) =>
    `The known bug in which ${bugName(bug)} is absent: verified over ${plural(syncs, 'sync')}.`,
  'fix-too-early': ({ bug, syncsToGo, waitMs }) => {
    const wait = waitMs === null ? '' : `, about ${formatDuration(waitMs)} at this pace`;
    return `Too early to rule out the known bug in which ${bugName(bug)}: that takes another ${plural(syncsToGo, 'sync')}${wait}.`;
  },
  'no-trend': ({ readings, spanMs, pods }) => {
    const load = pods ? ` beyond what ${pods.fewest} to ${pods.most} pods explain` : '';
    return `No sustained growth${load} in ${plural(readings, 'reading')} over ${formatDuration(spanMs)}.`;
  },
  'grew-with-pods': ({ rssBytes: rss, pods, spanMs }, { component }) =>
    `RSS rose from ${formatBytes(rss.from)} to ${formatBytes(rss.to)} in ${formatDuration(spanMs)} because pods went from ${pods.from} to ${pods.to}, and each costs the ${component.noun} some memory.`,
  'rss-outside-go': ({ goRiseBytes }) =>
    `Go's heap and stacks did not grow with it (${formatBytes(goRiseBytes)}), so no profile will show this memory: it is in threads, C code or mapped files.`,
  size: (evidence, { component }) => {
    const limit = levelText(evidence.signal, evidence.limit);
    const comparison =
      evidence.limitFrom === 'peers'
        ? `the cluster's other ${component.noun}s would have ${limit} at most`
        : `a ${component.noun} should stay under ${limit}`;
    return `${capitalised(titleOf(evidence))}; with ${podsText(evidence.pods)}, ${comparison}.`;
  },
  'in-step-with-syncs': ({ signal, bytesPerSync, syncs }, { version }) =>
    `${signal === 'heap' ? 'The heap' : 'RSS'} has grown by ${formatBytes(bytesPerSync)} per pod sync over ${plural(syncs, 'sync')}, ` +
    `as it does with this bug, and ${version} is affected.`,
  forecast: (evidence) =>
    `RSS grows by ${formatBytes(evidence.rssBytesPerDay)} a day${alsoGrowing(evidence)}. The node ${thresholdPhrase(evidence)}.`,
  measured: ({ now, uptimeMs }) => `Measured: ${figuresOf(now, uptimeMs).join(', ')}.`,
  'held-streams': ({ streams }, { component }) => {
    const { kind, count } = streams;
    return `The ${component.noun} counts ${plural(count, `${kind} request`)} in flight (\`kubelet_http_inflight_requests\`).`;
  },
  'rss-multiple': () =>
    'RSS is larger than the leak because Go reserves room in proportion to its live heap.',
  'shared-process': ({ distribution }, { component }) =>
    `On ${distribution} the ${component.noun} shares its process with other components: the figures are the whole process's, and a plain ${component.noun}'s norms are not applied.`,
  peers: ({ rssBytes }, { component }) =>
    `Other ${component.noun}s with about as many pods use ${formatBytes(rssBytes)}.`,
  'node-memory': ({ memory }, { component }) => nodeMemoryText(memory, component.noun),
  'last-leak': ({ ageMs, symptom }) =>
    `It was leaking when it last answered, ${formatDuration(ageMs)} ago: ${titleOf(symptom)}.`,
};

function holds({ site, profile, amount, total }: Share): string {
  const share = `${formatPercent(amount / total)} of ${profile === 'heap' ? 'the heap' : 'all'}`;
  return `${siteName(site)} holds ${amountText(profile, amount)}, ${share}.`;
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
