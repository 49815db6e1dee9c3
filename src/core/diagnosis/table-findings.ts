import { maxBy } from 'es-toolkit/array';
import type { FunctionRow, FunctionTable } from '../node/function-table.ts';
import type { ProfileName } from '../node/profile.ts';
import type { Symptom } from '../node/symptom.ts';
import { plainName } from '../profile/function-names.ts';
import { type Catalogue, type KnownLeak, type Signature, bugOf } from './catalogue.ts';
import type { Finding } from './finding.ts';

import { ceilingOf } from './signals.ts';
import { type Site, amountOf, isProjectCode } from './sites.ts';
import type { Subject } from './subject.ts';
import { FULL_NODE_PODS, SIGNATURE } from './thresholds.ts';

/** Go's allocator gives no object with a pointer and a field less room than this. */
const LEAST_OBJECT_BYTES = 16;
/** A leak's allocations hint at it without their callers only where they are most of the heap. */
const LEAF_SHARE = 0.5;

/** What pprof's printed tables show: known leaks first, then functions that hold too much. */
export function tableFindings(subject: Subject, catalogue: Catalogue): Finding[] {
  const tables = (subject.snapshot.tables ?? [])
    .map(withPlainNames)
    .sort((a, b) => Number(a.unit === 'objects') - Number(b.unit === 'objects'));
  return [
    ...tables.flatMap((table) =>
      catalogue.flatMap((known) => matchKnown(subject, table, known) ?? []),
    ),
    ...tables.flatMap((table) => largeFunction(subject, table) ?? []),
  ];
}

/** Largest first. Every goroutine is parked in the runtime, so for those it is the callers that tell. */
export function tableSites({ spec }: Subject, table: FunctionTable): Site[] {
  const { rows, unit } = withPlainNames(table);
  const sites =
    unit === 'goroutines'
      ? rows
          .filter(({ name }) => isProjectCode(spec.code, name))
          .map(({ name, cum }) => ({ name, amount: cum }))
      : rows.map(({ name, flat }) => ({ name, amount: flat }));
  return sites.filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);
}

function withPlainNames(table: FunctionTable): FunctionTable {
  return { ...table, rows: table.rows.map((row) => ({ ...row, name: plainName(row.name) })) };
}

function profileOf({ unit }: FunctionTable): ProfileName {
  return unit === 'goroutines' ? 'goroutine' : 'heap';
}

function rowsOf({ rows }: FunctionTable, prefixes: readonly string[]): FunctionRow[] {
  return rows.filter(({ name }) => prefixes.some((prefix) => name.startsWith(prefix)));
}

/** Rows overlap where one calls another, so only the largest is certain. */
function heaviest(table: FunctionTable, prefixes: readonly string[]): FunctionRow | undefined {
  return maxBy(rowsOf(table, prefixes), ({ cum }) => cum);
}

/** A known leak, as it would show in one table. */
interface Candidate {
  readonly table: FunctionTable;
  readonly signature: Signature;
  readonly symptom: Symptom;
  /** The rows of the signature's `leaf`, with what each allocates itself. */
  readonly leaves: readonly Site[];
  /** How many times the signature's minimum an amount is, beyond what pods explain. */
  readonly multipleOf: (amount: number) => number;
}

function matchKnown({ load }: Subject, table: FunctionTable, known: KnownLeak): Finding | null {
  const { signature } = known;
  if (signature?.profile !== profileOf(table)) return null;
  const scale = table.unit === 'objects' ? LEAST_OBJECT_BYTES : 1;
  const allowance = signature.perPod * (load ?? FULL_NODE_PODS);
  const candidate: Candidate = {
    table,
    signature,
    symptom: { kind: 'known-bug', bug: bugOf(known), isLikely: false },
    leaves: rowsOf(table, signature.leaf ?? []).map(({ name, flat }) => ({ name, amount: flat })),
    multipleOf: (amount) => (amount * scale - allowance) / signature.minimum,
  };
  const caller = heaviest(table, signature.under);
  return caller ? underCaller(candidate, caller) : byLeavesAlone(candidate);
}

/** A table has no stacks. But two shares that add up to more than the whole overlap by the excess. */
function underCaller(candidate: Candidate, caller: FunctionRow): Finding | null {
  const { table, signature, symptom, leaves, multipleOf } = candidate;
  const { unit, total } = table;
  const amount = caller.cum + (signature.leaf ? amountOf(leaves) - total : 0);
  const origin = originIn(table, signature, amount);
  if (multipleOf(amount) < SIGNATURE.suspectShare || origin === 'elsewhere') return null;
  return {
    verdict: origin === 'shown' && multipleOf(amount) >= 1 ? 'leak' : 'suspect',
    symptom,
    culprit: { site: signature.origin?.site ?? caller.name, profile: signature.profile },
    bytes: unit === 'bytes' ? amount : undefined,
    evidence: [{ kind: 'table-signature', site: caller.name, unit, amount, total }],
  };
}

/** A plain `top` shows ten rows, and callers that allocate nothing themselves are not among them. */
function byLeavesAlone({
  table,
  signature,
  symptom,
  leaves,
  multipleOf,
}: Candidate): Finding | null {
  const { unit, total, isWhole } = table;
  const site = maxBy(leaves, (each) => each.amount)?.name;
  const amount = amountOf(leaves);
  if (!site || isWhole || amount < LEAF_SHARE * total || multipleOf(amount) < 1) return null;
  return {
    verdict: 'suspect',
    symptom,
    culprit: { site, profile: signature.profile },
    evidence: [{ kind: 'table-leaf', site, unit, amount, total }],
  };
}

/** Whether the leaked objects are made where the known bug makes them. */
function originIn(
  table: FunctionTable,
  { origin }: Signature,
  amount: number,
): 'shown' | 'not-shown' | 'elsewhere' {
  if (!origin) return 'shown';
  const atOrigin = heaviest(table, [origin.site]);
  if (atOrigin) return atOrigin.cum >= (origin.minShare * amount) / 2 ? 'shown' : 'elsewhere';
  if (table.isWhole) return 'elsewhere';
  return (heaviest(table, origin.bystanders)?.cum ?? 0) >= amount / 2 ? 'shown' : 'not-shown';
}

function largeFunction(subject: Subject, table: FunctionTable): Finding | null {
  const profile = profileOf(table);
  const norms = subject.spec.profiles[profile];
  const [site] = tableSites(subject, table);
  if (!norms || !site || table.unit === 'objects' || subject.sharedWith !== null) return null;
  const limit = { amount: ceilingOf(norms, subject.load), pods: subject.now.pods };
  if (site.amount <= limit.amount) return null;
  const held = { kind: 'site-size', site: site.name, profile, amount: site.amount } as const;
  return {
    verdict: 'suspect',
    symptom: held,
    culprit: { site: site.name, profile },
    evidence: [{ ...held, total: table.total, limit }],
  };
}
