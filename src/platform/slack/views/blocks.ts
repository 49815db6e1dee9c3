import type {
  ActionsBlock,
  AnyBlock,
  Button,
  ContextBlock,
  RichTextBlock,
  RichTextElement,
  RichTextSection,
} from '@slack/types';
import type { ThreadSubject } from '../thread-subject.ts';
import { formatCount, truncate } from '../../../core/node/units.ts';

/**
 * The pieces that every view is made of. They are `rich_text` and `plain_text`, never mrkdwn:
 * mrkdwn has no escape for `*` or `_`, so only here can cluster text be certain to stay text.
 */
export interface View {
  /** What a notification and a screen reader show. Make it with `message`. */
  readonly text: string;
  readonly blocks: readonly AnyBlock[];
  /** What a command in its thread means when it names nothing. */
  readonly about?: ThreadSubject;
}

/** A string is shown exactly as it is. */
export type Span = string | RichTextElement;
export type Line = readonly Span[];

const MAX_SPAN_LENGTH = 700;
const MAX_FALLBACK_LENGTH = 500;

/** Slack notifies from the fallback text, so people to notify are named apart from it. */
export function message(
  fallback: string,
  blocks: readonly (AnyBlock | null)[],
  notify: readonly string[] = [],
): View {
  const escaped = truncate(fallback, MAX_FALLBACK_LENGTH)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('@', '@\u200b');
  return {
    text: [escaped, ...notify.map((id) => `<@${id}>`)].join(' '),
    blocks: blocks.filter((block) => block !== null),
  };
}

const styled = (text: string, style?: { bold?: true; code?: true }): RichTextElement => ({
  type: 'text',
  // Slack rejects an empty text element.
  text: truncate(text, MAX_SPAN_LENGTH) || ' ',
  ...(style && { style }),
});

export const bold = (text: string): Span => styled(text, { bold: true });
export const code = (text: string): Span => styled(text, { code: true });
export const person = (userId: string): Span => ({ type: 'user', user_id: userId });

export function link(url: string, text: string): Span {
  return url.length > MAX_SPAN_LENGTH ? text : { type: 'link', url, text: truncate(text, 100) };
}

/** Shown in the reader's own time zone. */
export function time(atMs: number): Span {
  return {
    type: 'date',
    timestamp: Math.floor(atMs / 1000),
    format: '{date_short} {time}',
    fallback: `${new Date(atMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
  };
}

/** A note's or a problem's text, in which backticks mark code. */
export function prose(text: string): Line {
  return truncate(text, MAX_SPAN_LENGTH)
    .split(/`([^`]+)`/)
    .slice(0, 21)
    .flatMap((part, index) => (part === '' ? [] : [index % 2 === 1 ? code(part) : part]));
}

export function joined(lines: readonly Line[], separator: string): Line {
  return lines.flatMap((line, index) => (index === 0 ? line : [separator, ...line]));
}

function section(line: Line): RichTextSection {
  const elements = line.map((span) => (typeof span === 'string' ? styled(span) : span));
  return { type: 'rich_text_section', elements };
}

/** Null and empty lines are left out; with none left there is no block. */
export function paragraph(...lines: readonly (Line | null)[]): RichTextBlock | null {
  const present = lines.filter((line): line is Line => !!line?.length);
  if (present.length === 0) return null;
  return { type: 'rich_text', elements: [section(joined(present, '\n'))] };
}

export function bullets(lines: readonly Line[]): RichTextBlock | null {
  if (lines.length === 0) return null;
  const list = { type: 'rich_text_list', style: 'bullet', elements: lines.map(section) } as const;
  return { type: 'rich_text', elements: [list] };
}

export function preformatted(rows: readonly string[]): AnyBlock {
  const text = { type: 'text', text: rows.join('\n') || ' ' } as const;
  return { type: 'rich_text', elements: [{ type: 'rich_text_preformatted', elements: [text] }] };
}

/** Small grey text. */
export function footnote(text: string): ContextBlock | null {
  const plain = truncate(text.replaceAll('`', ''), MAX_SPAN_LENGTH);
  if (plain.trim() === '') return null;
  return { type: 'context', elements: [{ type: 'plain_text', text: plain, emoji: false }] };
}

export interface ButtonOptions {
  readonly style?: 'primary' | 'danger';
  readonly confirm?: { readonly title: string; readonly text: string; readonly yes: string };
}

/** `value` is an opaque id, never a name. */
export function button(
  label: string,
  actionId: string,
  value: string,
  { style, confirm }: ButtonOptions = {},
): Button {
  const plain = (text: string, maxLength: number): Button['text'] => ({
    type: 'plain_text',
    text: truncate(text, maxLength),
    emoji: false,
  });
  return {
    type: 'button',
    text: plain(label, 75),
    action_id: actionId,
    value,
    ...(style && { style }),
    ...(confirm && {
      confirm: {
        title: plain(confirm.title, 100),
        text: plain(confirm.text, 300),
        confirm: plain(confirm.yes, 30),
        deny: plain('Cancel', 30),
        style: 'danger',
      },
    }),
  };
}

export function actions(
  elements: readonly (ActionsBlock['elements'][number] | null)[],
): ActionsBlock | null {
  const present = elements.filter((element) => element !== null);
  return present.length === 0 ? null : { type: 'actions', elements: present };
}

/** A message of a sentence or two, in which backticks mark code. */
export function notice(...lines: readonly string[]): View {
  return message(lines.join(' ').replaceAll('`', ''), [paragraph(...lines.map(prose))]);
}

export function reply(fallback: string, ...lines: readonly (Line | null)[]): View {
  return message(fallback, [paragraph(...lines)]);
}

/** The message, under lines that say how it comes to be about its node. */
export function withLead(lines: readonly Line[], view: View): View {
  const lead = paragraph(...lines);
  return lead ? { ...view, blocks: [lead, ...view.blocks] } : view;
}

export function withFootnote(view: View, text: string): View {
  return { ...view, blocks: [...view.blocks, footnote(text)].filter((block) => block !== null) };
}

/** "a, b and 39 more". */
export function listOf<T>(items: readonly T[], max: number, show: (item: T) => Line): Line {
  const more = items.length - max;
  const shown = joined(items.slice(0, max).map(show), ', ');
  return more > 0 ? [...shown, ` and ${formatCount(more)} more`] : shown;
}

/** A file that is shared in a message's thread. */
export interface Upload {
  readonly name: string;
  readonly title: string;
  /** Null unless it is an image. */
  readonly altText: string | null;
  readonly bytes: Uint8Array;
}
