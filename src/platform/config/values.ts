import { DAY_MS, formatDuration, parseDurationMs, SECOND_MS } from '../../core/node/units.ts';

/** Turns a setting's text into its value, or throws an error that says what was expected. */
export type Parser<T> = (text: string) => T;

export const anyText: Parser<string> = (text) => text;

export function matching(pattern: RegExp, expected: string): Parser<string> {
  return (text) => {
    if (!pattern.test(text)) throw new Error(`expected ${expected}`);
    return text;
  };
}

export function oneOf<const T extends string>(...choices: readonly T[]): Parser<T> {
  return (text) => {
    const choice = choices.find((candidate) => candidate === text.toLowerCase());
    if (choice === undefined) throw new Error(`expected one of ${choices.join(', ')}`);
    return choice;
  };
}

export const flag: Parser<boolean> = (text) => {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw new Error('expected true or false');
};

export function integer(min: number, max: number): Parser<number> {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new Error(`expected a whole number from ${min} to ${max}`);
  };
}

/** Only with its sign: a bare "1" could mean 1% or all. */
export const percentage: Parser<number> = (text) => {
  const amount = text === '0' ? 0 : Number(/^(\d+(?:\.\d+)?)\s*%$/.exec(text)?.[1]);
  if (!(amount <= 100)) throw new Error('expected a percentage such as 80%');
  return amount / 100;
};

export const nodesOrShare: Parser<{ nodes: number } | { share: number }> = (text) => {
  const share = Number(/^(\d+(?:\.\d+)?)\s*%$/.exec(text)?.[1]) / 100;
  if (share > 0 && share <= 1) return { share };
  if (/^[1-9]\d{0,5}$/.test(text)) return { nodes: Number(text) };
  throw new Error('expected a number of nodes such as 5, or a share such as 10%');
};

// Node's timers fire at once when given more than this.
const MAX_DURATION_MS = 2 ** 31 - 1;

export function duration({ orZero = false, maxMs = MAX_DURATION_MS } = {}): Parser<number> {
  return (text) => {
    const ms = parseDurationMs(text);
    if (ms === null) throw new Error('expected a duration with its unit, such as 90s, 5m or 2h');
    if ((ms < SECOND_MS && !(orZero && ms === 0)) || ms > maxMs) {
      throw new Error(`expected 1 s to ${formatDuration(maxMs - (maxMs % DAY_MS))}`);
    }
    return ms;
  };
}

export function url(...schemes: readonly string[]): Parser<string> {
  return (text) => {
    const parsed = URL.canParse(text) ? new URL(text) : null;
    if (parsed?.host && schemes.includes(parsed.protocol.slice(0, -1))) return text;
    throw new Error(
      `expected a URL that starts with ${schemes.map((s) => `${s}://`).join(' or ')}`,
    );
  };
}

export function listOf<T>(item: Parser<T>, separator = /[\s,;]+/): Parser<readonly T[]> {
  return (text) =>
    text
      .split(separator)
      .map((part) => part.trim())
      .filter(Boolean)
      .map(item);
}

export const channelId = matching(
  /^[CGD][A-Z0-9]{2,}$/,
  "a channel's id such as C0123456789, not its name",
);
