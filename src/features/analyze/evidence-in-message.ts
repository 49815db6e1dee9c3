import { isPastedAlert } from '../../core/node/pasted-alert.ts';
import type { HeardMessage } from '../../platform/slack/heard-message.ts';
import { splitKeyword } from '../../platform/slack/command-text.ts';

const FENCED = /```(.*?)(?:```|$)/gs;
/** A line of each form that `analyze` reads as text. */
const SIGNS = [
  /goroutine (profile: total|\d+ .{0,80}\]:)|heap profile: *\d|\d @ 0x/,
  /\d%\s+[\d.]+%\s+\S+\s+[\d.]+%/,
  /process_resident_memory_bytes(\{.{0,1000}\})?\s+(=> )?\d/,
  /VmRSS:|\bPID\b.{0,100}\b(RSS|RES)\b|\bRSS\b.{0,100}\b(COMMAND|CMD)\b/,
  // A row of `ps aux` or of `top`
  /^ *(\S+ +\d+|\d+ +\S+)( +-?[\d.,]+[kmgt]?){4} .* \d+:\d\d\S* +\S/m,
  // Two rows that begin with a time and end in a size
  /(^[ "|]*\d[\d./T:Z +-]{9,30}.{0,500}\d[ "|]*([KMGT]i?B?)?[ "|]*(\n|$)){2}/m,
];
const NODE_FLAG = /(?:^|\s)--node[ =](\S+)/;

/** What someone dropped or pasted for the bot to read. */
export interface Dropped {
  readonly fileIds: readonly string[];
  readonly paste: string | null;
  /** The node to judge, of several. */
  readonly node: string | null;
}

/** Null if the message is a command. Pictures are not evidence. */
export function evidenceIn({
  text,
  files,
}: { text: string } & Pick<HeardMessage, 'files'>): Dropped | null {
  const blocks = [...text.matchAll(FENCED)]
    .map(([, block = '']) => asTyped(block))
    .filter(isPastedEvidence);
  const words = blocks.length > 0 ? text.replaceAll(FENCED, ' ') : text;
  const { keyword, text: tidied } = splitKeyword(words);
  const fileIds = files
    .filter(({ mimetype }) => !mimetype?.startsWith('image/'))
    .map(({ id }) => id);
  // The reason for a restart can run over several lines.
  const isBare =
    fileIds.length + blocks.length === 0 && keyword !== 'restart' && hasSigns(asTyped(text));
  const paste = isBare ? asTyped(text) : blocks.join('\n\n');
  if (fileIds.length === 0 && paste === '') return null;
  return { fileIds, paste: paste || null, node: NODE_FLAG.exec(tidied)?.[1] ?? null };
}

function hasSigns(text: string): boolean {
  return SIGNS.some((sign) => sign.test(text));
}

/** A block of some other kind is read too, so that its sender is told what is wrong with it. */
function isPastedEvidence(block: string): boolean {
  return (
    hasSigns(block) ||
    (!isPastedAlert(block) && block.split('\n').filter((line) => /\d[ ,;\t]/.test(line)).length > 1)
  );
}

/** Slack escapes three characters, and makes a link of `k8s.io/…` even in a code block. */
function asTyped(text: string): string {
  return text
    .replaceAll(/<[a-z]+:[^|<>]*\|([^<>]*)>|<([a-z]+:[^|<>]*)>/gi, '$1$2')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}
