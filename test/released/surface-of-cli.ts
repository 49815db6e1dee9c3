import { join } from 'node:path';
import pMap from 'p-map';
import { MIB } from '../../src/model/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { CURRENT_BUILD, runBuild } from './builds.ts';
import { columnsOf, shapeOf } from './shapes.ts';

const RECORDINGS = join(CURRENT_BUILD, 'recordings');

/** Between them they fill in every part of a diagnosis. */
const NODES: FaultyNode[] = [
  { name: 'leaking', recording: 'context-leak', version: 'v1.36.1', availableBytes: 300 * MIB },
  { name: 'fixed', version: 'v1.36.3', labels: { pool: 'well' } },
  { name: 'young', recording: 'context-leak-restarted', version: 'v1.36.3' },
  { name: 'streams', recording: 'held-log-streams' },
  { name: 'down', failure: 'down', labels: { pool: 'silent' } },
  ...[1, 2, 3, 4, 5, 6].map((number) => ({ name: `peer-${number}` })),
];

/** `RECORDINGS` and `OUT` stand for folders. */
const COMMAND_LINES = [
  'check leaking --json',
  'check fixed --json',
  'check young --json',
  'check down --json',
  'check nowhere',
  'scan --json',
  'scan --csv -l pool=well',
  'scan -l pool=silent',
  'scan -l pool=none',
  'scan --json --csv',
  'capture fixed OUT',
  'analyze RECORDINGS/context-leak --json',
  'analyze RECORDINGS/healthy-busy --json',
  'analyze RECORDINGS/held-log-streams --json',
  'analyze RECORDINGS/context-leak/20261225T095319Z/heap.pb.gz --json',
  'analyze OUT/absent',
  'top RECORDINGS/context-leak/20261225T095319Z/heap.pb.gz --json',
  'top OUT/absent',
  'audit',
  'no-such-command',
  '--version',
];

export async function readCliSurface(build: string, folder: string) {
  const cluster = await startFaultyCluster({ nodes: NODES });
  const env = { KUBECONFIG: cluster.kubeconfig, DATA_DIR: join(folder, 'absent') };
  const run = async (line: string) => {
    const args = line
      .split(' ')
      .map((arg) => arg.replace(/^RECORDINGS/, RECORDINGS).replace(/^OUT/, folder));
    return { line, ...(await runBuild(build, args, env)) };
  };
  try {
    const runs = await pMap(COMMAND_LINES, run, { concurrency: 2 });
    const shapeFor = (command: string) =>
      shapeOf(
        runs
          .filter(({ line }) => line.startsWith(command) && line.endsWith('--json'))
          .map(({ stdout }) => JSON.parse(stdout)),
      );
    const csv = runs.find(({ line }) => line.startsWith('scan --csv'))!.stdout;
    return {
      commands: await readCommands(build),
      exitStatuses: Object.fromEntries(runs.map(({ line, status }) => [line, status])),
      json: Object.fromEntries(['check', 'scan', 'analyze', 'top'].map((c) => [c, shapeFor(c)])),
      csv: { scan: columnsOf(csv) },
    };
  } finally {
    await cluster.close();
  }
}

/** Each command's arguments and flags, from its help. What a value is called there is left out. */
async function readCommands(build: string) {
  const help = async (...args: string[]) => (await runBuild(build, [...args, '--help'])).stdout;
  const unnamed = (text: string) => text.replaceAll(/(?<=[<[])[\w-]+/g, 'value');
  const listed = (await help()).split('Commands:')[1]!.matchAll(/^ {2}(?!help)([a-z][\w-]*)/gm);
  const read = async ([, name]: RegExpExecArray) => {
    const text = await help(name!);
    const usage = /^Usage: .*/.exec(text)![0];
    const flags = [...text.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( [<[]\S+)?/gm)].flatMap(
      ([, short, long, value = '']) =>
        [short, long].flatMap((flag) => (flag ? [flag + unnamed(value)] : [])),
    );
    return [name!, { arguments: unnamed(usage.match(/<\S+>/g)?.join(' ') ?? ''), flags }] as const;
  };
  return Object.fromEntries(await pMap(listed, read, { concurrency: 2 }));
}
