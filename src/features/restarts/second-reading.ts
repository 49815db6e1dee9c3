import { uniq } from 'es-toolkit/array';
import { hostOf } from '../../core/node/alert-labels.ts';
import { componentOf, type Restartable, theProgram } from '../../core/node/node-process.ts';
import { possibleNamesIn } from '../../core/node/pasted-alert.ts';
import { badCommand, type ProblemError } from '../../core/node/problem.ts';
import { truncate } from '../../core/node/units.ts';
import { findCluster } from '../../platform/access/clusters.ts';
import type { Cluster } from '../../platform/kube/cluster.ts';
import { type FoundNode, namesOf, searchNodes } from '../nodes/index.ts';
import { restartHint } from './rules/restart-command.ts';

/** An emergency needs no click, so nobody sees how it was read before it runs. */
export interface Emergency {
  readonly target: FoundNode;
  readonly component: Restartable | undefined;
  readonly reason: string;
  /** The node is the thread's, and was not typed. */
  readonly isImplied: boolean;
  /** The node's containerd leaks, or waits for a restart. */
  readonly isRuntimeAtIssue: boolean;
}

/** Why the command may mean something else, and what, if that is known. */
interface Doubt {
  readonly why: string;
  readonly target?: FoundNode | undefined;
  readonly component?: Restartable;
}

/** Null if the command has one reading. Otherwise a refusal with the command for each. */
export async function secondReading(
  clusters: readonly Cluster[],
  emergency: Emergency,
): Promise<ProblemError | null> {
  const words = possibleNamesIn(emergency.reason.toLowerCase().replaceAll(/['’]s\b|[[\]~]/g, ' '))
    .map((word) => word.replaceAll(/^_+|[_.:!?…]+$/g, ''))
    .filter((word) => /[\p{L}\p{N}]/u.test(word));
  const doubt = (await doubtOfNode(clusters, emergency, words)) ?? doubtOfFlags(emergency, words);
  if (!doubt) return null;
  const hintFor = ({ cluster, node }: FoundNode, component?: Restartable): string =>
    restartHint(cluster.name, { node: node.name, component }, { isEmergency: true });
  const hints = uniq([
    hintFor(emergency.target, emergency.component),
    hintFor(doubt.target ?? emergency.target, doubt.component ?? emergency.component),
  ]);
  return badCommand(
    `Nothing was restarted. That would restart ${theProgram(emergency)} on \`${emergency.target.node.name}\`, but ${doubt.why}.`,
    `Type ${hints.join(' or ')}, with a reason that has no flag and begins with no name.`,
  );
}

const LINKING = /^(and|also|or|plus|in|on|for|cluster|node|&|\+)$/;
/** `node-2`, `x7k2` or an address, and not `3` or `5xx`. */
const LIKE_A_NAME = /^[a-z].*\d|^\d+\.\d+\.\d+\.\d+/;

/** A typed name gives way only to a name that follows it at once. A thread's gives way to any. */
async function doubtOfNode(
  clusters: readonly Cluster[],
  { target, reason, isImplied }: Emergency,
  words: readonly string[],
): Promise<Doubt | null> {
  const first = words.find((word) => !LINKING.test(word)) ?? '';
  const spaced = [...reason.toLowerCase().matchAll(/([a-z]+) (\d+)\b/g)]
    .filter(({ index }) => isImplied || index === 0)
    .map(([, stem, number]) => `${stem}-${number}`);
  const known = (await searchNodes(clusters, '')).map((found) => ({
    found,
    names: namesOf(found.node),
  }));
  const own = { found: target, names: namesOf(target.node) };
  for (const word of [...(isImplied ? words : [first]), ...spaced]) {
    const path = hostOf(word).split('/');
    const name = hostOf(path.at(-1) ?? '');
    const cluster = findCluster(clusters, path[0] ?? '');
    const isElsewhere = !!cluster && cluster !== target.cluster;
    // People shorten a long name to its last part.
    const isLikeAName = LIKE_A_NAME.test(name);
    const isCalled = ({ found, names }: typeof own): boolean =>
      names.has(name) || (isLikeAName && found.node.name.endsWith(`-${name}`));
    if (!isElsewhere && isCalled(own)) continue;
    const why = `the reason names \`${truncate(word, 100)}\``;
    const among = known.filter(({ found }) => !cluster || found.cluster === cluster);
    const other = among.find(isCalled);
    if (other) return { why, target: other.found };
    const isNamesake = ({ node }: FoundNode): boolean => node.name === target.node.name;
    if (isElsewhere) return { why, target: among.map(({ found }) => found).find(isNamesake) };
    // A mistyped name, or one of a cluster that does not answer, is in no list.
    if (isImplied && word === first && !cluster && isLikeAName) return { why };
  }
  return null;
}

const FLAG = /(?<!\S)[(*_]?--?(runtime|containerd|dry-run|cluster|context|node)(?![a-z\d-])/gi;

function doubtOfFlags(emergency: Emergency, [first = '']: readonly string[]): Doubt | null {
  const { reason, isImplied, isRuntimeAtIssue } = emergency;
  const isKubelet = componentOf(emergency) === 'kubelet';
  for (const { 0: flag, 1: name = '', index } of reason.matchAll(FLAG)) {
    // "its --containerd flag" speaks of a flag, and gives none.
    const isSpokenOf =
      /\b(the|its|a|our) $/i.test(reason.slice(0, index)) &&
      /^ (flag|option|setting)/i.test(reason.slice(index + flag.length));
    const isProgram = /runtime|containerd/i.test(name);
    if (isSpokenOf || (isProgram && !isKubelet)) continue;
    return { why: `the reason has \`--${name}\``, ...(isProgram && { component: 'runtime' }) };
  }
  if (first.startsWith('-')) return { why: 'the reason begins with a flag' };
  if (isKubelet && /^(containerd|runtime)$/.test(first)) {
    return { why: `the reason begins with \`${first}\``, component: 'runtime' };
  }
  if (isKubelet && isImplied && isRuntimeAtIssue) {
    return { why: 'this thread may be about its containerd', component: 'runtime' };
  }
  return null;
}
