import { ProblemError } from '../node/problem.ts';
import { parseJson } from '../node/text.ts';
import { formatCount, truncate } from '../node/units.ts';

const SAVE_AGAIN = 'Save it again with `kubelet-check capture NODE DIR`.';

export function emptyFile(): ProblemError {
  return new ProblemError({
    code: 'file-empty',
    cause: 'The file is empty: the command that wrote it probably failed.',
    next: SAVE_AGAIN,
  });
}

export function cutOff(detail: string): ProblemError {
  return new ProblemError({
    code: 'file-cut-off',
    cause: `The file is cut off or damaged: ${detail}.`,
    next: SAVE_AGAIN,
  });
}

/** `what` completes the limit, as in "10,000 processes". */
export function checkCount(count: number, limit: number, what: string): void {
  if (count > limit) throw tooLarge(`${formatCount(limit)} ${what}`);
}

/** For refusing a text that has too many of a mark before any time goes into reading it. */
export function checkMarks(text: string, mark: string, limit: number, what: string): void {
  let count = 0;
  for (let at = text.indexOf(mark); at !== -1; at = text.indexOf(mark, at + 1))
    checkCount(++count, limit, what);
}

export function tooLarge(limit: string): ProblemError {
  return new ProblemError({
    code: 'file-too-large',
    cause: `The file is too large: the limit is ${limit}, far above what a kubelet writes.`,
    next: 'Check that it is the right file. For a text dump, save the profile without `?debug=`.',
  });
}

export function mangled(): ProblemError {
  return new ProblemError({
    code: 'file-mangled',
    cause: "The file is binary data that was saved as text, as PowerShell's `>` does, and is lost.",
    next: 'Save it again with `kubelet-check capture NODE DIR`, or redirect in `cmd.exe`.',
  });
}

export function notAProfile(what: string, next = SAVE_AGAIN): ProblemError {
  return new ProblemError({ code: 'not-a-profile', cause: `The file is ${what}.`, next });
}

/** Says what a text is, given that it is no Go profile. */
export function explainText(text: string): ProblemError {
  const start = text.trimStart();
  const error = savedError(start);
  if (error !== null) {
    return new ProblemError({
      code: 'saved-error',
      cause: `The file holds an error that was saved in place of the data: "${truncate(error, 300)}".`,
      next: 'Mend what the error names, then save it again with `kubelet-check capture NODE DIR`.',
    });
  }
  if (/^--- (heapz|contentionz) \d+ ---/.test(start)) {
    return notAProfile("a profile in Java's text format", 'Read it with `go tool pprof`.');
  }
  if (start.startsWith('<')) return notAProfile('an HTML or XML page, not a profile');
  if (/^[ \t]*flat\s+flat%/m.test(start.slice(0, 2000))) {
    return notAProfile("pprof's printed table, which has no stacks", 'Give the profile itself.');
  }
  const firstLine = truncate(start.slice(0, 200).split('\n', 1)[0] ?? '', 60);
  return notAProfile(
    `text in no form that can be read; it starts "${firstLine}"`,
    'Give the output of `free -h; ps aux` on the node, or of `kubectl describe node`. `analyze` also takes profiles, metrics, logs of OOM kills and evictions, and tables of times and sizes.',
  );
}

/** What the API server, the kubelet and kubectl print in place of a body. */
const ERROR_TEXT =
  /^(error\b|unable to connect|the connection to the server|unauthorized|forbidden|404 page not found|unknown profile|profiling endpoint is disabled|debug endpoints are disabled)/i;

function savedError(text: string): string | null {
  if (text.length > 10_000) return null;
  if (ERROR_TEXT.test(text)) return text.split('\n', 1)[0] ?? '';
  const json = parseJson(text) as { kind?: unknown; message?: unknown } | null;
  return json?.kind === 'Status' ? String(json.message) : null;
}
