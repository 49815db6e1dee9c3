// Reports are pasted into trackers, where text from a cluster must not become markup or a mention.

const oneLine = (text: string): string => text.replaceAll(/[\p{Cc}\u2028\u2029]+/gu, ' ');

/** A run of backticks that nothing in the text can close. */
function fenceFor(text: string, minLength: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(minLength, longest + 1));
}

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? ' ' : '';
  return fence + padding + oneLine(text) + padding + fence;
}

export function codeBlock(lines: readonly string[]): string {
  const fence = fenceFor(lines.join('\n'), 3);
  return [`${fence}text`, ...lines.map(oneLine), fence].join('\n');
}

/** Plain text in which backticks mark code, as a Note or a Problem has it. */
export function prose(text: string): string {
  return oneLine(text)
    .trim()
    .split(/(`[^`]+`|@[\w/-]+)/)
    .map((part, index) =>
      // A backslash does not stop a mention; a code span does.
      index % 2 === 1 ? code(part.replaceAll('`', '')) : part.replaceAll(/[\\`*_~[\]<>&]/g, '\\$&'),
    )
    .reduce((all, part) => all + (all.endsWith('`') && part.startsWith('`') ? ' ' : '') + part)
    .replace(/^[#+=-]/, '\\$&');
}

/** Cells are Markdown already. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}
