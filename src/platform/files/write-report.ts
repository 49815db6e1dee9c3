import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, ProblemError } from '../../core/node/problem.ts';

/** Writes the report and its pictures into a folder, made if need be, and returns their paths. */
export async function writeReport(dir: string, report: readonly NamedBytes[]): Promise<string[]> {
  const files = report.map(({ name, bytes }) => ({ path: join(dir, name), bytes }));
  try {
    await mkdir(dir, { recursive: true });
    await Promise.all(files.map(({ path, bytes }) => writeFile(path, bytes)));
  } catch (error) {
    const problem = {
      code: 'report-not-written',
      cause: `The report could not be written to \`${dir}\`: ${messageOf(error)}.`,
      next: 'Name a folder that you may write to.',
    };
    throw new ProblemError(problem, { cause: error });
  }
  return files.map(({ path }) => path);
}

export interface NamedBytes {
  readonly name: string;
  readonly bytes: Uint8Array;
}
