import { programNamedIn } from '../../../core/diagnosis/programs/identify.ts';
import { bytesPerUnit } from './sizes.ts';

/** Words that say what is measured, and nothing of whose it is. */
const MEASURE =
  /^(value|values|series|rss|res|vmrss|mem|memory|resident|size|usage|used|use|working|set|workingset|wss|process|container|system|slice|service|in|of|on|node|host|instance|max|avg|sum|by|a-series|go|memstats|heap|inuse|alloc)$/i;
/** Columns that stand beside a process's memory in a panel, and are something else. */
const OTHER_MEASURE =
  /(?<![a-z\d-])(cpu|cores|goroutines|threads|fds|limits?|requests?|total|capacity|allocatable|available|free|cache|virtual|vsz|virt|pid|percent|restarts)(?![a-z\d-])|%/i;

/** Pools and hosts are named after some of those, and then more of the name follows. */
const IN_HOST_NAME = /(?:cpu|cache|virt|virtual|free|capacity)[._](.+)/i;
/** Metrics of the whole machine, and of a container's other kinds of memory. */
const OTHER_METRIC =
  /\b(node_(memory|filesystem|disk|network)_|machine_memory|kube_(node|pod)_|container_(fs|network|spec)_|container_memory_(swap|mapped)|kubelet_volume_|Mem(Available|Free|Total)\b)/;

export function isOtherMeasure(heading: string): boolean {
  const words = heading.replace(/\{.*/s, '').split(/\s+/);
  return words.some(
    (word) => OTHER_METRIC.test(word) || (OTHER_MEASURE.test(word) && !isHostName(word)),
  );
}

function isHostName(word: string): boolean {
  const parts = IN_HOST_NAME.exec(word)?.[1]?.split(/[\W_]+/) ?? [];
  const isTerm = (part: string): boolean =>
    isFiller(part) || OTHER_MEASURE.test(part) || programNamedIn(part) !== null;
  return parts.some((part) => part !== '' && !isTerm(part));
}

export function isHeap(heading: string): boolean {
  return /(?<![a-z\d.-])(heap|go_memstats)(?![a-z\d.-])/i.test(heading.replace(/\{.*/s, ''));
}

export function isPodCount(heading: string): boolean {
  return /^((kubelet_)?running[ _])?pods?([ _]count)?$/i.test(heading);
}

/** The unit in "RSS (MiB)", "rss_kb" or "kubelet [GB]". */
export function unitIn(heading: string): number | null {
  const words = heading.replace(/\{.*\}/s, '').split(/[\s_()[\],/]+/);
  const unit = words.findLast((word) => word.length > 1 && bytesPerUnit(word) !== null);
  return unit === undefined ? null : bytesPerUnit(unit);
}

export function isFiller(word: string): boolean {
  const isPlain = (part: string): boolean =>
    MEASURE.test(part) || (part.length > 1 && bytesPerUnit(part) !== null);
  return MEASURE.test(word) || word.split(/[.-]/).every(isPlain);
}
