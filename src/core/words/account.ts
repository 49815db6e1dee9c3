import type { AccountPart, Statement } from '../node/account.ts';
import type { Holders } from '../node/node-cause.ts';
import { formatBytes, formatDuration, HOUR_MS, MIB, MINUTE_MS, SECOND_MS } from '../node/units.ts';
import { HOST_COMMANDS } from './phrases.ts';

export const PART_LABELS: Readonly<Record<AccountPart, string>> = {
  kubelet: 'kubelet',
  runtime: 'runtime, shims',
  systemPods: 'system pods',
  workloads: 'workload pods',
  rest: 'not accounted',
};

/** A change smaller than both of these is noise. */
const FLAT = { bytes: 16 * MIB, share: 0.05 };

/** It names the measure, since a working set is not the RSS that the same message gives. */
export function accountTitle(
  { usedBytes, changeSeconds }: Statement,
  capacityBytes: number | null,
): string {
  const of = capacityBytes === null ? '' : ` of ${formatBytes(capacityBytes)}`;
  return `Working sets: ${formatBytes(usedBytes)}${of}${changeClause(changeSeconds)}`;
}

/** Empty unless the account is older than the verdict that it is shown with. */
export function accountAge(account: Statement, observedAt: string | null): string {
  const ageMs = Date.parse(observedAt ?? '') - Date.parse(account.observedAt);
  return ageMs > MINUTE_MS ? ` (as of ${formatDuration(ageMs)} ago)` : '';
}

function changeClause(seconds: number | null): string {
  if (!seconds) return '';
  const ms = seconds * SECOND_MS;
  return `, and the change in ${Math.abs(ms - 24 * HOUR_MS) <= 2 * HOUR_MS ? 'a day' : formatDuration(ms)}`;
}

export function accountTable({ parts }: Statement): string[] {
  const shown = parts.filter(({ bytes, changeBytes }) => bytes > 0 || !!changeBytes);
  return memoryTable(shown.map((each) => ({ ...each, label: PART_LABELS[each.part] })));
}

export function holdersTitle({ changeSeconds }: Holders, isPast: boolean): string {
  return (isPast ? 'Largest holders at the time' : 'Largest holders') + changeClause(changeSeconds);
}

interface Row {
  readonly label: string;
  readonly bytes: number;
  readonly changeBytes?: number | null;
}

/** Lines for a fixed-width font, narrow enough for a phone. */
export function memoryTable(rows: readonly Row[]): string[] {
  const width = Math.max(14, ...rows.map(({ label }) => label.length));
  return rows.map((row) =>
    `${row.label.padEnd(width)}${formatBytes(row.bytes).padStart(9)}${changeText(row).padStart(10)}`.trimEnd(),
  );
}

function changeText({ bytes, changeBytes = null }: Row): string {
  if (changeBytes === null) return '';
  if (Math.abs(changeBytes) < Math.max(FLAT.bytes, FLAT.share * bytes)) return 'flat';
  return `${changeBytes > 0 ? '+' : '-'}${formatBytes(Math.abs(changeBytes))}`;
}

/** Every node has some memory outside its pods. It is worth a look from this share of all in use. */
const LARGE_REST_SHARE = 0.25;
const LARGE_REST_BYTES = 1024 * MIB;

export function isRestLarge({ parts, usedBytes }: Statement): boolean {
  const bytes = parts.find(({ part }) => part === 'rest')?.bytes ?? 0;
  return bytes >= Math.max(LARGE_REST_BYTES, LARGE_REST_SHARE * usedBytes);
}

/** What the rest is made of, and how to find its owner. */
export function restText({ rest, parts }: Statement): string {
  const runtime = parts.some(({ part }) => part === 'runtime') ? '' : ' It includes the runtime.';
  if (!rest)
    return `To see what is not accounted for, run ${HOST_COMMANDS.processes} on the node.${runtime}`;
  const { anonymousBytes, cacheBytes } = rest;
  const command = anonymousBytes >= cacheBytes ? HOST_COMMANDS.processes : HOST_COMMANDS.cache;
  return (
    `Of what is not accounted for, ${formatBytes(anonymousBytes)} is anonymous memory and ${formatBytes(cacheBytes)} is cache or tmpfs.${runtime} ` +
    `On the node, run ${command}.`
  );
}
