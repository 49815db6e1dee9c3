import { median } from 'es-toolkit/math';
import type { Account } from '../../../core/node/account.ts';
import type { NodeCause } from '../../../core/node/node-cause.ts';
import { DAY_MS, MIB, SECOND_MS } from '../../../core/node/units.ts';

/** A peak between two accounts goes unseen, and so does the kernel's own memory. */
const MARGIN = 1.25;
const KERNEL_BYTES = 100 * MIB;
const STEP_BYTES = 32 * MIB;
/** Nodes of one pool need about the same, so one that takes this many times as much is unwell. */
const OUTLIER = 2;
/** Load follows the day, so less than one does not show the peak. */
export const ENOUGH_MS = DAY_MS;

export interface Amounts {
  readonly kubeBytes: number;
  readonly systemBytes: number;
}

export interface Sizing {
  /** The most that the kubelet with the runtime, and all else outside pods, have used. */
  readonly used: Amounts;
  readonly advised: Amounts;
  /** What that rests on: the longest that a node was watched, and the most pods that one had. */
  readonly basis: { readonly nodes: number; readonly seconds: number; readonly pods: number };
  /** False where the runtime has no figure of its own, and so counts with the system. */
  readonly hasRuntime: boolean;
}

export function totalOf({ kubeBytes, systemBytes }: Amounts): number {
  return kubeBytes + systemBytes;
}

/** Whether something outside the pods was at fault, and so took more than it needs. */
export function inflatesDaemons(cause: NodeCause | null): boolean {
  return !!cause && !['pod', 'workloads', 'reservation', 'cache'].includes(cause.kind);
}

/** From the accounts of each of a pool's sound nodes, oldest first. Null without any. */
export function sizingOf(nodes: readonly (readonly Account[])[]): Sizing | null {
  const measured = nodes.filter((accounts) => accounts.length > 0);
  const usual = median(measured.map((accounts) => totalOf(peakOf(accounts))));
  const kept = measured.filter((accounts) => totalOf(peakOf(accounts)) <= OUTLIER * usual);
  const all = kept.flat();
  if (all.length === 0) return null;
  const used = peakOf(all);
  const rounded = (bytes: number): number => STEP_BYTES * Math.ceil(bytes / STEP_BYTES);
  const spans = kept.map((accounts) => (accounts.at(-1)?.atMs ?? 0) - (accounts[0]?.atMs ?? 0));
  return {
    used,
    advised: {
      kubeBytes: rounded(MARGIN * used.kubeBytes),
      systemBytes: rounded(MARGIN * used.systemBytes + KERNEL_BYTES),
    },
    basis: {
      nodes: kept.length,
      seconds: Math.round(Math.max(...spans) / SECOND_MS),
      pods: Math.max(...all.map(({ pods }) => pods)),
    },
    hasRuntime: all.every(({ bytes }) => bytes.runtime !== null),
  };
}

function peakOf(accounts: readonly Account[]): Amounts {
  const uses = accounts.map(useIn);
  return {
    kubeBytes: Math.max(...uses.map(({ kubeBytes }) => kubeBytes)),
    systemBytes: Math.max(...uses.map(({ systemBytes }) => systemBytes)),
  };
}

/** Pulled images and logs fill the cache, which needs no reservation, so anonymous memory counts. */
function useIn({ bytes, runtimeAnonymousBytes, restAnonymousBytes }: Account): Amounts {
  return {
    kubeBytes: (bytes.kubelet ?? 0) + (runtimeAnonymousBytes ?? bytes.runtime ?? 0),
    systemBytes: restAnonymousBytes ?? bytes.rest ?? 0,
  };
}
