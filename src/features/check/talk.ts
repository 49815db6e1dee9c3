import { isPastedAlert, labelSetsIn } from '../../core/node/pasted-alert.ts';
import { wordsIn } from '../../platform/slack/command-text.ts';
import { type Around, type Command, mistypedHint } from '../../platform/slack/command.ts';

/** A sentence, as opposed to a list of names or a pasted alert. */
export interface Talk {
  readonly kind: 'question' | 'thanks' | 'other';
  /** They count only if one is a node's whole name. */
  readonly words: readonly string[];
  /** Those of a question that can only be meant as names. */
  readonly names: readonly string[];
  /** For a sentence that may be asking for a command: what did not happen. */
  readonly notDone: string | null;
}

const ASKS_WHY = /^(why|how|who|when|where|which|what('?s|’s)?|explain|cause|reason)$/;
const THANKS = /^(thanks?|thx|ty|cheers)$/;
const REMARK =
  /^(ok(ay)?|yes|yep|no|sure|done|ack|lgtm|approved?|good|great|nice|cool|perfect|awesome|sorry|lol|wow|hm+|the|this|that|it|we|you|is|are|and|at|about|looks|seems|now)$/;
const EMOJI_OR_MENTION =
  /(?<!\S)(:[\w+-]+:)+(?!\S)|<[@!][^>]*>|\p{Extended_Pictographic}[\p{M}\p{Sk}]*/gu;
/** `node-1`, `shop/cart` or an address, but not `on-call` or `3am`. */
const NAME = /[a-z]-.*\d|[a-z]\/[a-z]|^\d+(\.\d+){3}/;

/** `isList` if the text's `keyword`, its first word, says that names follow. */
export function talkIn(text: string, { keyword, commands }: Around, isList: boolean): Talk | null {
  const words = wordsIn(text.replaceAll(EMOJI_OR_MENTION, ' '));
  // Whoever mistypes a command must hear that nothing was done.
  const isTypo = !isChatWord(words[0] ?? '') && mistypedHint(commands, keyword) !== null;
  if (!isChat(words, isList) || isTypo || text.includes('=') || labelSetsIn(text).length > 0)
    return null;

  const names = words.filter((word) => NAME.test(word));
  const asksWhy = words.slice(0, 3).some((word) => ASKS_WHY.test(word));
  const asks = asksWhy || text.endsWith('?');
  if (!asks && names.length > 0 && isPastedAlert(text)) return null;
  const notDone = asksWhy ? null : notDoneIn(words, commands);
  if (asks || keyword === 'check') return { kind: 'question', words, names, notDone };
  const kind = words.some((word) => THANKS.test(word)) ? 'thanks' : 'other';
  return { kind, words, names: [], notDone };
}

/** Several plain words are chat in any language. A single one may be a workload's name. */
function isChat(words: readonly string[], isList: boolean): boolean {
  const isPlain = words.every((word) => /^[\p{L}'’]+$/u.test(word));
  return words.some(isChatWord) || (isPlain && !isList && words.length !== 1);
}

function isChatWord(word: string): boolean {
  return [ASKS_WHY, THANKS, REMARK].some((kind) => kind.test(word));
}

function notDoneIn(words: readonly string[], commands: readonly Command[]): string | null {
  const meant = commands.find(
    ({ name, notDone, mistakenAs = [] }) =>
      notDone && [name, ...mistakenAs].some((each) => words.includes(each)),
  );
  return meant ? `${meant.notDone}. For the command, type \`/kubelet-check ${meant.name}\`.` : null;
}
