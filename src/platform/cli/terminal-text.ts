const CONTROLS = /[\p{Cc}\p{Bidi_Control}]/gu;

/** Text from a cluster or a file must not move the cursor, retitle the window or forge a line. */
export function printable(text: string): string {
  return text.replaceAll(CONTROLS, (control) => (/\s/.test(control) ? ' ' : ''));
}

/** JSON escapes only the first 32 control characters by itself. */
export function toJson(value: unknown): string {
  const escaped = JSON.stringify(value, null, 2).replaceAll(CONTROLS, (control) =>
    control === '\n' ? control : `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `${escaped}\n`;
}
