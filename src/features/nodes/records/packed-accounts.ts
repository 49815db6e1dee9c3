import { z } from 'zod';
import { type Account, ACCOUNT_PARTS } from '../../../core/node/account.ts';
import { KIB } from '../../../core/node/units.ts';
import { NumberOrNull } from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';

// Accounts without their field names, which would be most of a history.

type Row = readonly (number | null)[];

/** A row of KiB for each account: its own figures, then one for each of `agents`. */
export const StoredAccounts = z.object({
  agents: z.array(z.object({ name: z.string(), startMs: NumberOrNull })),
  rows: z.array(
    z.custom<(number | null)[]>(
      (row) =>
        Array.isArray(row) &&
        typeof row[0] === 'number' &&
        row.every((value) => value === null || typeof value === 'number'),
      'expected an account',
    ),
  ),
});
type StoredAccounts = z.infer<typeof StoredAccounts>;

const FIRST_PART = 5;
const FIRST_AGENT = FIRST_PART + ACCOUNT_PARTS.length;

export function writeAccounts(accounts: readonly Account[]): Written<StoredAccounts> {
  const agents = (accounts.at(-1)?.agents ?? []).map(({ name, startMs }) => ({ name, startMs }));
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
  return { agents, rows: accounts.map(rowOf) };
}

export function readAccounts({ agents, rows }: StoredAccounts): Account[] {
  return rows.map((row) => {
    const bytesAt = (index: number): number | null => {
      const kib = row[index] ?? null;
      return kib && kib * KIB;
    };
    return {
      atMs: row[0] ?? 0,
      pods: row[1] ?? 0,
      availableBytes: bytesAt(2),
      runtimeAnonymousBytes: bytesAt(3),
      restAnonymousBytes: bytesAt(4),
      bytes: {
        kubelet: bytesAt(FIRST_PART),
        runtime: bytesAt(FIRST_PART + 1),
        systemPods: bytesAt(FIRST_PART + 2),
        workloads: bytesAt(FIRST_PART + 3),
        rest: bytesAt(FIRST_PART + 4),
      },
      agents: agents
        .map(({ name, startMs }, at) => ({ name, startMs, bytes: bytesAt(FIRST_AGENT + at) ?? -1 }))
        .filter(({ bytes }) => bytes >= 0),
    };
  });
}
