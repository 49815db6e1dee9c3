import { execFile } from 'node:child_process';
import { parseAllDocuments } from 'yaml';

/** Runs a program with `input` on its standard input, and rejects with what it said. */
export function run(program: string, args: string[], { input = '', env = {}, cwd = '.' } = {}) {
  return new Promise<string>((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr + stdout || error.message)) : resolve(stdout),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}

export async function renderChart(values: object = {}, ...flags: string[]) {
  const args = ['template', 'kubelet-check', 'manifests/chart', '-n', 'bots', '-f', '-', ...flags];
  const input = JSON.stringify({ image: { repository: 'bot' }, ...values });
  const text = await run('helm', args, { input });
  const objects = parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  return { text, objects, all, one: (kind: string) => all(kind)[0] };
}
