import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import { MIB } from '../../src/core/node/units.ts';
import { type FaultyNode, startFaultyCluster } from '../support/faulty-cluster.ts';
import { CURRENT_BUILD, runBuild } from './builds.ts';
import { type Shape, columnsOf, shapeOf } from './shapes.ts';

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

/** A cluster of its own, so that what earlier releases showed of the first stays comparable. */
const TROUBLED: FaultyNode[] = [
  {
    name: 'short',
    memoryPressure: true,
    evictions: 1,
    runtimeBytes: 200 * MIB,
    podBytes: { 'kube-system/cilium-x7k2p': 300 * MIB },
    pods: [
      {
        metadata: { namespace: 'shop', name: 'cart-0' },
        status: { phase: 'Failed', reason: 'Evicted', conditions: [] },
      },
    ],
  },
  { name: 'affected', recording: 'context-leak-restarted', version: 'v1.36.1' },
];

/** The JSON of each has a shape of its own. */
const FURTHER_LINES = [
  'check short --json --fail-on node --kubeconfig TROUBLED',
  'check shop/cart-0 --json --kubeconfig TROUBLED',
  'check affected --json --fail-on affected --kubeconfig TROUBLED',
  'scan --json --fail-on suspect,unverified --kubeconfig TROUBLED',
  'versions --json',
  'analyze RECORDINGS/runtime-exec-leak --json --fail-on others',
  'analyze RECORDINGS/context-leak RECORDINGS/held-log-streams --json --report OUT/report',
  'slack-app --json --files',
];

/** `RECORDINGS` and `OUT` stand for folders, and `TROUBLED` for a kubeconfig. */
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
  'scan --fail-on everything',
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
  const troubled = await startFaultyCluster({ nodes: TROUBLED });
  const env = { KUBECONFIG: cluster.kubeconfig, DATA_DIR: join(folder, 'absent') };
  const run = async (line: string) => {
    const args = line
      .split(' ')
      .map((arg) => arg.replace(/^RECORDINGS/, RECORDINGS).replace(/^OUT/, folder))
      .map((arg) => (arg === 'TROUBLED' ? troubled.kubeconfig : arg));
    return { line, ...(await runBuild(build, args, env)) };
  };
  try {
    const runs = await pMap(COMMAND_LINES, run, { concurrency: 2 });
    const further = await pMap(FURTHER_LINES, run, { concurrency: 2 });
    const shapeFor = (command: string) =>
      shapeOf(
        runs
          .filter(({ line }) => line.startsWith(command) && line.endsWith('--json'))
          .map(({ stdout }) => JSON.parse(stdout)),
      );
    const captured = runs.find(({ line }) => line.startsWith('capture'))!.stdout.trim();
    const csv = runs.find(({ line }) => line.startsWith('scan --csv'))!.stdout;
    return {
      commands: await readCommands(build),
      exitStatuses: Object.fromEntries(
        [...runs, ...further].map(({ line, status }) => [line, status]),
      ),
      json: Object.fromEntries([
        ...['check', 'scan', 'analyze', 'top'].map((command) => [command, shapeFor(command)]),
        ...further.map(({ line, stdout }) => [line, shapeOf([JSON.parse(stdout)])]),
      ]) as Record<string, Shape>,
      files: [
        ...readdirSync(join(folder, 'report')).map((name) => `report/${name}`),
        ...readdirSync(captured).map((name) => `capture/${name}`),
      ],
      csv: { scan: columnsOf(csv) },
    };
  } finally {
    await Promise.all([cluster.close(), troubled.close()]);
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
