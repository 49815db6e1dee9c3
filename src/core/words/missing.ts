import type { Missing, Note } from '../node/evidence.ts';
import type { Gap } from '../node/snapshot.ts';
import { formatDuration, plural } from '../node/units.ts';
import { FILE_NOTES } from './files.ts';
import { captureCommands } from './phrases.ts';
import { type Topic, worded, type Wording } from './wording.ts';

const PART_NAMES: Readonly<Record<Gap['part'], string>> = {
  node: 'Node object',
  metrics: 'metrics',
  heap: 'heap profile',
  goroutine: 'goroutine profile',
  summary: 'node memory figures',
  configz: 'kubelet configuration',
  history: 'history',
  pods: 'list of pods',
};

const MISSING: Wording<Missing> = {
  ...FILE_NOTES,
  quoted: ({ text }) => text,
  gap: ({ parts, problem }) =>
    `No ${parts.map((part) => PART_NAMES[part]).join(' or ')}. ${problem.cause} ${problem.next}`,
  'no-profile': ({ basis }, { node }) =>
    `This verdict had no heap profile and rests on ${basis === 'metrics' ? 'the metrics' : 'goroutines'}. For one, run ${captureCommands(node)}.`,
  'no-goroutine-profile': () => 'No goroutine profile, so leaked goroutines cannot be traced.',
  'no-metrics': () => 'No metrics, so no RSS or sync count.',
  'no-history': ({ readings, spanMs }) =>
    `Too little history of this process for a trend or a forecast: that takes ${plural(readings, 'reading')} over ${formatDuration(spanMs)}, once it has warmed up.`,
  'no-go-metrics': () => "No figure for Go's heap, so RSS stands in for it.",
  'no-pod-count': () => 'No pod count, so a well-filled node is allowed for.',
  'no-node-memory': () => "No figure for the node's available memory.",
  'estimated-node-memory': () =>
    'Prometheus has no figure for the whole node, so its available memory is estimated from its capacity, its pods and its kubelet.',
  'no-runtime-group': () =>
    "The kubelet does not report the container runtime's memory, so it counts as not accounted for. Its flag `--runtime-cgroups=/system.slice/containerd.service` adds it.",
  'old-node-memory': ({ ageMs }) =>
    `The node's available memory is worked out from a measurement of ${formatDuration(ageMs)} ago.`,
};

export function missingNote(missing: Missing, about: Topic): Note {
  const text = worded(MISSING, missing, about);
  if (missing.kind === 'quoted') return { code: missing.code, text };
  return { code: missing.kind === 'gap' ? missing.problem.code : missing.kind, text };
}
