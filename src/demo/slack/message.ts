/** A block, or anything inside one. */
export interface Part {
  readonly type?: string;
  readonly [property: string]: unknown;
}

export interface Content {
  readonly text: string;
  readonly blocks: readonly Part[];
}

/** A message as the workspace holds it. An edit changes it in place, so a reference stays current. */
export interface Message {
  readonly channel: string;
  readonly ts: string;
  readonly threadTs: string | null;
  /** The one user who sees an ephemeral message; null when everybody does. */
  readonly visibleTo: string | null;
  readonly via: 'api' | 'response-url';
  readonly files: readonly SharedFile[];
  text: string;
  blocks: readonly Part[];
  /** Its earlier versions, oldest first. */
  readonly edits: Content[];
}

export interface SharedFile {
  readonly id: string;
  readonly name: string;
  readonly altText: string | null;
  title: string;
  bytes: Buffer;
  state: 'announced' | 'uploaded' | 'complete';
}

/** A file that a person attaches to a message. */
export interface Attachment {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Fields of Slack's file object, in place of the stand-in's own. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

export interface Control {
  readonly type: string;
  readonly actionId: string;
  readonly blockId: string;
  readonly text: string;
  readonly value: string | null;
  readonly style: string | null;
  /** The text of its confirmation dialog. */
  readonly confirm: string | null;
}

/** Every object in a tree of blocks, outermost first. */
export function partsOf(value: unknown): Part[] {
  if (typeof value !== 'object' || value === null) return [];
  const inner = Object.values(value).flatMap(partsOf);
  return Array.isArray(value) ? inner : [value as Part, ...inner];
}

/** Buttons and menus. */
export function controlsOf({ blocks }: { readonly blocks?: readonly object[] }): Control[] {
  return ((blocks ?? []) as readonly Part[]).flatMap((block, index) =>
    partsOf(block)
      .filter((part) => typeof part.action_id === 'string')
      .map((part) => ({
        type: part.type ?? '',
        actionId: flatten(part.action_id),
        blockId: flatten(block.block_id) || `block-${index}`,
        text: flatten(part.text ?? part.placeholder),
        value: flatten(part.value) || null,
        style: flatten(part.style) || null,
        confirm: flatten(part.confirm) || null,
      })),
  );
}

export function buttonsOf(message: { readonly blocks?: readonly object[] }): Control[] {
  return controlsOf(message).filter(({ type }) => type === 'button');
}

/** What a reader sees: the blocks, a line or more each, or without blocks the text. */
export function textOf(message: {
  readonly text?: string;
  readonly blocks?: readonly object[];
}): string {
  return message.blocks?.length ? join(message.blocks, '\n') : (message.text ?? '');
}

function join(parts: unknown, separator: string): string {
  return (Array.isArray(parts) ? parts : []).map(flatten).filter(Boolean).join(separator);
}

const RENDERERS: Readonly<Record<string, (part: Part) => string>> = {
  rich_text: ({ elements }) => join(elements, '\n'),
  rich_text_list: ({ elements }) => `• ${join(elements, '\n• ')}`,
  context: ({ elements }) => join(elements, ' '),
  actions: ({ elements }) => join(elements, ' '),
  button: ({ text }) => `[${flatten(text)}]`,
  external_select: ({ placeholder }) => `[${flatten(placeholder)} ▾]`,
  data_visualization: ({ title }) => `[chart: ${flatten(title)}]`,
  user: ({ user_id }) => `<@${flatten(user_id)}>`,
  usergroup: ({ usergroup_id }) => `<!subteam^${flatten(usergroup_id)}>`,
  date: ({ fallback }) => flatten(fallback),
};

function flatten(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null) return '';
  const part = value as Part;
  return RENDERERS[part.type ?? '']?.(part) ?? (flatten(part.text) || join(part.elements, ''));
}
