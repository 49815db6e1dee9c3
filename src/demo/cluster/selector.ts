type Labels = Readonly<Record<string, string | undefined>>;
type Test = (labels: Labels) => boolean;

/** Reads a label or field selector; null if it is malformed. */
export function parseSelector(selector: string): Test | null {
  if (selector.trim() === '') return () => true;
  const tests = selector.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()));
  if (tests.includes(null)) return null;
  return (labels) => tests.every((test) => test?.(labels));
}

function parseTerm(term: string): Test | null {
  const [, not, name] = /^(!?)\s*([\w./-]+)$/.exec(term) ?? [];
  if (name) return (labels) => Object.hasOwn(labels, name) === !not;
  const [, key, operator, list = ''] =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(term) ??
    /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/.exec(term) ??
    [];
  if (!key) return null;
  const values: unknown[] = list.split(',').map((value) => value.trim());
  const isNegated = operator === '!=' || operator === 'notin';
  return (labels) => values.includes(labels[key]) !== isNegated;
}
