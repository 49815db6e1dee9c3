import { toNodeMemory } from '../../../core/node/node-memory.ts';
import { parseJson } from '../../../core/node/text.ts';
import { checkCount } from '../../../core/profile/refusals.ts';
import type { Measured } from './form.ts';

const MAX_BRACES = 200_000;

interface Piece {
  readonly node?: Piece;
  readonly nodeName?: unknown;
  readonly name?: unknown;
  readonly podRef?: unknown;
  readonly pods?: unknown;
  readonly workingSetBytes?: unknown;
}

/** Parts of a kubelet's `stats/summary`, as `jq` prints them or as someone cut them out. */
export function summaryPieces(text: string): Measured[] {
  if (!text.includes('"workingSetBytes"')) return [];
  const pieces = objectsIn(text).flatMap((piece) => [piece, piece.node ?? {}]);
  // Every cgroup has such a block, so only the command can say that it is the node's.
  const isOfNode = /\.node\.memory\b/.test(text);
  const node = {
    memory: isOfNode ? pieces.find((piece) => piece.workingSetBytes) : undefined,
    systemContainers: pieces.filter(({ name }) =>
      /^(kubelet|runtime|pods|misc)$/.test(String(name)),
    ),
    ...pieces.find((piece) => piece.nodeName),
  };
  const memory = toNodeMemory({
    node,
    pods: pieces.flatMap((piece) => piece.pods ?? (piece.podRef ? piece : [])),
  });
  if (!memory) return [];
  const nodeName = typeof node.nodeName === 'string' ? node.nodeName : undefined;
  const groups = [...memory.system.filter(({ name }) => name !== 'pods'), ...memory.pods];
  return [
    ...(memory.workingSetBytes === null ? [] : [{ nodeName, memory }]),
    ...groups.map(({ name, bytes, anonymousBytes }): Measured => {
      const unit = name.includes('/') ? 'kubepods' : name;
      return {
        nodeName,
        process: { program: name, unit, bytes: anonymousBytes ?? bytes, isCgroup: true },
      };
    }),
  ];
}

/** The outermost objects that are whole. */
function objectsIn(text: string): Piece[] {
  const opened: number[] = [];
  const spans: [from: number, to: number][] = [];
  for (const { 0: brace, index } of text.matchAll(/[{}]/g)) {
    checkCount(opened.length + spans.length, MAX_BRACES, 'objects');
    const from = brace === '{' ? void opened.push(index) : opened.pop();
    if (from === undefined) continue;
    while ((spans.at(-1)?.[0] ?? -1) > from) spans.pop();
    spans.push([from, index + 1]);
  }
  return spans.flatMap(([from, to]) => (parseJson(text.slice(from, to)) as Piece | null) ?? []);
}
