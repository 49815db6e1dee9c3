// A stop counts however it is put: one that was not meant costs an approver one command, and one
// that is missed can cost a node.

/** Punctuation, emoji, mentions and the words with which people lead up to a request. */
const LEAD_IN =
  /^(?:<[@!][^<>]*>|:[\w+-]+:|\/kubelet-check\S*|[^\p{L}\p{N}]|(?:hey|hi|hello|please|pls|plz|ok|okay|oh|no|wait|so|and|just|now|quick|quickly|urgent|can|could|would|you|we|need|to|let['’]?s)(?![a-z\d-]))*/iu;
/** `pause-1`, `stop.example.org` and `pause:3.9` are names. */
const WORD_ENDS = String.raw`(?![a-z\d/=-]|\.[a-z\d]|:\d)`;
const AUTO_RESTART = String.raw`auto[- ]?restart(?:s|ing)?${WORD_ENDS}`;
const ENDS = `(?:stop|end|cancel|disable|revoke|halt|abort)${WORD_ENDS}`;

const PAUSE = new RegExp(
  String.raw`^(?:auto-restart |rollout |restarts )?(?:pause|(?:stop|halt|abort|cancel)(?!(?: \S+)? (?:digest|snooz|alert)))${WORD_ENDS}(.*)`,
  'i',
);
/** "turn off auto-restart" */
const OFF_FIRST = new RegExp(
  `^(?:${ENDS}|(?:turn|switch|shut) off)(?: the| all)* ${AUTO_RESTART}()(.*)`,
  'i',
);
/** "auto-restart LEAK off", but not a selector's `mode in (on, off)`, nor "until month end". */
const OFF_LAST = new RegExp(
  String.raw`^(?:(?:turn|switch|shut)(?: the| all)* )?${AUTO_RESTART}(?:(.*?)(?<!=) [*_-]*off${WORD_ENDS}(?![^(]*\))|((?:(?! (?:until|till|for) ).)*?) ${ENDS})(.*)`,
  'i',
);

/** What surrounds the "off", if a tidied text begins by ending standing approvals. */
export function autoRestartOffIn(text: string): { before: string; after: string } | null {
  const words = text.replace(LEAD_IN, '');
  const [isOff, ...parts] = OFF_FIRST.exec(words) ?? OFF_LAST.exec(words) ?? [];
  const after = parts.pop() ?? '';
  return isOff ? { before: parts.join(''), after } : null;
}

/** What follows the word, if a tidied text begins with a pause. */
export function pauseIn(text: string): string | null {
  return PAUSE.exec(text.replace(LEAD_IN, ''))?.[1] ?? null;
}

const LINKING = new Set(['all', 'the', 'restarts', 'in', 'on', 'for', 'and', 'cluster', 'now']);

/** The names with which words begin. Later ones may be the exception, as in "all except prod". */
export function leadingNames(
  words: readonly string[],
  isName: (word: string) => boolean,
): string[] {
  const end = words.findIndex((word) => !isName(word) && !LINKING.has(word));
  return words.slice(0, end < 0 ? undefined : end).filter(isName);
}

/** For the words of a command, which are in lower case. */
export function isOneOf(names: readonly string[]): (word: string) => boolean {
  return (word) => names.some((name) => name.toLowerCase() === word);
}
