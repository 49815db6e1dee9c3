import * as z from 'zod';
import { roomsIn } from '../../../core/diagnosis/node/room.ts';
import type { Account } from '../../../core/node/account.ts';
import type { NodeMemory } from '../../../core/node/node-memory.ts';
import type { Snapshot } from '../../../core/node/snapshot.ts';
import { HOUR_MS, MINUTE_MS } from '../../../core/node/units.ts';

/** A node that would run out within this time at its latest pace is followed at every sweep. */
const RUNS_OUT_WITHIN_MS = 3 * HOUR_MS;

/** A loss that the last glance did not see has come within about this time. */
const GLANCE_MS = 20 * MINUTE_MS;

/** A node's free memory at its last account. A sweep compares a survey with it, and reads no history. */
export const LastRoomSchema = z.object({
  atMs: z.number(),
  availableBytes: z.number(),
  anonymousBytes: z.number().optional(),
  /** What was left before evictions. */
  headroomBytes: z.number(),
  isShrinking: z.boolean(),
});
export type LastRoom = Readonly<z.infer<typeof LastRoomSchema>>;

export function isShrinking(
  before: LastRoom | undefined,
  atMs: number,
  now: Pick<NodeMemory, 'availableBytes' | 'anonymousBytes'> | null,
): boolean {
  if (!before || !now || now.availableBytes === null) return false;
  // So short a time shows nothing, and a kubelet may answer from its cache.
  if (atMs - before.atMs < MINUTE_MS) return before.isShrinking;
  // On a full node what is available stays level, as the kernel drops files to make room.
  const lostBytes = Math.max(
    before.availableBytes - now.availableBytes,
    (now.anonymousBytes ?? 0) - (before.anonymousBytes ?? Infinity),
  );
  return (
    (lostBytes / Math.min(atMs - before.atMs, GLANCE_MS)) * RUNS_OUT_WITHIN_MS >
    Math.max(0, before.headroomBytes - lostBytes)
  );
}

export function nextRoom(
  before: LastRoom | undefined,
  account: Account | undefined,
  snapshot: Snapshot,
): LastRoom | undefined {
  if (!account || account.availableBytes === null || !snapshot.memory) return before;
  const { atMs, availableBytes, anonymousBytes } = account;
  const headroomBytes = roomsIn(account, snapshot)[0]?.headroomBytes ?? availableBytes;
  const room = { atMs, availableBytes, anonymousBytes, headroomBytes };
  return { ...room, isShrinking: isShrinking(before, atMs, account) };
}
