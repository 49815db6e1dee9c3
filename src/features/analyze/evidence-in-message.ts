import { unescape } from 'es-toolkit/string';
import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import { splitKeyword } from '../../platform/slack/command-text.ts';
import type { Sent } from '../../platform/slack/router.ts';

const FENCED = /```(.*?)(?:```|$)/gs;
/** A number that is no part of a name or an address, with its unit if it has one. */
const FIGURE = /(?<![\w.-]|\w:)\d+(?:\.\d+)?(?:e\+?\d+|[kmgt]?i?b?)(?![\w-]|\.\d)/i;
const FIRING = /\b(?:FIRING|RESOLVED)\b/;
const NODE_FLAG = /(?:^|\s)--node[ =](\S+)/;

/** What someone dropped or pasted for the bot to read. */
export interface Dropped {
  readonly fileIds: readonly string[];
  readonly pastes: readonly string[];
  /** The node to judge, of several. */
  readonly node: string | null;
  /** A log reads much like an alert, and one row like a list of names: only the readers can tell. */
  readonly isDoubtful: boolean;
}

/** Null if the message brings nothing with figures in it. */
export function evidenceIn({ text, isCommand, files, forwarded, tables }: Sent): Dropped | null {
  const fileIds = files.filter((file) => !isPicture(file)).map(({ id }) => id);
  const own = pasteIn(text, { mayBeBare: !isCommand && fileIds.length + tables.length === 0 });
  const others = forwarded.map((each) => pasteIn(each, { mayBeBare: !isCommand }));
  const texts = [own, ...others].filter(Boolean);
  if (fileIds.length + tables.length + texts.length === 0) return null;
  const words = splitKeyword(text.replaceAll(FENCED, ' ')).text;
  return {
    fileIds,
    pastes: [...texts, ...tables],
    node: NODE_FLAG.exec(words)?.[1] ?? null,
    isDoubtful: fileIds.length + tables.length === 0 && !texts.some(isPlainlyOutput),
  };
}

export function isPicture({ mimetype }: Sent['files'][number]): boolean {
  return !!mimetype?.startsWith('image/');
}

/** The code blocks that have figures, or else the whole text if that has. Empty otherwise. */
function pasteIn(text: string, { mayBeBare }: { readonly mayBeBare: boolean }): string {
  const blocks = [...text.matchAll(FENCED)].map(([, block = '']) => block);
  return (blocks.length === 0 && mayBeBare ? [text] : blocks)
    .map(asTyped)
    .filter((each) => FIGURE.test(each) && !FIRING.test(each))
    .join('\n\n');
}

/** If the readers do not understand such a text, its sender is told why. */
function isPlainlyOutput(text: string): boolean {
  return !isPastedAlert(text) && text.split('\n').filter((line) => FIGURE.test(line)).length > 1;
}

/** Slack escapes three characters, and makes a link of `k8s.io/…` even in a code block. */
function asTyped(text: string): string {
  return unescape(text.replaceAll(/<[a-z]+:[^|<>]*\|([^<>]*)>|<([a-z]+:[^|<>]*)>/gi, '$1$2'));
}
