import * as z from 'zod';

// Block Kit as Slack documents it, for the blocks and properties that the bot uses. Slack refuses
// unknown properties and empty strings, so these do too.

const chars = (max: number): z.ZodString => z.string().min(1).max(max);
const list = <T extends z.ZodType>(item: T, max: number): z.ZodArray<T> =>
  z.array(item).min(1).max(max);
const flag = z.boolean().optional();
const kind = <T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T> } & S, z.core.$strict> =>
  z.strictObject({ type: z.literal(type), ...shape }) as never;

const plain = (max: number): z.ZodObject => kind('plain_text', { text: chars(max), emoji: flag });

const buttonStyle = z.enum(['primary', 'danger']).optional();
const block_id = chars(255).optional();
const interactive = {
  action_id: chars(255).optional(),
  confirm: z
    .strictObject({
      title: plain(100),
      text: plain(300),
      confirm: plain(30),
      deny: plain(30),
      style: buttonStyle,
    })
    .optional(),
};

export const Option = z.strictObject({ text: plain(75), value: chars(75) });

const Control = z.discriminatedUnion('type', [
  kind('button', {
    ...interactive,
    text: plain(75),
    value: chars(2000).optional(),
    style: buttonStyle,
  }),
  kind('external_select', {
    ...interactive,
    placeholder: plain(150).optional(),
    min_query_length: z.int().min(0).optional(),
  }),
]);

const style = z.strictObject({ bold: flag, code: flag }).optional();
const inlines = z
  .array(
    z.discriminatedUnion('type', [
      kind('text', { text: z.string().min(1), style }),
      kind('link', { url: z.url().max(3000), text: z.string().min(1) }),
      kind('user', { user_id: chars(255) }),
      kind('usergroup', { usergroup_id: chars(255) }),
      kind('date', { timestamp: z.int(), format: z.string().min(1), fallback: z.string() }),
    ]),
  )
  .min(1);
const RichSection = kind('rich_text_section', { elements: inlines });
const RichText = kind('rich_text', {
  block_id,
  elements: z
    .array(
      z.discriminatedUnion('type', [
        RichSection,
        kind('rich_text_preformatted', { elements: inlines }),
        kind('rich_text_list', {
          style: z.literal('bullet'),
          elements: z.array(RichSection).min(1),
        }),
      ]),
    )
    .min(1),
});

const Point = z.strictObject({ label: chars(20), value: z.number() });
const SeriesChart = z
  .strictObject({
    type: z.literal('line'),
    series: list(z.strictObject({ name: chars(20), data: list(Point, 20) }), 12),
    axis_config: z.strictObject({ categories: list(chars(20), 20) }),
  })
  .refine(({ series }) => isUnique(series.map(({ name }) => name)), 'series names must be unique')
  .refine(
    ({ series, axis_config: { categories } }) =>
      series.every(
        ({ data }) =>
          data.length === categories.length &&
          isUnique(categories) &&
          categories.every((category) => data.some(({ label }) => label === category)),
      ),
    'each series needs exactly one point per category',
  );

const Cell = kind('raw_text', { text: z.string().min(1) });

export const BlockSchema = z.discriminatedUnion('type', [
  RichText,
  kind('divider', { block_id }),
  kind('context', { block_id, elements: list(plain(3000), 10) }),
  kind('section', { block_id, text: plain(3000) }),
  kind('actions', { block_id, elements: list(Control, 25) }).refine(
    ({ elements }) => isUnique(elements.flatMap(({ action_id }) => action_id ?? [])),
    'action_id must be unique within its block',
  ),
  kind('table', { block_id, rows: list(list(Cell, 20), 100) }),
  kind('data_visualization', { block_id, title: chars(50), chart: SeriesChart }),
]);

export function isUnique(values: readonly string[]): boolean {
  return new Set(values).size === values.length;
}
