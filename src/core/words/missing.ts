import type { Missing, Note, QuotedNote } from '../node/evidence.ts';
import type { Gap } from '../node/snapshot.ts';
import { formatDuration, plural } from '../node/units.ts';
import type { Topic } from './evidence.ts';
import { fileNoteText, isFileNote } from './files.ts';
import { captureCommands } from './phrases.ts';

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

export function missingNote(missing: Missing, about: Topic): Note {
  if (missing.kind === 'quoted') return { code: missing.code, text: missing.text };
  const text = textOf(missing, about);
  if (missing.kind === 'gap') return { code: missing.problem.code, text };
  return { code: missing.kind, text };
}

function textOf(missing: Exclude<Missing, QuotedNote>, { node }: Topic): string {
  if (isFileNote(missing)) return fileNoteText(missing);
  switch (missing.kind) {
    case 'gap': {
      const { parts, problem } = missing;
      return `No ${parts.map((part) => PART_NAMES[part]).join(' or ')}. ${problem.cause} ${problem.next}`;
    }
    case 'no-profile':
      return `This verdict had no heap profile and rests on ${missing.basis === 'metrics' ? 'the metrics' : 'goroutines'}. For one, run ${captureCommands(node)}.`;
    case 'no-goroutine-profile':
      return 'No goroutine profile, so leaked goroutines cannot be traced.';
    case 'no-metrics':
      return 'No metrics, so no RSS or sync count.';
    case 'no-history':
      return `Too little history of this process for a trend or a forecast: that takes ${plural(missing.readings, 'reading')} over ${formatDuration(missing.spanMs)}.`;
    case 'no-go-metrics':
      return "No figure for Go's heap, so RSS stands in for it.";
    case 'no-pod-count':
      return 'No pod count, so a well-filled node is allowed for.';
    case 'no-node-memory':
      return "No figure for the node's available memory.";
    case 'estimated-node-memory':
      return 'Prometheus has no figure for the whole node, so its available memory is estimated from its capacity, its pods and its kubelet.';
    case 'no-runtime-group':
      return "The kubelet does not report the container runtime's memory, so it counts as not accounted for. Its flag `--runtime-cgroups=/system.slice/containerd.service` adds it.";
    case 'old-node-memory':
      return `The node's available memory is worked out from a measurement of ${formatDuration(missing.ageMs)} ago.`;
  }
}
