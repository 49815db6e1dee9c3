/**
 * Compares `top` with `go tool pprof` on every profile below a folder, for every sample type, alone
 * and against the profile before it.
 *
 *   npx tsx bench/compare-pprof.ts [FOLDER]
 *
 * PPROF names a pprof binary to use in place of `go tool pprof`.
 */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { problemOf } from '../src/core/node/problem.ts';
import { decodeProfile } from '../src/core/profile/decode.ts';
import type { Profile, SampleType } from '../src/core/node/profile.ts';
import { type Top, top } from '../src/core/profile/top.ts';
import { unpack } from '../src/core/profile/unpack.ts';

interface Loaded {
  readonly path: string;
  readonly profile: Profile;
  /** pprof reads no names from a text profile, so only totals can be compared. */
  readonly isText: boolean;
}

export interface Comparison {
  readonly tables: number;
  readonly rows: number;
  readonly differences: readonly string[];
  readonly skipped: readonly string[];
}

const NOT_PROFILES = /(^|\/)(LICENSE|metrics\.txt(\.gz)?|.*\.md|.*\.json(\.gz)?)$/;

/** The tool's own binary starts faster than `go tool` does. Go 1.25 builds it on first use. */
export function findPprof(go = 'go'): string {
  const env = { ...process.env, CGO_ENABLED: '0' };
  return (
    process.env.PPROF ?? execFileSync(go, ['tool', '-n', 'pprof'], { env, encoding: 'utf8' }).trim()
  );
}

export function compareFolder(folder: string, pprof: string): Comparison {
  const result = { tables: 0, rows: 0, differences: [] as string[], skipped: [] as string[] };
  const previousByTypes = new Map<string, Loaded>();
  for (const file of load(folder, result.skipped)) {
    // pprof subtracts only profiles that were sampled alike.
    const types = JSON.stringify([file.profile.sampleTypes, file.profile.period]);
    const previous = file.isText ? undefined : previousByTypes.get(types);
    for (const base of previous ? [undefined, previous] : [undefined]) {
      for (const type of file.profile.sampleTypes) {
        const theirs = pprofTop(pprof, file.path, type, base?.path);
        const ours = top(file.profile, { sampleIndex: type.name, base: base?.profile });
        const label = `${file.path} ${type.name}${base ? ` less ${base.path}` : ''}`;
        const faults = file.isText ? totalFaults(ours, theirs) : tableFaults(ours, theirs);
        result.differences.push(...faults.map((fault) => `${label}: ${fault}`));
        result.tables++;
        result.rows += file.isText ? 0 : theirs.rows.length;
      }
    }
    if (!file.isText) previousByTypes.set(types, file);
  }
  return result;
}

function* load(folder: string, skipped: string[]): Generator<Loaded> {
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
    const path = join(folder, name);
    if (NOT_PROFILES.test(path) || !statSync(path).isFile()) continue;
    try {
      const bytes = readFileSync(path);
      const content = unpack(bytes);
      const isText = typeof content === 'string';
      if (isText && /^goroutine \d/.test(content))
        skipped.push(`${path}: pprof reads no stack dumps.`);
      else yield { path, profile: decodeProfile(bytes), isText };
    } catch (error) {
      skipped.push(`${path}: ${problemOf(error).cause}`);
    }
  }
}

function pprofTop(pprof: string, path: string, { name, unit }: SampleType, base?: string): Top {
  const flags = ['-top', '-nodefraction=0', '-nodecount=0', '-symbolize=none', `-unit=${unit}`];
  const text = execFileSync(
    pprof,
    [...flags, `-sample_index=${name}`, ...(base ? [`-base=${base}`] : []), path],
    { encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' },
  );
  const rows = text.matchAll(
    /^ *(-?\d+)\S* +\S+% +\S+% +(-?\d+)\S* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$/gm,
  );
  return {
    total: Number(/ of (\d+)\S* total/.exec(text)?.[1]),
    rows: [...rows].map(([, flat, cum, row = '']) => ({
      name: row,
      flat: Number(flat),
      cum: Number(cum),
    })),
  };
}

function totalFaults(ours: Top, theirs: Top): string[] {
  return ours.total === theirs.total ? [] : [`total ${ours.total}, pprof ${theirs.total}`];
}

function tableFaults(ours: Top, theirs: Top): string[] {
  // Addresses without a name are grouped by binary, and pprof may list one binary twice.
  const named = ({ rows }: Top): Map<string, string> =>
    new Map(
      rows
        .filter(({ name }) => !/^[[<].*[\]>]$/.test(name))
        .map(({ name, flat, cum }) => [name, `${flat}/${cum}`]),
    );
  const [left, right] = [named(ours), named(theirs)];
  return [
    ...totalFaults(ours, theirs),
    ...[...new Set([...left.keys(), ...right.keys()])]
      .filter((name) => left.get(name) !== right.get(name))
      .map((name) => `${name} ${left.get(name)}, pprof ${right.get(name)}`),
  ];
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? '').href) {
  const { tables, rows, differences, skipped } = compareFolder(
    process.argv[2] ?? 'recordings',
    findPprof(),
  );
  for (const line of skipped) console.log(`skipped ${line}`);
  for (const line of differences.slice(0, 40)) console.log(line);
  console.log(`${tables} tables, ${rows} rows, ${differences.length} differences`);
  process.exitCode = tables > 0 && differences.length === 0 ? 0 : 1;
}
