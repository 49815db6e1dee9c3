import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';

export function readFileSurface(build: string) {
  const read = (path: string) => readFileSync(join(build, path), 'utf8');
  // The file is generated from the table of settings, and another test keeps it so.
  const settings = [...read('.env.example').matchAll(/^#?([A-Z][A-Z\d_]+)=(.*)$/gm)];
  return {
    programs: JSON.parse(read('package.json')).bin as Record<string, string>,
    settings: Object.fromEntries(settings.map(([, name, value]) => [name!, value!])),
    chartValues: parse(read('manifests/chart/values.yaml')) as object,
  };
}
