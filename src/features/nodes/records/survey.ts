import { z } from 'zod';
import { ACCOUNT_PARTS, type Account } from '../../../core/node/account.ts';
import type { NodeProblem } from '../../../core/node/node-problem.ts';
import { COMPONENT_IDS } from '../../../core/node/target.ts';
import { KIB } from '../../../core/node/units.ts';
import {
  NumberOrNull,
  StoredSeverity,
  TextOrNull,
} from '../../../platform/store/common-schemas.ts';
import type { Written } from '../../../platform/store/kind.ts';

// What is stored of a node besides its kubelet.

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

export function writeAccounts(accounts: readonly Account[]): Written<StoredAccounts> | undefined {
  const latest = accounts.at(-1);
  if (!latest) return undefined;
  const agents = latest.agents.map(({ name, startMs }) => ({ name, startMs }));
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

export const StoredIncident = z.object({
  kind: z.enum(['oom-killed', 'evicted']),
  pod: z.string(),
  atMs: NumberOrNull,
  limitBytes: NumberOrNull,
  restarts: z.number(),
  isNotForMemory: z.boolean().optional(),
});

export const StoredComponent = z.object({
  id: z.enum(COMPONENT_IDS),
  noun: z.string(),
  name: z.string().optional(),
  family: z.string().optional(),
});

export const StoredStatement = z.object({
  observedAt: z.string(),
  usedBytes: z.number(),
  changeSeconds: NumberOrNull,
  parts: z.array(
    z.object({ part: z.enum(ACCOUNT_PARTS), bytes: z.number(), changeBytes: NumberOrNull }),
  ),
  rest: z.object({ anonymousBytes: z.number(), cacheBytes: z.number() }).nullable(),
});

const Problem = z.object({ severity: StoredSeverity.exclude(['none']) });

export const ProblemFacts = z.discriminatedUnion('code', [
  Problem.extend({ code: z.literal('runtime-down'), runtime: TextOrNull, isReported: z.boolean() }),
  Problem.extend({ code: z.literal('not-ready'), reason: TextOrNull, forMs: NumberOrNull }),
  Problem.extend({
    code: z.literal('memory-pressure'),
    holder: z
      .object({
        part: z.enum(['kubelet', 'runtime', 'pod', 'pods', 'rest']),
        name: TextOrNull,
        bytes: z.number(),
      })
      .nullable(),
  }),
  Problem.extend({ code: z.enum(['disk-pressure', 'pid-pressure']) }),
  Problem.extend({
    code: z.literal('pods-evicted'),
    count: z.number(),
    pods: z.array(z.string()),
    isUndated: z.boolean().optional(),
  }),
  Problem.extend({
    code: z.literal('oom-killed'),
    cause: z.enum(['own-limit', 'node', 'unclear']),
    pod: z.string(),
    count: z.number(),
    limitBytes: NumberOrNull,
    restarts: z.number(),
  }),
]);

/** A problem of a kind that a later release added is passed over. */
export function readProblems(facts: readonly unknown[] = []): NodeProblem[] {
  return facts.flatMap((each) => ProblemFacts.safeParse(each).data ?? []);
}

/** Most nodes have nothing in these lists, and a roster holds thousands of nodes. */
export function unlessEmpty<T>(items: readonly T[]): readonly T[] | undefined {
  return items.length > 0 ? items : undefined;
}
