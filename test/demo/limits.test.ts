import { expect, it } from 'vitest';
import { checkMessage } from '../../src/demo/slack/limits.ts';

const plain = (length) => ({ type: 'plain_text', text: 'x'.repeat(length) });
const button = (fields) => ({ type: 'button', text: plain(1), ...fields });
const actions = (...elements) => [{ type: 'actions', elements }];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const rich = (text) => ({
  type: 'rich_text',
  elements: [{ type: 'rich_text_section', elements: [{ type: 'text', text }] }],
});
const table = (rows) => ({
  type: 'table',
  rows: times(rows, () => [{ type: 'raw_text', text: 'x' }]),
});
const chart = (labels, categories = labels) => ({
  type: 'data_visualization',
  title: 'RSS',
  chart: {
    type: 'line',
    series: [{ name: 'RSS', data: labels.map((label) => ({ label, value: 1 })) }],
    axis_config: { categories },
  },
});
const confirm = (length) => ({
  title: plain(1),
  text: plain(length),
  confirm: plain(1),
  deny: plain(1),
});

it.each([
  ['blocks', 50, (n) => times(n, () => ({ type: 'divider' }))],
  ['section', 3000, (n) => [{ type: 'section', text: plain(n) }]],
  ['context elements', 10, (n) => [{ type: 'context', elements: times(n, () => plain(1)) }]],
  ['buttons', 25, (n) => actions(...times(n, (i) => button({ action_id: `a${i}` })))],
  ['button text', 75, (n) => actions(button({ text: plain(n) }))],
  ['confirmation text', 300, (n) => actions(button({ confirm: confirm(n) }))],
  ['uses of an action id', 1, (n) => actions(...times(n, () => button({ action_id: 'a' })))],
  ['uses of a block id', 1, (n) => times(n, () => ({ type: 'divider', block_id: 'a' }))],
  ['text in all', 10_000, (n) => [rich('x'.repeat(n - 1)), rich('x')]],
  ['table rows', 100, (n) => [table(n)]],
  ['tables', 1, (n) => times(n, () => table(1))],
  ['chart points', 20, (n) => [chart(times(n, String))]],
  ['charts', 2, (n) => times(n, () => chart(['a']))],
])('limits %s to %i', (_, limit, blocksOf) => {
  expect(checkMessage({ text: 'x', blocks: blocksOf(limit) })).toEqual([]);
  expect(checkMessage({ text: 'x', blocks: blocksOf(limit + 1) })).not.toEqual([]);
});

it.each([
  ['empty text', rich(''), '/blocks/0/elements/0/elements/0/text'],
  ['an unknown property', { type: 'divider', colour: 'red' }, 'colour'],
  ['a repeated category', chart(['a', 'a']), 'one point per category'],
  ['a point outside the categories', chart(['a'], ['b']), 'one point per category'],
])('refuses %s', (_, block, hint) => {
  expect(checkMessage({ text: 'x', blocks: [block] })).toEqual([expect.stringContaining(hint)]);
});

it('asks for fallback text', () => {
  expect(checkMessage({ blocks: [rich('x')] })).toEqual([expect.stringContaining('fallback')]);
});
