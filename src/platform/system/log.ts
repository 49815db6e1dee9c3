import { type Logger, type DestinationStream, pino } from 'pino';
import { RepeatLimiter } from './repeat-limiter.ts';

export type Log = Logger;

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

const HELD_BACK = 'Repeats of a line were left out';
/** A fault repeats at these levels. Lower ones tell what people did, or were asked for. */
const LIMITED_LEVELS = new Set(['warn', 'error']);

/**
 * JSON lines, scrubbed as text on their way out, so a secret is caught whatever field holds it.
 * Warnings and errors that repeat are limited.
 */
export function createLog({ level, secrets = [], destination }: LogOptions): Log {
  const escaped = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .map((secret) => JSON.stringify(secret).slice(1, -1));
  const scrub = (line: string): string =>
    escaped
      .reduce((text, secret) => text.replaceAll(secret, '[secret]'), line)
      .replaceAll(SECRET_SHAPES, '[secret]');
  const limiter = new RepeatLimiter((line, count) => log.warn({ line, count }, HELD_BACK));
  const log: Log = pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: {
        streamWrite: scrub,
        logMethod(args, write, severity) {
          const isLimited = LIMITED_LEVELS.has(this.levels.labels[severity] ?? '');
          const kind = isLimited ? kindOf(args, this.bindings()) : null;
          if (kind === null || limiter.admits(kind)) write.apply(this, args);
        },
      },
    },
    destination,
  );
  return log;
}

/** What repeats of a line share, so that one noisy job hides no other. Null if none may be lost. */
function kindOf([first, second]: readonly unknown[], bindings: object): string | null {
  const fields: Record<string, unknown> = { ...bindings, ...(typeof first === 'object' && first) };
  const message = typeof first === 'string' ? first : second;
  if ('audit' in fields || message === HELD_BACK) return null;
  const parts = [message, fields.cluster, fields.job, fields.code];
  return parts.filter((part) => typeof part === 'string').join(', ');
}

export const SILENT_LOG: Log = createLog({ level: 'silent' });
