import { programNamedIn } from '../../../diagnosis/programs/identify.ts';
import { type Owner, labelsIn, ownerOf } from './labels.ts';
import { bytesPerUnit } from './sizes.ts';

/** Words that say what is measured, and nothing of whose it is. */
const MEASURE =
  /^(value|values|series|rss|res|vmrss|mem|memory|resident|size|usage|used|use|working|set|workingset|wss|process|container|system|slice|service|in|of|on|node|host|instance|max|avg|sum|by|a-series)$/i;
/** Columns that stand beside a process's memory in a panel, and are something else. */
const OTHER_MEASURE =
  /(?<![a-z\d-])(cpu|cores|goroutines|threads|fds|limits?|requests?|total|capacity|allocatable|available|free|cache|virtual|vsz|virt|pid|percent|restarts)(?![a-z\d-])|%/i;

export function isOtherMeasure(heading: string): boolean {
  return OTHER_MEASURE.test(heading.replace(/\{.*/s, ''));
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

/**
 * Whose each series of a table is, by its legend. A name that is no known program's is a node's,
 * unless the other series are named after programs alone.
 */
export function ownersOf(names: readonly string[]): Owner[] {
  const owners = names.map(ownerNamed);
  const isByProgram = owners.some(({ program, nodeName }) => program && !nodeName);
  return owners.map((owner) =>
    isByProgram && !owner.program && owner.nodeName ? { program: owner.nodeName } : owner,
  );
}

function ownerNamed(name: string): Owner {
  const labels = labelsIn(name);
  if (labels.size > 0) return ownerOf(labels);
  const unit = /([\w@-]+)\.service\b/.exec(name);
  const named =
    programNamedIn(name) ?? (unit && { program: unit[1], rest: name.replace(unit[0], ' ') });
  const words = (named?.rest ?? name)
    .replaceAll(/:\d+\b/g, '')
    .split(/[\s_()[\]{},:/|]+/)
    .map((word) => word.replace(/^[.-]+/, '').replace(/[.-]$/, ''))
    .filter((word) => word !== '' && !isFiller(word));
  return { program: named?.program, nodeName: words.join(' ') || undefined };
}

function isFiller(word: string): boolean {
  const isPlain = (part: string): boolean =>
    MEASURE.test(part) || (part.length > 1 && bytesPerUnit(part) !== null);
  return MEASURE.test(word) || word.split(/[.-]/).every(isPlain);
}
