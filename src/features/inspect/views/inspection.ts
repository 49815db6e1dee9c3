import type { HostMemory } from '../../../core/node/host-memory.ts';
import { keyOf } from '../../../core/node/target.ts';
import { formatBytes, formatDuration, MIB } from '../../../core/node/units.ts';
import { headline } from '../../../core/words/headline.ts';
import { type Section, sectionsOf } from '../../../core/words/sections.ts';
import { aboutAll } from '../../../platform/slack/thread-subject.ts';
import { ACTIONS } from '../../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  button,
  message,
  paragraph,
  prose,
  preformatted,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { type Inspection, sectionBlocks } from '../../nodes/index.ts';
import type { Inspected } from '../inspect-service.ts';
import { SCRIPT } from '../script.ts';

const MAX_HOLDERS = 8;

export function inspectionView({ report, inspection, earlier }: Inspected): View {
  const key = keyOf(report.cluster, report.node);
  const lead = sectionsOf(report, 'brief').filter(({ id }) => id === 'lead' || id === 'component');
  const view = message(headline(report), [
    ...sectionBlocks([bold(headline(report))], [...lead, inspectionSection(inspection, earlier)]),
    actions([
      button('Look again', ACTIONS.inspect, key),
      button('Check again', ACTIONS.check, key),
      button('Details', ACTIONS.details, key),
    ]),
  ]);
  return { ...view, about: aboutAll([report]) };
}

export function inspectionSection({ atMs, host }: Inspection, earlier: Inspection | null): Section {
  const before = earlier && sizesOf(earlier.host);
  const changeOf = (name: string, bytes: number): string => {
    if (!before) return '';
    const change = bytes - (before.get(name) ?? NaN);
    if (Number.isNaN(change)) return 'new';
    return Math.abs(change) < MIB
      ? 'flat'
      : (change < 0 ? '-' : '+') + formatBytes(Math.abs(change));
  };
  const rows = [...sizesOf({ ...host, holders: host.holders?.slice(0, MAX_HOLDERS) })];
  const note =
    'Programs are counted by their own memory, without the files that they map or cache.';
  return {
    id: 'account',
    title: earlier
      ? `Inside the node, and the change in ${formatDuration(atMs - earlier.atMs)}`
      : 'Inside the node',
    // The name comes last, so that a long one does not push the figures off a phone.
    table: rows.map(
      ([name, bytes]) =>
        `${formatBytes(bytes).padStart(8)} ${changeOf(name, bytes).padStart(before ? 9 : 0)} ${name}`,
    ),
    sentences: [[note]],
  };
}

/** The script leaves no space in a name, so no process can pass for one of the last rows. */
function sizesOf({ holders = [], tmpfsBytes, kernelBytes }: HostMemory): Map<string, number> {
  return new Map([
    ...holders.map(
      ({ name, kind, bytes }) =>
        [name ?? (kind === 'workloads' ? 'all pods' : kind), bytes] as const,
    ),
    ["tmpfs, the pods' too", tmpfsBytes ?? 0],
    ['the kernel', kernelBytes ?? 0],
  ]);
}

export function scriptView(): View {
  const how =
    'Run this on the node, or in `kubectl debug node/NAME -it --image=busybox`, and send its output to the bot. It reads no arguments and no environments.';
  return message('The script that looks inside a node', [
    paragraph(prose(how)),
    preformatted([SCRIPT]),
  ]);
}
