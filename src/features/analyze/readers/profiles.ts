import { platformOfCode, programOfCode } from '../../../core/diagnosis/programs/identify.ts';
import type { FileNote } from '../../../core/node/file-note.ts';
import { type Profile, kindOf } from '../../../core/node/profile.ts';
import { readGoText } from '../../../core/profile/go-text.ts';
import { type Dump, readDumps } from '../../../core/profile/goroutine-dump.ts';
import { hasPrintedTable, readPrintedTables } from '../../../core/profile/printed-table.ts';
import { decodeProtobuf } from '../../../core/profile/protobuf.ts';
import { cutOff, notAProfile } from '../../../core/profile/refusals.ts';
import type { Parts } from './parts.ts';
import { transcriptOf } from './transcript.ts';

/** A dump states no total. One with fewer goroutines than an idle process has is a part. */
const FEWEST_GOROUTINES = new Map([
  ['kubelet', 100],
  ['containerd', 20],
  ['kube-proxy', 20],
]);

export function readProtobuf(bytes: Uint8Array): Parts[] {
  return [partsOf(decodeProtobuf(bytes, { forJudging: true }))];
}

/** Go's text profiles, dumps, and pprof's printed tables. */
export function readProfileTexts(text: string): Parts[] {
  const counted = readGoText(text).map(({ profile, cut }) => {
    if (cut !== null && profile.samples.length === 0) throw cutOff(cut);
    return partsOf(profile);
  });
  return [...counted, ...readDumps(text).map(dumpParts), ...tableParts(text)];
}

function partsOf(profile: Profile, binary = profile.binary ?? null): Parts {
  const kind = kindOf(profile);
  if (kind === 'other') throw otherKind(profile);
  const names = new Set<string>();
  for (const { stack } of profile.samples) for (const name of stack) names.add(name);
  return {
    [kind]: profile,
    ...ownerOf([...names], binary),
    atMs: profile.takenAtMs ?? undefined,
  };
}

function ownerOf(names: readonly string[], binary: string | null): Parts {
  return {
    program: programOfCode(names, binary) ?? undefined,
    platform: platformOfCode(names, binary),
  };
}

function otherKind({ sampleTypes }: Profile): Error {
  const types = sampleTypes.map(({ name }) => name);
  return notAProfile(
    types.includes('cpu')
      ? 'a CPU profile, which says nothing of memory'
      : `a profile of ${types.join(' and ')}, not of memory in use or goroutines`,
    'Save `debug/pprof/heap` instead, or read this one with `kubelet-check top`.',
  );
}

function dumpParts({ profile, goroutines, writer, crash, among }: Dump): Parts {
  const parts = partsOf(profile, writer?.program.split('/').at(-1) ?? null);
  const isTooFew = goroutines < (FEWEST_GOROUTINES.get(parts.program ?? 'kubelet') ?? 0);
  const notes: FileNote[] = [];
  if (crash !== null) notes.push({ kind: 'crashed', reason: crash });
  if (among > 1) notes.push({ kind: 'several-dumps', count: among });
  return {
    ...parts,
    goroutine: isTooFew ? { ...profile, part: { total: null } } : profile,
    nodeName: writer?.host ?? undefined,
    notes,
  };
}

function tableParts(text: string): Parts[] {
  const printed = hasPrintedTable(text) ? readPrintedTables(transcriptOf(text)) : [];
  // pprof is mostly run on a laptop, so a prompt's host counts only where it tells nodes apart.
  const hasNodes = new Set(printed.map(({ nodeName }) => nodeName)).size > 1;
  return printed.map(({ tables, binary, nodeName, isTypeStated, isDifference }) => {
    const names = tables.flatMap(({ rows }) => rows.map(({ name }) => name));
    const notes: FileNote[] = isDifference ? [{ kind: 'difference' }] : [];
    if (!isTypeStated && tables.some(({ unit }) => unit !== 'goroutines'))
      notes.push({ kind: 'assumed-in-use' });
    return { tables, ...ownerOf(names, binary), nodeName: hasNodes ? nodeName : undefined, notes };
  });
}
