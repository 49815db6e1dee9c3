import { readingOf } from '../../core/node/reading.ts';
import { HOUR_MS, MIB } from '../../core/node/units.ts';
import { ACTIONS } from '../../platform/slack/views/action-ids.ts';
import {
  actions,
  bold,
  bullets,
  button,
  code,
  footnote,
  link,
  type View,
  message,
  paragraph,
  person,
  time,
} from '../../platform/slack/views/blocks.ts';
import { trendChart } from '../../platform/slack/views/chart.ts';
import { CHECK_COMMANDS, helpView } from '../check/index.ts';

const SOME_MOMENT_MS = Date.UTC(2026, 0, 1);

/** Every kind of block and element that the views are made of, but the chart, for `doctor` to try. */
export function sampleView(userId: string): View {
  const confirm = { title: 'Restart?', text: 'This is a sample.', yes: 'Restart' };
  return message('A sample', [
    paragraph([bold('A sample'), ' of ', code('node-1'), person(userId), time(SOME_MOMENT_MS)]),
    bullets([[link('https://kubernetes.io/', 'A link')]]),
    { type: 'divider' },
    footnote('A footnote'),
    actions([
      button('Restart', ACTIONS.approve, 'sample', { style: 'primary' }),
      button('Restart…', ACTIONS.override, 'sample', { style: 'danger', confirm }),
    ]),
    ...helpView(CHECK_COMMANDS).blocks,
  ]);
}

export function sampleChart(): View {
  const readings = Array.from({ length: 6 }, (_, hour) => ({
    ...readingOf({ atMs: SOME_MOMENT_MS + hour * HOUR_MS }, (100 + hour) * MIB),
    liveHeapBytes: (50 + hour) * MIB,
  }));
  return message('A sample', [trendChart(readings)]);
}
