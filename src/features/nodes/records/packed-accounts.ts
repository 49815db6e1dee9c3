import { chunk } from 'es-toolkit/array';
import { omit } from 'es-toolkit/object';
import * as z from 'zod';
import { type Account, ACCOUNT_PARTS, type PodUse } from '../../../core/node/account.ts';
import { PodFactsSchema } from '../../../core/node/pod-facts.ts';
import { KIB } from '../../../core/node/units.ts';
import { NumberOrNull } from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';

// Accounts without their field names, which would be most of a history. Sizes are in KiB.

type Row = readonly (number | null)[];

const Pods = z.array(
  z.object({ name: z.string(), startMs: NumberOrNull, facts: PodFactsSchema.optional() }),
);
const Rows = z.array(
  z.custom<(number | null)[]>(
    (row) =>
      Array.isArray(row) && row.every((value) => value === null || typeof value === 'number'),
    'expected an account',
  ),
);

export const StoredAccounts = z.object({
  /** A row has an account's own figures, then one for each of `agents`. */
  agents: Pods,
  rows: Rows.refine(
    (rows) => rows.every(([atMs]) => typeof atMs === 'number'),
    'expected an account',
  ),
  /** A row has `MORE_FIGURES`, then pairs of a place in `largest` and a size, since these pods come and go. */
  largest: Pods,
  moreRows: Rows,
});
type StoredAccounts = z.infer<typeof StoredAccounts>;

const FIRST_PART = 5;
const FIRST_AGENT = FIRST_PART + ACCOUNT_PARTS.length;
const MORE_FIGURES = [
  'kubeletAnonymousBytes',
  'anonymousBytes',
  'tmpfsBytes',
  'podsAvailableBytes',
  'requestedBytes',
] as const;

export function writeAccounts(accounts: readonly Account[]): Written<StoredAccounts> {
  const withoutSize = (pod: PodUse): Omit<PodUse, 'bytes'> => omit(pod, ['bytes']);
  const agents = (accounts.at(-1)?.agents ?? []).map(withoutSize);
  const latestByName = new Map(
    accounts.flatMap(({ largest = [] }) => largest).map((pod) => [pod.name, pod]),
  );
  const names = [...latestByName.keys()];
  const kib = (bytes: number | null = null): number | null => bytes && Math.round(bytes / KIB);
  const rowOf = (account: Account): Row => [
    account.atMs,
    account.pods,
    kib(account.availableBytes),
    kib(account.runtimeAnonymousBytes),
    kib(account.restAnonymousBytes),
    ...ACCOUNT_PARTS.map((part) => kib(account.bytes[part])),
    ...agents.map(({ name }) => kib(account.agents.find((agent) => agent.name === name)?.bytes)),
  ];
  const moreOf = (account: Account): Row => [
    ...MORE_FIGURES.map((figure) => kib(account[figure])),
    ...(account.largest ?? []).flatMap(({ name, bytes }) => [names.indexOf(name), kib(bytes)]),
  ];
  const largest = [...latestByName.values()].map(withoutSize);
  return { agents, rows: accounts.map(rowOf), largest, moreRows: accounts.map(moreOf) };
}

export function readAccounts({ agents, rows, largest, moreRows }: StoredAccounts): Account[] {
  const bytesOf = (kib: number | null = null): number | null => kib && kib * KIB;
  // Field by field, since a spread is slow and this runs for every pod of every row.
  const sized = (pod: Omit<PodUse, 'bytes'> | undefined, kib?: number | null): PodUse[] =>
    pod && typeof kib === 'number'
      ? [{ name: pod.name, startMs: pod.startMs, facts: pod.facts, bytes: kib * KIB }]
      : [];
  return rows.map((row, index) => {
    const more = moreRows[index] ?? [];
    const figure = (name: (typeof MORE_FIGURES)[number]): number | undefined =>
      bytesOf(more[MORE_FIGURES.indexOf(name)]) ?? undefined;
    return {
      atMs: row[0] ?? 0,
      pods: row[1] ?? 0,
      availableBytes: bytesOf(row[2]),
      runtimeAnonymousBytes: bytesOf(row[3]),
      restAnonymousBytes: bytesOf(row[4]),
      bytes: {
        kubelet: bytesOf(row[FIRST_PART]),
        runtime: bytesOf(row[FIRST_PART + 1]),
        systemPods: bytesOf(row[FIRST_PART + 2]),
        workloads: bytesOf(row[FIRST_PART + 3]),
        rest: bytesOf(row[FIRST_PART + 4]),
      },
      kubeletAnonymousBytes: figure('kubeletAnonymousBytes'),
      anonymousBytes: figure('anonymousBytes'),
      tmpfsBytes: figure('tmpfsBytes'),
      podsAvailableBytes: figure('podsAvailableBytes'),
      requestedBytes: figure('requestedBytes'),
      agents: agents.flatMap((agent, at) => sized(agent, row[FIRST_AGENT + at])),
      largest: chunk(more.slice(MORE_FIGURES.length), 2).flatMap(([at, kib]) =>
        sized(largest[at ?? -1], kib),
      ),
    };
  });
}
