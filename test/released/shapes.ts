/** The types seen at each path, such as `{ "$.rows[].flat": "null|number" }`. */
export type Shape = Record<string, string>;

export function shapeOf(samples: readonly unknown[]): Shape {
  const typesByPath = new Map<string, Set<string>>();
  function visit(value: unknown, path: string) {
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    typesByPath.set(path, (typesByPath.get(path) ?? new Set<string>()).add(type));
    if (Array.isArray(value)) for (const item of value) visit(item, `${path}[]`);
    if (type !== 'object') return;
    for (const [key, item] of Object.entries(value as object)) visit(item, `${path}.${key}`);
  }
  for (const sample of samples) visit(sample, '$');
  return Object.fromEntries(
    [...typesByPath].map(([path, types]) => [path, [...types].toSorted().join('|')]),
  );
}

/** What a reader of the frozen shape would trip over. */
export function breaksOf(frozen: Shape, current: Shape) {
  return Object.entries(frozen).flatMap(([path, types]) => {
    const now = current[path];
    if (now === undefined) return [`${path} is gone`];
    // A field that could be null may be filled in. One that was only seen empty has no known type.
    const isFine = types === 'null' || now === types || now === types.replace('null|', '');
    return isFine ? [] : [`${path} was ${types}, and is ${now}`];
  });
}

/** The header line, as it is written. */
export const columnsOf = (csv: string) => csv.split(/\r?\n/)[0]!.split(',');

/** The bot's own metrics: those of Node.js come and go with its version. */
export function metricsOf(text: string) {
  const declared = [...text.matchAll(/^# TYPE (kubelet_check_\w+) (\w+)/gm)];
  return Object.fromEntries(
    declared.map(([, name, type]) => {
      const sample = new RegExp(`^${name}[{ ].*`, 'm').exec(text)?.[0];
      const labels = sample?.match(/\w+(?==")/g)?.toSorted() ?? [];
      return [name!, { type: type!, ...(sample && { labels }) }];
    }),
  );
}
