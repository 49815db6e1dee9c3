import * as z from 'zod';

/** What comes with a message besides its own words. None of it is ever run as a command. */
export interface Enclosures {
  readonly files: readonly { readonly id: string; readonly mimetype?: string | undefined }[];
  /** The texts of forwarded messages, as Slack sent them. */
  readonly forwarded: readonly string[];
  /** Pasted cells of a spreadsheet, with tabs between them. */
  readonly tables: readonly string[];
}

/** Slack adds kinds of block and attachment at will, and one that is unknown must not cost the rest. */
function those<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(z.unknown())
    .catch([])
    .transform((all) => all.flatMap((each) => item.safeParse(each).data ?? []));
}

/** A cell is plain text, a number, or rich text with elements inside elements. */
const Cell: z.ZodType<string> = z
  .object({
    text: z.string().optional(),
    value: z.number().optional(),
    elements: z.lazy(() => those(Cell)),
  })
  .transform(({ text, value, elements }) => text ?? value?.toString() ?? elements.join(''))
  .catch('');

const Table = z
  .object({ type: z.literal('table'), rows: z.array(z.array(Cell)) })
  .transform(({ rows }) =>
    rows.map((cells) => cells.map((cell) => cell.replaceAll(/\s/g, ' ')).join('\t')).join('\n'),
  );

const Content = z.object({
  files: those(z.object({ id: z.string(), mimetype: z.string().optional() })),
  blocks: those(Table),
});

const Event = Content.extend({
  attachments: those(
    Content.extend({ is_share: z.boolean().optional(), text: z.string().optional() }),
  ),
});

export function enclosuresOf(event: object): Enclosures {
  const { attachments, ...own } = Event.parse(event);
  // Any other attachment with a text is the preview of a link.
  const shared = attachments.filter(({ is_share }) => is_share);
  return {
    files: [own, ...shared].flatMap(({ files }) => files),
    forwarded: shared.flatMap(({ text }) => text || []),
    tables: [own, ...attachments].flatMap(({ blocks }) => blocks),
  };
}
