import { parseJson } from '../../../core/node/text.ts';
import { inPieces } from '../../../core/profile/lines.ts';

/** The fields of `journalctl -o json`, and of Docker's log files. */
interface Entry {
  readonly MESSAGE?: unknown;
  readonly log?: unknown;
  readonly _HOSTNAME?: unknown;
  readonly SYSLOG_IDENTIFIER?: unknown;
  readonly _PID?: unknown;
}

/** Whether more follows a first line that is a whole JSON value. A document is one value. */
export function isJsonLog(text: string): boolean {
  const trimmed = text.trim();
  const end = trimmed.indexOf('\n');
  return end !== -1 && Boolean(parseJson(trimmed.slice(0, end)));
}

/** Rewrites entries as syslog's lines. Go prints a crash as plain text, so other lines stay. */
export function asPlainLog(text: string): string {
  return inPieces(text, /\n/, (piece) =>
    piece.replaceAll(/^\{.*"(?:MESSAGE|log)".*/gm, asPlainLine),
  );
}

function asPlainLine(line: string): string {
  const entry = parseJson(line) as Entry | null;
  const message = entry?.MESSAGE ?? entry?.log;
  return entry && typeof message === 'string' ? prefixOf(entry) + message.trimEnd() : line;
}

/** The time only makes it a prefix: nothing reads it. */
function prefixOf({ _HOSTNAME: host, SYSLOG_IDENTIFIER: program, _PID: pid }: Entry): string {
  if (typeof program !== 'string') return '';
  return `00:00:00 ${typeof host === 'string' ? `${host} ` : ''}${program}${typeof pid === 'string' ? `[${pid}]` : ''}: `;
}
