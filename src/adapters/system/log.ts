import { type DestinationStream, pino } from 'pino';
import type { Log } from '../../services/ports/log.ts';

export interface LogOptions {
  readonly level: string;
  readonly secrets?: readonly string[];
  readonly destination?: DestinationStream;
}

// Tokens, response URLs and socket tickets, which libraries repeat in their errors.
const SECRET_SHAPES =
  /\b(?:xox[a-z]|xapp)-[\w-]+|https?:\/\/[^\s"\\]*\/(?:commands|actions|services|response|upload)\/[^\s"\\]+|wss?:\/\/[^\s"\\]+/g;

/** Scrubbing a password such as `1` would garble every line, and so give it away. */
const MIN_SECRET_LENGTH = 5;

/** JSON lines, scrubbed as text on their way out, so a secret is caught whatever field holds it. */
export function createLog({ level, secrets = [], destination }: LogOptions): Log {
  const escaped = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .map((secret) => JSON.stringify(secret).slice(1, -1));
  const scrub = (line: string): string =>
    escaped
      .reduce((text, secret) => text.replaceAll(secret, '[secret]'), line)
      .replaceAll(SECRET_SHAPES, '[secret]');
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: scrub },
    },
    destination,
  );
}

export const SILENT_LOG: Log = createLog({ level: 'silent' });
