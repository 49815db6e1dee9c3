import { badSetting, messageOf } from '../../core/node/problem.ts';
import { truncate } from '../../core/node/units.ts';
import type { Setting, Values } from './settings.ts';

export type Env = Readonly<Record<string, string | undefined>>;

/** Reads every setting of a table, and reports all the bad ones at once. */
export function readSettings<T extends Readonly<Record<string, Setting>>>(
  table: T,
  env: Env,
  where = '',
): Values<T> {
  const faults: (readonly [cause: string, next: string])[] = [];
  const entries = Object.entries(table).map(([name, setting]) => {
    const text = unquote(env[name] ?? '') || setting.default;
    try {
      return [name, text === undefined ? null : setting.parse(text)];
    } catch (error) {
      // A token pasted into the wrong variable is still a secret.
      const hidden = setting.secret || /\b(xox[a-z]|xapp)-|:\/\//.test(text ?? '');
      const shown = hidden ? 'malformed' : JSON.stringify(truncate(text ?? '', 80));
      faults.push([
        `${name}${where} is ${shown}: ${messageOf(error)}.`,
        `${name}: ${setting.help}`,
      ]);
      return [name, null];
    }
  });
  if (faults.length === 0) return Object.fromEntries(entries) as Values<T>;
  throw badSetting(
    faults.map(([cause]) => cause).join('\n'),
    faults.map(([, next]) => next).join('\n'),
  );
}

/** `docker --env-file` keeps a value's quotes, and `echo` into a Secret adds a newline. */
function unquote(text: string): string {
  return text.trim().replace(/^(["'])((?:\\.|(?!\1).)*)\1$/s, '$2');
}
