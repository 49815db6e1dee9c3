import type { AnyBlock } from '@slack/types';
import { type Profile, sampleIndexOf } from '../../../core/node/profile.ts';
import type { NodeReport } from '../../../core/node/report.ts';
import { formatBytes, formatCount, truncate } from '../../../core/node/units.ts';
import { top } from '../../../core/profile/top.ts';
import { headline } from '../../../core/words/headline.ts';
import { sectionsOf } from '../../../core/words/sections.ts';
import {
  bold,
  code,
  footnote,
  message,
  paragraph,
  type View,
} from '../../../platform/slack/views/blocks.ts';
import { sectionBlocks } from './slack-sections.ts';

const ROWS = 5;

export function detailsView(report: NodeReport, heap: Profile | null): View {
  return message(`${headline(report)}. Details`, [
    ...sectionBlocks([bold(headline(report))], sectionsOf(report, 'full')),
    heap && topFunctions(heap, 'inuse_space', 'Top functions by bytes', formatBytes),
    heap && topFunctions(heap, 'inuse_objects', 'Top functions by objects', formatCount),
    footnote('These details were measured just now.'),
  ]);
}

function topFunctions(
  heap: Profile,
  sampleIndex: string,
  heading: string,
  format: (amount: number) => string,
): AnyBlock | null {
  if (sampleIndexOf(heap, sampleIndex) < 0) return null;
  const rows = top(heap, { sampleIndex }).rows.filter(({ flat }) => flat > 0);
  // Without its import path a name fits a phone's line.
  const short = (name: string): string => truncate(name.replace(/^[\w./-]*\//, ''), 80);
  return paragraph(
    [bold(heading)],
    ...rows.slice(0, ROWS).map(({ name, flat }) => [`${format(flat)}  `, code(short(name))]),
  );
}
